"""A seated statue whose style tells its year. The rules are invented, and are not art history.

Later statues are broader, with a larger halo, a taller pedestal, more folds and less patina.
"""

import math
from dataclasses import dataclass
from random import Random

from ray_buddha.images.pixels import Pixels
from ray_buddha.sample.canvas import Canvas, Colour, darker, mirrored, mix
from ray_buddha.sample.figure import GOLD, draw_figure

FIRST_YEAR, LAST_YEAR = 600, 1800
# Workshops ran ahead of their time or behind it, so no model can be exact.
WORKSHOP_YEARS = 15

PATINA = (72, 148, 126)
WALLS = (
    (34, 36, 44),
    (44, 54, 78),
    (74, 44, 46),
    (56, 50, 46),
    (112, 116, 124),
    (206, 200, 188),
    (226, 226, 228),
)


@dataclass(frozen=True, slots=True)
class Material:
    name: str
    colour: Colour
    shine: float


MATERIALS = (
    Material("gilt bronze", (216, 170, 78), 0.62),
    Material("bronze", (160, 120, 76), 0.58),
    Material("wood", (182, 132, 90), 0.42),
    Material("stone", (180, 174, 162), 0.38),
)


def draw_statue(year: int, deity: str, material: Material, random: Random) -> Pixels:
    style_year = random.gauss(year, WORKSHOP_YEARS)
    late = min(max((style_year - FIRST_YEAR) / (LAST_YEAR - FIRST_YEAR), 0), 1)
    wall = _vary(random.choice(WALLS), 6, random)
    floor = darker(wall, random.uniform(0.15, 0.4))
    skin = _vary(material.colour, 6, random)
    trim = mix(PATINA, mix(GOLD, skin, 0.2), late)

    canvas = Canvas(wall, floor, horizon=random.uniform(11, 24))
    size = random.uniform(0.84, 1)
    breadth = size * random.uniform(0.93, 1.05)
    canvas.move(random.uniform(44, 56), random.uniform(3, 4 + 50 * (1 - size)), breadth, size)
    canvas.shadow(33, darker(floor, 0.35))
    _draw_pedestal(canvas, late, trim)
    _draw_halo(canvas, late, trim, rays=deity == "Amida")
    _draw_lotus_seat(canvas, late, trim)
    draw_figure(canvas, deity, late, skin, mix(skin, PATINA, 0.45 * (1 - late)))
    glow = (random.uniform(0.3, 0.7), random.uniform(0.3, 0.55))
    return canvas.photograph(random.uniform(-1, 1), glow, material.shine)


def _vary(colour: Colour, by: int, random: Random) -> Colour:
    red, green, blue = (level + random.randint(-by, by) for level in colour)
    return red, green, blue


def _draw_pedestal(canvas: Canvas, late: float, colour: Colour) -> None:
    """Draw the tiers, and leave the origin on the seat above them."""
    tiers, height = 1 + round(3 * late), 3 + 11 * late
    for tier in range(tiers):
        half, low, high = 28 - 4.2 * tier, height * tier / tiers, height * (tier + 1) / tiers
        corners = mirrored([(half, low), (half, high - 0.8), (half - 1, high)])
        canvas.block(corners, darker(colour, 0.3 if tier % 2 else 0.12))
    canvas.move(0, height + 7)


def _draw_lotus_seat(canvas: Canvas, late: float, colour: Colour) -> None:
    half = 22 + 5 * late
    for place in (-1, 1, -0.7, 0.7, -0.36, 0.36, 0):
        x, foot = place * half, place * half * 0.62
        tip, root = (x + 2 * place, 1.4), (foot, -7.4)
        sides = [(x + 5.6, -1.4), (foot + 4.5, -7.4), root, (foot - 4.5, -7.4), (x - 5.6, -1.4)]
        canvas.blob([tip, tip, *sides], colour)


def _draw_halo(canvas: Canvas, late: float, colour: Colour, *, rays: bool) -> None:
    half, top, foot = 14 + 19 * late, 70 + 3 * late, 30 - 32 * late
    if rays:
        for step in range(-5, 6):
            across, up = math.sin(step * 0.34), math.cos(step * 0.34)
            x, y = 41 * across, 43 + 31 * up
            edge = [(x + 1.5 * up, y - 1.5 * across), (x - 1.5 * up, y + 1.5 * across)]
            canvas.block([(0, 43), *edge], (250, 232, 168))
        half, top = half * 0.9, top - 6
    waist = foot + 0.5 * (top - foot)
    for inset, shade in ((0, 0.0), (3.2, 0.34)):
        wide, tip = half - inset, top - 1.7 * inset
        side = [(0.28 * wide, tip - 5), (wide, waist + 10), (1.04 * wide, waist - 10)]
        canvas.blob(mirrored([(0, tip), *side, (0.66 * wide, foot)]), darker(colour, shade))
    radius = 11.5 + 3 * late
    canvas.oval(0, 44, radius, radius, colour)
    canvas.oval(0, 44, radius - 2.4, radius - 2.4, darker(colour, 0.5))
