"""A bank behind asgi-idempotency-header that loses the first reply to each transfer. Usage: PORT"""

import asyncio
import sys
from collections import Counter

import uvicorn
from idempotency_header_middleware import IdempotencyHeaderMiddleware
from idempotency_header_middleware.backends import MemoryBackend
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

ledger = Counter()
seen = set()


async def bank(scope, receive, send):
    request = Request(scope, receive)
    if request.method == "GET":
        return await JSONResponse(ledger)(scope, receive, send)
    name = (await request.json())["name"]
    if name == "slow":
        await asyncio.sleep(1.5)
    if name == "refused":
        return await JSONResponse({"message": "Balance too low"}, 422)(scope, receive, send)
    ledger[name] += 1
    await JSONResponse({"confirmation": len(ledger)}, 201)(scope, receive, send)


keyed = IdempotencyHeaderMiddleware(bank, backend=MemoryBackend(), enforce_uuid4_formatting=True)


async def gateway(scope, receive, send):
    key = dict(scope["headers"]).get(b"idempotency-key")
    if key is None or key in seen:
        return await keyed(scope, receive, send)
    seen.add(key)

    async def lose(message):
        pass

    await keyed(scope, receive, lose)
    await Response(status_code=504)(scope, receive, send)


uvicorn.run(gateway, host="127.0.0.1", port=int(sys.argv[1]), lifespan="off", log_level="warning")
