"""Server-sent events from sse-starlette. Usage: PORT [HOST]

`/count?to=N&each=M` sends M more events on each connection, and answers 204 once N have been seen. `/flood` sends events
for as long as they are taken, and `/sent` says how many bytes that has been. `/ask` streams back the words of a POST.
"""

import asyncio
import sys

import uvicorn
from sse_starlette import EventSourceResponse
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

HOST = sys.argv[2] if len(sys.argv) > 2 else "127.0.0.1"
sent = {"bytes": 0}


async def count(request: Request) -> Response:
    seen, last = int(request.headers.get("last-event-id", 0)), int(request.query_params["to"])
    if seen >= last:
        return Response(status_code=204)

    async def events():
        for number in range(seen + 1, min(seen + int(request.query_params["each"]), last) + 1):
            yield {"id": str(number), "event": "tick", "data": f"\u00e9 {number}\nsecond line", "retry": 10}

    return EventSourceResponse(events())


async def quiet(_: Request) -> Response:
    async def events():
        yield "first"
        await asyncio.sleep(600)

    return EventSourceResponse(events())


async def flood(_: Request) -> Response:
    async def events():
        for _ in range(4000):
            sent["bytes"] += 1 << 16
            yield "x" * (1 << 16)
            await asyncio.sleep(0)

    return EventSourceResponse(events())


async def ask(request: Request) -> Response:
    return EventSourceResponse(iter((await request.body()).decode().split()))


routes = [Route("/count", count), Route("/quiet", quiet), Route("/flood", flood), Route("/ask", ask, methods=["POST"])]
routes.append(Route("/sent", lambda _: PlainTextResponse(str(sent["bytes"]))))
uvicorn.run(Starlette(routes=routes), host=HOST, port=int(sys.argv[1]), log_level="error")
