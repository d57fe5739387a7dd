"""Where photos come from: files on disk or in S3, web addresses, and pages of a scan."""

import re
from functools import lru_cache
from pathlib import PurePosixPath

from ray_buddha import storage
from ray_buddha.images.limits import ImageError, check_bytes

_PAGED_SUFFIXES = (".pdf", ".tif", ".tiff")
IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".heic", ".heif", ".hif"}
    | {".jp2", ".gif", ".bmp", *_PAGED_SUFFIXES}
)

# `#page=12` is how browsers link to a page of a PDF.
_PAGE = re.compile(r"(.*)#(?:page=)?(\d{1,9})", re.DOTALL)


def is_image_name(name: str) -> bool:
    """Whether a file in a folder is a photo. Hidden files, such as macOS's `._x.jpg`, are not."""
    path = PurePosixPath(name)
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def is_web(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def split_page(location: str) -> tuple[str, int | None]:
    """`book.pdf#12` as its file and page, counted from 1. Any other location has no page."""
    match = _PAGE.fullmatch(location)
    if match and _may_have_pages(match[1]):
        return match[1], int(match[2])
    return location, None


def pages_of(location: str) -> list[str]:
    """A location for each page of a multi-page TIFF or PDF, or else the location itself.

    This fetches no web address. A file that cannot be read stays whole, to be reported with the
    other photos that fail to decode.
    """
    if is_web(location) or not _may_have_pages(location):
        return [location]
    from ray_buddha.images.decode import count_pages

    system, path = storage.filesystem(location)
    try:
        with system.open_input_file(path) as file:
            check_bytes(file.size())
            count = count_pages(file)
    except (ImageError, OSError):
        return [location]
    return [f"{location}#{page}" for page in range(1, count + 1)] if count > 1 else [location]


def read_image(location: str) -> bytes:
    """The bytes of a photo's file. For a page, they are those of the whole file."""
    path, page = split_page(location)
    if is_web(path):
        from ray_buddha.images.web import download

        return download(path)
    try:
        file = storage.stat(path)
        if file is None:
            raise ImageError("There is no such file.")
        check_bytes(file.size)
        return _read_book(file) if page else storage.read_bytes(path)
    except ImageError:
        raise
    except (OSError, ValueError) as error:
        raise ImageError(f"The file cannot be read: {error}") from error


def _may_have_pages(location: str) -> bool:
    path = location.partition("?")[0] if is_web(location) else location
    return path.lower().endswith(_PAGED_SUFFIXES)


@lru_cache(maxsize=1)
def _read_book(file: storage.File) -> bytes:
    """Pages come in order, so this reads a book once and not once a page."""
    return storage.read_bytes(file.location)
