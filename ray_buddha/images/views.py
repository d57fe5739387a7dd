"""What models and people see of a photo, all derived from its two stored crops."""

from collections.abc import Sequence
from typing import Literal, cast

import cv2

from ray_buddha.images.alignment import HEAD_MARGIN
from ray_buddha.images.pixels import (
    PADDING,
    Pixels,
    cut_square,
    fit,
    from_jpeg,
    resize,
    shrink,
    square_around,
    to_jpeg,
)

ViewName = Literal["head", "face", "whole"]

THUMBNAIL_QUALITY = 80
# A face's thumbnail is this many times as wide as its box, to show whose face it is.
THUMBNAIL_MARGIN = 1.6


def make_view(name: ViewName, head: bytes | None, whole: bytes, size: int) -> Pixels:
    """A model's input, [size, size, 3] in RGB. Without a head, every view is the whole figure."""
    if name == "whole" or head is None:
        return _pad_to_square(fit(from_jpeg(whole), size))
    pixels = from_jpeg(head)
    if name == "face":
        margin = round(len(pixels) * (1 - 1 / HEAD_MARGIN) / 2)
        pixels = pixels[margin:-margin, margin:-margin].copy()
    return resize(pixels, size, size)


def content_box(width: int, height: int) -> tuple[float, float, float, float]:
    """The photo's left, top, right and bottom edges, as shares of the whole view's side."""
    side = max(width, height)
    left, top = (1 - width / side) / 2, (1 - height / side) / 2
    return left, top, 1 - left, 1 - top


def thumbnail(jpeg: bytes, side: int) -> bytes:
    """A crop as a JPEG whose long side is at most `side`."""
    return to_jpeg(shrink(from_jpeg(jpeg), side), THUMBNAIL_QUALITY)


def face_thumbnails(
    whole: bytes, faces: Sequence[Sequence[int]], width: int, height: int, side: int
) -> list[bytes]:
    """A square JPEG for each box. `width` and `height` are those of the original photo."""
    pixels = from_jpeg(whole)
    scale = max(pixels.shape[:2]) / max(width, height)
    squares = (square_around(box, THUMBNAIL_MARGIN, scale) for box in faces)
    return [to_jpeg(cut_square(pixels, *square, side), THUMBNAIL_QUALITY) for square in squares]


def _pad_to_square(pixels: Pixels) -> Pixels:
    side = max(pixels.shape[:2])
    rows, columns = side - pixels.shape[0], side - pixels.shape[1]
    edges = (rows // 2, rows - rows // 2, columns // 2, columns - columns // 2)
    return cast(Pixels, cv2.copyMakeBorder(pixels, *edges, cv2.BORDER_CONSTANT, value=PADDING))
