import asyncio

import httpx
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from ray_buddha.service.body_limit import BodyLimit


def test_bodies_that_are_held_together_have_a_limit_that_frees_itself():
    async def scene():
        holding, release = asyncio.Event(), asyncio.Event()

        async def slow_app(scope, receive, send):
            try:
                await Request(scope, receive).body()
            except ClientDisconnect:
                return
            holding.set()
            await release.wait()
            await Response()(scope, receive, send)

        transport = httpx.ASGITransport(BodyLimit(slow_app, max_body=100, max_held=150))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            first = asyncio.create_task(client.post("/", content=bytes(100)))
            await holding.wait()
            second = await client.post("/", content=bytes(100))
            release.set()
            return await first, second, await client.post("/", content=bytes(100))

    first, second, third = asyncio.run(scene())
    assert [reply.status_code for reply in (first, second, third)] == [200, 503, 200]
    assert second.headers["Retry-After"] == "1"
