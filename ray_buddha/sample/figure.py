"""The seated figure, whose gesture and attributes tell whom it shows."""

import math

from ray_buddha.sample.canvas import Canvas, Colour, darker, mirrored, mix

DEITIES = ("Amida", "Shaka", "Yakushi", "Kannon")

GOLD = (232, 184, 72)
LAPIS = (44, 96, 214)
VERMILION = (186, 58, 42)
LOTUS = (246, 164, 190)
HAIR = (42, 48, 70)


def draw_figure(canvas: Canvas, deity: str, late: float, skin: Colour, robe: Colour) -> None:
    """Draw upwards from the seat. `late` runs from 0 for the oldest style to 1 for the newest."""
    breadth = 0.86 + 0.26 * late
    canvas.move(0, 0, across=breadth)
    _draw_body(canvas, late, skin, VERMILION if deity == "Shaka" else robe)
    canvas.move(0, 0, across=1 / breadth)
    _draw_hands(canvas, deity, skin, robe)
    canvas.move(0, 43, across=0.94 + 0.16 * late, up=1.1 - 0.08 * late)
    _draw_head(canvas, skin, crowned=deity == "Kannon")


def _draw_body(canvas: Canvas, late: float, skin: Colour, robe: Colour) -> None:
    fold = darker(robe, 0.38)
    shoulders = [(4, 35), (13.5, 33.5), (16.5, 27), (18.5, 15), (19.5, 7), (8, 4)]
    canvas.blob(mirrored(shoulders), robe)
    folds = 2 + round(4 * late)
    for step in range(folds):
        share = (step + 0.5) / folds
        x, low = 8 + 5.5 * share, 17 - 10 * share
        canvas.stroke(
            [(-x, 33 - 2 * share), (-x, low + 5), (0, low - 2), (x, low + 5), (x, 32)], fold
        )
    for side in (-1, 1):
        canvas.stroke([(side * 14.5, 27), (side * 14, 16), (side * 16, 10)], fold)
    canvas.blob(mirrored([(3.4, 39), (3.4, 35), (8, 33.6), (7, 25), (2.5, 18.5)]), skin)
    canvas.stroke([(-3.4, 34), (0, 32), (3.4, 34)], darker(skin, 0.3))

    canvas.blob(mirrored([(5, 8.5), (17, 12), (25, 8), (25, 0.5), (14, -1), (4, -1)]), robe)
    for step in range(folds):
        x = 8 + 14 * (step + 0.5) / folds
        for side in (-1, 1):
            canvas.stroke([(side * x, 9.4), (side * (x - 1), 3.5), (side * (x - 8), 0.6)], fold)


def _draw_hands(canvas: Canvas, deity: str, skin: Colour, robe: Colour) -> None:
    palm = mix(skin, (255, 246, 220), 0.22)
    if deity == "Amida":  # in meditation
        for side in (-1, 1):
            arm = [(16, 17), (17, 10), (6, 6), (-1, 6.5), (-1, 10), (7, 11)]
            canvas.blob([(side * x, y) for x, y in arm], palm)
            canvas.oval(side * 2, 11.4, 2.1, 2.1, palm)
            canvas.spot(side * 2, 11.4, 0.8, 0.8, darker(robe))
        return
    if deity == "Kannon":
        canvas.stroke([(-7, 32), (-5, 25), (0, 23), (5, 25), (7, 32)], GOLD, 1.1)
        canvas.oval(0, 22.5, 1.6, 2, GOLD)
        _draw_lotus(canvas, 21, 36)
        canvas.blob([(18, 11), (15, 17), (14, 22), (9, 21), (9.5, 16), (14, 9)], palm)
        for y in (17.4, 18.8, 20.2):
            canvas.stroke([(9.8, y), (12.6, y + 0.4)], darker(palm), 0.25)
        _draw_open_hand(canvas, -15, 9, palm, up=-0.8)  # in giving
        return
    _draw_open_hand(canvas, -13.5, 19, palm, up=1)  # in reassurance
    canvas.blob([(17, 15), (17, 8), (9, 6), (1, 7), (1, 10), (10, 11)], palm)
    if deity == "Yakushi":  # the medicine jar
        canvas.oval(7, 15.4, 6.6, 6, LAPIS)
        canvas.oval(7, 21, 4, 1.5, mix(LAPIS, (255, 255, 255), 0.25))
        canvas.oval(7, 23, 1.3, 1.3, GOLD)


def _draw_open_hand(canvas: Canvas, x: float, y: float, colour: Colour, *, up: float) -> None:
    outline = [(-3, -7), (-2, -1), (-4, 3), (-3.6, 10), (0, 12), (2.6, 10), (2.6, 4.5)]
    thumb = [(5, 7), (5.6, 5), (2.4, -1), (2, -7)]
    canvas.blob([(x + across, y + up * along) for across, along in outline + thumb], colour)
    for finger in (-2, -0.5, 1):
        canvas.stroke(
            [(x + finger, y + up * 5.4), (x + finger, y + up * 10.6)], darker(colour), 0.25
        )


def _draw_lotus(canvas: Canvas, x: float, y: float) -> None:
    canvas.stroke([(11, 12), (12, 22), (x, y - 8), (x, y)], (70, 120, 70), 1.2)
    for lean in (-1.15, 1.15, -0.58, 0.58, 0):
        across, up = math.sin(lean), math.cos(lean)
        petal = [(0, -1), (3.6, 3.5), (2.6, 8), (0, 11), (0, 11), (-2.6, 8), (-3.6, 3.5)]
        canvas.blob([(x + a * up + b * across, y - a * across + b * up) for a, b in petal], LOTUS)


def _draw_head(canvas: Canvas, skin: Colour, *, crowned: bool) -> None:
    """The origin is the middle of the face."""
    hair, line = mix(HAIR, skin, 0.16), darker(skin, 0.62)
    canvas.oval(0, 9.4, 3.9, 3.6, hair)
    canvas.oval(0, 3, 7.5, 6.2, hair)
    for row, (y, count) in enumerate(((6, 7), (7.7, 6), (10, 3), (11.5, 2))):
        for curl in range(count):
            x = 1.7 * (curl - (count - 1) / 2)
            canvas.spot(x, y - 0.03 * x * x, 0.5, 0.5, mix(hair, skin, 0.3 + 0.03 * row))
    for side in (-1, 1):
        canvas.oval(side * 6.9, -2, 1.3, 4.6, skin)
    canvas.blob(mirrored([(2, 4.3), (6.2, 4.6), (6.7, -1), (5.6, -5.8), (2, -7.8)]), skin)
    for side in (-1, 1):
        brow = [(side * 5.2, 1.2), (side * 3, 2.5), (side * 0.8, 1.2), (side * 0.7, -2.2)]
        canvas.stroke(brow, darker(skin, 0.36), 0.3)
        canvas.stroke([(side * 4.9, 0), (side * 3.2, -1), (side * 1.6, -0.4)], line, 0.42)
    canvas.stroke([(-1.2, -2.6), (0, -3.3), (1.2, -2.6)], darker(skin, 0.45), 0.35)
    canvas.stroke([(-1.9, -4.5), (0, -5.3), (1.9, -4.5)], mix(line, VERMILION, 0.3), 0.5)
    canvas.spot(0, 2.7, 0.45, 0.45, mix(skin, (255, 255, 255), 0.7))
    if crowned:
        for x, top in ((-6.4, 12), (6.4, 12), (0, 17)):
            leaf = [(x - 3, 4), (x - 4.4, 9), (x * 1.25, top), (x * 1.25, top), (x + 4.4, 9)]
            canvas.blob([*leaf, (x + 3, 4)], GOLD)
        canvas.block(mirrored([(7.4, 3.8), (7.6, 5.8)]), GOLD)
        canvas.oval(0, 9.5, 1.4, 2, LOTUS)
