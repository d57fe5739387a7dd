"""A surface for drawing a relief: flat parts with outlines, which light then rounds."""

from collections.abc import Sequence
from functools import cache
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from ray_buddha.images.pixels import Pixels, halve

SIDE = 256
_DRAWN_SIDE = 2 * SIDE

Colour = tuple[int, int, int]
Point = tuple[float, float]


def mix(first: Colour, second: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second, strict=True))
    return red, green, blue


def darker(colour: Colour, share: float = 0.45) -> Colour:
    return mix(colour, (20, 10, 5), share)


def mirrored(right_half: Sequence[Point]) -> list[Point]:
    """A symmetric outline from its right half."""
    return [*right_half, *((-x, y) for x, y in reversed(right_half))]


class Canvas:
    """Lengths are hundredths of the picture's side, x to the right and y up from the origin.

    The alpha channel marks the inside of parts, and is zero on outlines and the background.
    """

    def __init__(self, wall: Colour, floor: Colour, horizon: float) -> None:
        self._image = Image.new("RGBA", (_DRAWN_SIDE, _DRAWN_SIDE), (*wall, 0))
        self._draw = ImageDraw.Draw(self._image)
        top = (1 - horizon / 100) * _DRAWN_SIDE
        self._draw.rectangle((0, top, _DRAWN_SIDE, _DRAWN_SIDE), (*floor, 0))
        self._x, self._y = 0.0, float(_DRAWN_SIDE)
        self._across = self._up = _DRAWN_SIDE / 100

    def move(self, x: float, y: float, across: float = 1, up: float = 1) -> None:
        """Move the origin to a point, and stretch what is drawn from now on."""
        self._x += x * self._across
        self._y -= y * self._up
        self._across *= across
        self._up *= up

    def block(self, corners: Sequence[Point], colour: Colour) -> None:
        """A part with straight edges."""
        self._part(self._place(corners), colour)

    def blob(self, guides: Sequence[Point], colour: Colour) -> None:
        """A part with a smooth outline. A guide that is given twice makes a corner."""
        self._part(_spline(len(guides), closed=True) @ self._place(guides), colour)

    def oval(self, x: float, y: float, across: float, up: float, colour: Colour) -> None:
        box = self._box(x, y, across, up)
        self._draw.ellipse(box, (*colour, 255), (*darker(colour, 0.6), 0), 2)

    def spot(self, x: float, y: float, across: float, up: float, colour: Colour) -> None:
        """Paint on a part, with no outline."""
        self._draw.ellipse(self._box(x, y, across, up), (*colour, 255))

    def shadow(self, across: float, colour: Colour) -> None:
        self._draw.ellipse(self._box(0, 0, across, 2.2), (*colour, 0))

    def stroke(self, guides: Sequence[Point], colour: Colour, width: float = 0.4) -> None:
        points = _spline(len(guides), closed=False) @ self._place(guides)
        self._draw.line(points.ravel().tolist(), (*colour, 255), max(1, round(width * self._up)))

    def photograph(self, light: float, glow: Point, shine: float) -> Pixels:
        """Light the relief from above, and from the left or right as `light` runs from -1 to 1."""
        drawn = halve(np.asarray(self._image))
        inside = cv2.extractChannel(drawn, 3)
        depth = cv2.distanceTransform((inside > 150).view(np.uint8), cv2.DIST_L2, 3)
        height = cv2.GaussianBlur(cv2.sqrt(depth), (5, 5), 0)
        # The slope towards the lamp: `filter2D` correlates, so these weigh far side against near.
        towards = np.array([[0, -1, 0], [light, 0, -light], [0, 1, 0]], np.float32)
        slope = cv2.filter2D(height, -1, towards * shine)
        across, down = (np.linspace(0, 1, SIDE, dtype=np.float32) - at for at in glow)
        lamp = np.outer(np.exp(-1.5 * down**2), 1.08 * np.exp(-1.5 * across**2))
        gain = cv2.cvtColor(lamp * (1 + slope + 0.03 * height), cv2.COLOR_GRAY2RGB)
        colours = cv2.cvtColor(drawn, cv2.COLOR_RGBA2RGB)
        return cast(Pixels, cv2.multiply(colours, gain, dtype=cv2.CV_8U))

    def _place(self, points: Sequence[Point]) -> NDArray[np.float64]:
        return np.array([(self._x + x * self._across, self._y - y * self._up) for x, y in points])

    def _box(self, x: float, y: float, across: float, up: float) -> tuple[Point, Point]:
        x, y = self._x + x * self._across, self._y - y * self._up
        across, up = across * self._across, up * self._up
        return (x - across, y - up), (x + across, y + up)

    def _part(self, outline: NDArray[np.float64], colour: Colour) -> None:
        points = outline.ravel().tolist()
        self._draw.polygon(points, (*colour, 255))
        self._draw.line(points + points[:2], (*darker(colour, 0.6), 0), 2)


@cache
def _spline(count: int, *, closed: bool) -> NDArray[np.float64]:
    """The matrix that rounds a line through `count` guides, by Chaikin's corner cutting."""
    points = np.eye(count)
    for _ in range(2):
        following = np.roll(points, -1, axis=0)
        cuts = np.stack([3 * points + following, points + 3 * following], 1).reshape(-1, count) / 4
        points = cuts if closed else np.vstack([points[0], cuts[:-2], points[-1]])
    return points
