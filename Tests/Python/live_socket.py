"""A WebSocket server on the `websockets` library. Usage: PORT [HOST]

It echoes each message, apart from the commands in `obey`. `/private` needs the token `good`. A plain GET of `/log` gives
what it has seen of closes and of the flood, as JSON.
"""

import asyncio
import json
import sys
from contextlib import suppress

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

HOST = sys.argv[2] if len(sys.argv) > 2 else "127.0.0.1"
log = {"closes": [], "flooded": 0}


def answer_plainly(peer: ServerConnection, request: Request) -> Response | None:
    if request.path == "/log":
        return peer.respond(200, json.dumps(log))
    if request.path == "/private" and request.headers.get("Authorization") != "Bearer good":
        return peer.respond(401, "Please sign in.")
    if request.path == "/moved":
        response = peer.respond(302, "")
        response.headers["Location"] = "/"
        return response
    return peer.respond(404, "No such room.") if request.path == "/gone" else None


async def endless():
    for _ in range(100_000):
        yield b"x" * 1000


async def obey(peer: ServerConnection, message: str | bytes) -> None:
    match message.split(maxsplit=2) if isinstance(message, str) else None:
        case ["close", code, reason]:
            await peer.close(int(code), reason)
        case ["header", name]:
            await peer.send(peer.request.headers.get(name, ""))
        case ["fragments"]:
            await peer.send(["in ", "\U0001f30a", "", " pieces"])
        case ["ping"]:
            await (await peer.ping(b"are you there"))
            await peer.send("pong")
        case ["endless"]:
            await peer.send(endless())
        case ["flood"]:
            for _ in range(4000):
                log["flooded"] += 1 << 16
                await peer.send(b"x" * (1 << 16))
                await asyncio.sleep(0)
        case ["cut"]:
            peer.transport.abort()
        case _:
            await peer.send(message)


async def converse(peer: ServerConnection) -> None:
    with suppress(ConnectionClosed):
        async for message in peer:
            await obey(peer, message)
    await peer.wait_closed()
    log["closes"].append(f"{peer.close_code} {peer.close_reason}".strip())


async def main() -> None:
    options = {"process_request": answer_plainly, "max_size": None, "ping_interval": None}
    options["select_subprotocol"] = lambda _, offered: "chat.v2" if "chat.v2" in offered else None
    async with serve(converse, HOST, int(sys.argv[1]), **options) as server:
        await server.serve_forever()


asyncio.run(main())
