"""Photos that a catalogue names by their web address."""

import time
from functools import cache

import httpx

from ray_buddha import __version__
from ray_buddha.images.limits import ImageError, check_bytes

SILENCE_SECONDS = 30
RETRY_WAITS_SECONDS = (1.0, 4.0)
LONGEST_WAIT_SECONDS = 60
_BUSY_STATUSES = (429, 500, 502, 503, 504)


def download(address: str) -> bytes:
    """Fetch a photo. A busy server is asked again, after as long as it says."""
    try:
        for wait in RETRY_WAITS_SECONDS:
            try:
                return _get(address)
            except httpx.HTTPStatusError as error:
                if error.response.status_code not in _BUSY_STATUSES:
                    raise
                asked = error.response.headers.get("retry-after", "")
                time.sleep(min(int(asked), LONGEST_WAIT_SECONDS) if asked.isdecimal() else wait)
            except (httpx.ReadError, httpx.RemoteProtocolError):
                time.sleep(wait)
        return _get(address)
    except httpx.HTTPStatusError as error:
        status = f"{error.response.status_code} {error.response.reason_phrase}"
        raise ImageError(f"The server answered {status}.") from error
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise ImageError(f"The address cannot be fetched: {error}") from error


def _get(address: str) -> bytes:
    with _client().stream("GET", address) as response:
        response.raise_for_status()
        if response.headers.get("content-type", "").startswith("text/html"):
            raise ImageError("The address is that of a web page. Give the image's own address.")
        check_bytes(int(response.headers.get("content-length", 0)))
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            check_bytes(len(body))
        return bytes(body)


@cache
def _client() -> httpx.Client:
    """One pool of connections: a collection's photos mostly come from one server."""
    headers = {"user-agent": f"ray-buddha/{__version__}", "accept-encoding": "identity"}
    return httpx.Client(headers=headers, timeout=SILENCE_SECONDS, follow_redirects=True)
