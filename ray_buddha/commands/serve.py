"""`serve`: a model behind an HTTP API and a page."""

import errno
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from ray_buddha import storage
from ray_buddha.console import say, warn
from ray_buddha.errors import UserError
from ray_buddha.inference.folder import open_model
from ray_buddha.service.access import Key, is_loopback, required_key


def serve(model: storage.Location, host: str = "127.0.0.1", port: int = 8000) -> None:
    """Serve a model until Ctrl-C or SIGTERM."""
    with suppress(KeyboardInterrupt), serving(model, host, port) as url, _sigterm_as_ctrl_c():
        for caution in open_model(model).card.cautions:
            warn(caution)
        say(f"Serving at {url} (the API is described at {url}/docs). Ctrl-C stops it.")
        threading.Event().wait()


@contextmanager
def serving(model: storage.Location, host: str = "127.0.0.1", port: int = 0) -> Iterator[str]:
    """Serve a model inside a `with` block, and yield its address. Port 0 is any free one."""
    key = Key.from_environment() if is_loopback(host) else required_key()
    location = open_model(model).location
    with ExitStack() as stack:
        with _reserve(host, port) as reserved:
            host, port = reserved.getsockname()[:2]
            from ray_buddha.service.running import running

            stack.enter_context(running(location, key, host, port))
        yield _url(host, port)


def _reserve(host: str, port: int) -> socket.socket:
    """Serve's socket shares its port with any other Serve's, so it would never notice a clash.

    This one does, and holds the port until Serve has joined it there.
    """
    if not 0 <= port <= 65535:
        raise UserError(f"There is no port {port}. Choose one up to 65535.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise UserError(f"Port {port} is taken. Choose another with --port.") from None
        raise UserError(
            f"Cannot listen there: {error.strerror}. Check --host and --port."
        ) from None
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    return listener


def _url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def _sigterm_as_ctrl_c() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
