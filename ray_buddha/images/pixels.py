"""Arrays of RGB pixels: resizing them, and the JPEGs that crops are kept as."""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]

JPEG_QUALITY = 92
# What lies beyond a photo's edge.
PADDING = (128, 128, 128)


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Resize without aliasing."""
    # OpenCV averages areas quickly only when it halves, so halve first and interpolate the rest.
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        pixels = halve(pixels)
    if pixels.shape[:2] == (height, width):
        return pixels
    return cast(Pixels, cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR))


def halve(pixels: Pixels) -> Pixels:
    """Average each square of four pixels. An odd last row or column is dropped."""
    rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
    even = pixels[: 2 * rows, : 2 * columns]
    return cast(Pixels, cv2.resize(even, (columns, rows), interpolation=cv2.INTER_AREA))


def fitted_size(width: int, height: int, long_side: int) -> tuple[int, int]:
    scale = long_side / max(width, height)
    return max(1, round(width * scale)), max(1, round(height * scale))


def fit(pixels: Pixels, long_side: int) -> Pixels:
    """Shrink or enlarge to a long side, keeping the shape."""
    return resize(pixels, *fitted_size(pixels.shape[1], pixels.shape[0], long_side))


def shrink(pixels: Pixels, long_side: int) -> Pixels:
    return fit(pixels, long_side) if max(pixels.shape[:2]) > long_side else pixels


def square_around(box: Sequence[int], margin: float, scale: float) -> tuple[int, int, int]:
    """Left, top and span of a square `margin` times a box, in a copy of the photo at `scale`."""
    x, y, width, height = (length * scale for length in box)
    span = max(1, round(max(width, height) * margin))
    return round(x + (width - span) / 2), round(y + (height - span) / 2), span


def cut_square(pixels: Pixels, left: int, top: int, span: int, side: int) -> Pixels:
    """A square of `span` pixels, which may reach past the edges, resized to `side`."""
    inside = pixels[max(top, 0) : top + span, max(left, 0) : left + span]
    scale = side / span
    x, y = (min(round(max(-edge, 0) * scale), side - 1) for edge in (left, top))
    width = min(max(round(inside.shape[1] * scale), 1), side - x)
    height = min(max(round(inside.shape[0] * scale), 1), side - y)
    square = np.full((side, side, 3), PADDING[0], np.uint8)
    if inside.size:
        square[y : y + height, x : x + width] = resize(inside, width, height)
    return square


def to_jpeg(pixels: Pixels, quality: int = JPEG_QUALITY) -> bytes:
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def from_jpeg(jpeg: bytes) -> Pixels:
    """Read back what `to_jpeg` wrote. Users' files go through `decode`."""
    return cast(Pixels, cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))
