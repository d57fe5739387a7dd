"""A limit on each request's body, and on all the bodies that a process holds at once."""

from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ray_buddha.service.refusals import RETRY_AFTER_SECONDS, Refusal

# A 100-megapixel scan saved as an uncompressed 8-bit TIFF takes 300 MB.
MAX_BODY = 320_000_000
MAX_HELD = 1_000_000_000

# Ray Serve reads the bodies of waiting requests into memory before the application sees them.
# With this in their environment, its HTTP servers put the limit in front of that.
IN_FRONT_OF_SERVE = {"RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH": f"{__name__}.middleware"}


def middleware() -> list[Middleware]:
    return [Middleware(BodyLimit)]


class BodyLimit:
    """Refuses a body as it streams. To the application, the client then seems to have left."""

    def __init__(self, app: ASGIApp, max_body: int = MAX_BODY, max_held: int = MAX_HELD) -> None:
        self._app, self._max_body, self._max_held = app, max_body, max_held
        self._held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        declared = Headers(scope=scope).get("content-length", "")
        if declared.isdecimal() and int(declared) > self._max_body:
            return await self._too_large().response()(scope, receive, send)
        size, answered, refused = 0, False, False

        async def receive_within_limit() -> Message:
            nonlocal size, refused
            if not refused:
                message = await receive()
                arrived = len(message.get("body", b""))
                size += arrived
                self._held += arrived
                if not arrived or not (refusal := self._check(size)):
                    return message
                refused = True
                if not answered:
                    await refusal.response()(scope, receive, send)
            return {"type": "http.disconnect"}

        async def send_unless_refused(message: Message) -> None:
            nonlocal answered
            if answered or not refused:
                answered = True
                await send(message)

        try:
            await self._app(scope, receive_within_limit, send_unless_refused)
        finally:
            self._held -= size

    def _check(self, size: int) -> Refusal | None:
        if size > self._max_body:
            return self._too_large()
        if self._held > self._max_held:
            reason = "The server is busy with other large uploads. Try again shortly."
            return Refusal(503, reason, headers={"Retry-After": str(RETRY_AFTER_SECONDS)})
        return None

    def _too_large(self) -> Refusal:
        return Refusal(
            413,
            f"The request is over the limit of {self._max_body // 10**6:,} MB. "
            "Send a smaller copy, or give the file to `ray-buddha predict`.",
        )
