"""Keeps HAProxy from using a connection to a replica twice.

When a replica dies, HAProxy answers 500 to the requests that it sent over new connections. For
those on reused ones it just hangs up, and Serve has no setting against reuse. Clients' own
connections to HAProxy are still kept alive.
"""

import os

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send


def behind_haproxy() -> bool:
    return os.environ.get("RAY_SERVE_ENABLE_HA_PROXY") == "1"


class CloseAfterReply:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        unread = "transfer-encoding" in headers or headers.get("content-length", "0") != "0"

        async def receive_and_note() -> Message:
            nonlocal unread
            message = await receive()
            if message["type"] == "http.request":
                unread = message.get("more_body", False)
            return message

        async def send_and_close(message: Message) -> None:
            # Closing on an unread body resets the connection, which could lose the refusal.
            if message["type"] == "http.response.start" and not unread:
                MutableHeaders(scope=message)["Connection"] = "close"
            await send(message)

        await self._app(scope, receive_and_note, send_and_close)
