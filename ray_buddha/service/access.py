"""Who may use the server: whoever has its key or, where it has none, this machine alone."""

import hashlib
import hmac
import ipaddress
import os
import re
from dataclasses import dataclass
from typing import Self

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ray_buddha.errors import UserError
from ray_buddha.service.refusals import Refusal

KEY_VARIABLE = "RAY_BUDDHA_API_KEY"

_BROWSER_RULES = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; frame-ancestors 'none'"
    ),
    # Otherwise any site could show the collection's thumbnails in an <img>.
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Key:
    """Only a digest travels to the replicas, since Ray stores their arguments."""

    digest: bytes

    @classmethod
    def from_environment(cls) -> Self | None:
        # A secret that was made from a file ends in a newline.
        text = os.environ.get(KEY_VARIABLE, "").strip()
        if not (text.isascii() and text.isprintable()):
            raise UserError(f"{KEY_VARIABLE} travels in an HTTP header, so it must be plain ASCII.")
        return cls(_digest(text)) if text else None

    def admits(self, text: str) -> bool:
        return hmac.compare_digest(self.digest, _digest(text.strip()))


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def required_key() -> Key:
    if key := Key.from_environment():
        return key
    raise UserError(
        "A server that other machines can reach needs a key, since its answers show the "
        f"collection. Set {KEY_VARIABLE} to a long random text, as from `openssl rand -hex 24`."
    )


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    """Stands before every route, so that no new one can be left open by mistake."""

    def __init__(self, app: ASGIApp, key: Key | None) -> None:
        self._app, self._key = app, key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_rules(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_BROWSER_RULES)
            await send(message)

        headers = Headers(scope=scope)
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        refusal = _check_key(self._key, path, headers) if self._key else _check_local(headers)
        await (refusal.response() if refusal else self._app)(scope, receive, send_with_rules)


def _check_key(key: Key, path: str, headers: Headers) -> Refusal | None:
    # These say nothing of the model or the collection.
    if path in ("", "/", "/healthz", "/docs", "/openapi.json") or path.startswith("/page/"):
        return None
    scheme, _, bearer = headers.get("authorization", "").partition(" ")
    given = [headers.get("x-api-key", ""), bearer if scheme.lower() == "bearer" else ""]
    if any(map(key.admits, given)):
        return None
    reason = "This server needs its key, in the header `Authorization: Bearer KEY`."
    return Refusal(401, reason, headers={"WWW-Authenticate": "Bearer"})


def _check_local(headers: Headers) -> Refusal | None:
    """A site that points its own name at 127.0.0.1 still sends that name as the Host."""
    host = headers.get("host", "")
    if not is_loopback(re.sub(r":\d+$", "", host)):
        return Refusal(
            403,
            "Without a key, this server answers only to localhost and 127.0.0.1. "
            f"To reach it by another name, start it with {KEY_VARIABLE} set.",
        )
    if headers.get("origin", f"http://{host}").partition("://")[2] != host:
        return Refusal(403, "Without a key, this server answers no page but its own.")
    return None
