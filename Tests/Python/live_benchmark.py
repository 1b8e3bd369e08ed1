"""The server and the peers of `make bench ONLY=live`.

usage: live_benchmark.py PORT                      serves
       live_benchmark.py events|socket URL COUNT   reads that many, and prints the seconds that it took

The server sends bytes that it has made beforehand, so that the client is what is measured. `/COUNT` gives that many small
events, each in a chunk of its own, or messages. `/0` stays open and quiet, apart from a heartbeat every five seconds.
"""

import asyncio
import base64
import hashlib
import re
import socketserver
import sys
import time
from contextlib import suppress
from functools import cache

HEARTBEAT = 5


@cache
def payload(count: int, is_socket: bool) -> bytes:
    texts = [b'{"symbol":"TIDE","sequence":%d,"price":101.25}' % number for number in range(count)]
    if is_socket:
        return b"".join(b"\x81%c%s" % (len(text), text) for text in texts)
    events = (b"id: %d\ndata: %s\n\n" % pair for pair in enumerate(texts))
    return b"".join(b"%x\r\n%s\r\n" % (len(event), event) for event in events)


class Handler(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        head = self.request.recv(65536)
        if not (path := re.match(rb"GET /(\d+)", head)):
            return
        reply = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
        if key := re.search(rb"(?i)sec-websocket-key: (\S+)", head):
            answer = base64.b64encode(hashlib.sha1(key[1] + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest())
            reply = b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            reply += b"Sec-WebSocket-Accept: %s\r\n\r\n" % answer
        with suppress(OSError):
            self.request.sendall(reply)
            self.request.sendall(payload(int(path[1]), bool(key)))
            for _ in range(100 if path[1] == b"0" else 0):
                time.sleep(HEARTBEAT)
                self.request.sendall(b"\x89\x00" if key else b"2\r\n:\n\r\n")
            self.request.recv(65536)


def read_events(url: str, count: int) -> float:
    import httpx
    from httpx_sse import connect_sse

    with httpx.Client() as client:
        start = time.perf_counter()
        with connect_sse(client, "GET", url) as source:
            assert sum(1 for _ in zip(range(count), source.iter_sse())) == count
            return time.perf_counter() - start


async def read_messages(url: str, count: int) -> float:
    from websockets.asyncio.client import connect

    start = time.perf_counter()
    async with connect("ws" + url.removeprefix("http"), compression=None, proxy=None) as socket:
        for _ in range(count):
            await socket.recv()
        return time.perf_counter() - start


if len(sys.argv) == 2:
    socketserver.ThreadingTCPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
else:
    kind, url, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
    print(read_events(url, count) if kind == "events" else asyncio.run(read_messages(url, count)))
