"""The other host in the Bonjour tests, on python-zeroconf. Run it only inside Tests/Tools/mdns-lab.

usage: mdns_peer.py offer COUNT   offers "Café 0" and so on; SIGUSR1 changes the TXT, and SIGTERM withdraws them
       mdns_peer.py find NAME     prints the port and TXT of an _http._tcp service
"""

import asyncio
import signal
import socket
import sys

from zeroconf import ServiceInfo, Zeroconf
from zeroconf.asyncio import AsyncZeroconf

TYPE = "_http._tcp.local."


def service(number, text):
    addresses = [socket.inet_aton("192.0.2.2"), socket.inet_pton(socket.AF_INET6, "2001:db8::2")]
    name = f"Café {number}.{TYPE}"
    return ServiceInfo(TYPE, name, port=8000 + number, server="peer.local.", addresses=addresses, properties=text)


async def offer(count):
    signals = asyncio.Queue()
    for number in signal.SIGUSR1, signal.SIGTERM:
        asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, number)
    peer = AsyncZeroconf(interfaces=["192.0.2.2"])
    awkward = b"\x08path=a=b\x04flag\x06empty=\x08PATH=two\x04=bad\x05bin=\xff"
    await asyncio.gather(*(peer.async_register_service(service(n, awkward if n == 0 else b"")) for n in range(count)))
    while await asyncio.wait_for(signals.get(), 120) == signal.SIGUSR1:
        await peer.async_update_service(service(0, b"\x03v=2"))
    await peer.async_close()


if sys.argv[1] == "offer":
    asyncio.run(offer(int(sys.argv[2])))
else:
    found = Zeroconf(interfaces=["192.0.2.2"]).get_service_info(TYPE, f"{sys.argv[2]}.{TYPE}", timeout=3000)
    print((found.port, found.text) if found else None, end="")
