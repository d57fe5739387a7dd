"""The sample's photos, and a catalogue that is as uneven about dates as a museum's."""

import csv
from pathlib import Path
from random import Random

from ray_buddha.images.pixels import to_jpeg
from ray_buddha.sample.figure import DEITIES
from ray_buddha.sample.statue import FIRST_YEAR, LAST_YEAR, MATERIALS, draw_statue
from ray_buddha.storage import Location

COLUMNS = ("image", "date", "label", "culture", "title", "object")
# Each period's last year, and its names.
PERIODS = (
    (710, "Asuka period", "飛鳥時代"),
    (794, "Nara period", "奈良時代"),
    (1185, "Heian period", "平安時代"),
    (1333, "Kamakura period", "鎌倉時代"),
    (1573, "Muromachi period", "室町時代"),
    (1603, "Momoyama period", "桃山時代"),
    (1868, "Edo period", "江戸時代"),
)


def write_sample(folder: Location, statues: int = 600, seed: int = 0) -> Path:
    """Write `catalogue.csv` with `images/` beside it, and return the catalogue's path.

    A larger sample of the same seed begins with the same statues.
    """
    catalogue = Path(folder) / "catalogue.csv"
    (catalogue.parent / "images").mkdir(parents=True, exist_ok=True)
    rows = []
    for number in range(1, statues + 1):
        jpeg, row = _statue(number, seed)
        (catalogue.parent / row[0]).write_bytes(jpeg)
        rows.append(row)
    # Without the byte order mark, Excel would garble the Japanese.
    with catalogue.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *rows])
    return catalogue


def sample_photos(count: int) -> list[bytes]:
    return [_statue(number, seed=0)[0] for number in range(1, count + 1)]


def _statue(number: int, seed: int) -> tuple[bytes, tuple[str, ...]]:
    """Its photo, and its row of the catalogue."""
    random = Random(f"{seed}/{number}")
    year = random.randint(FIRST_YEAR + 1, LAST_YEAR)
    deity = DEITIES[(number - 1) % len(DEITIES)]
    material = random.choice(MATERIALS)
    jpeg = to_jpeg(draw_statue(year, deity, material, random))
    image, date = f"images/{number:04}.jpg", _describe_date(year, random)
    title = f"Synthetic seated {deity}, {material.name}"
    return jpeg, (image, date, deity, "Japan", title, f"S{seed}-{number:04}")


def _describe_date(year: int, random: Random) -> str:
    century = (year + 99) // 100
    period, japanese_period = next(names for last, *names in PERIODS if year <= last)
    percentages = {
        f"{year}": 30,
        f"{year}年": 10,
        f"{century}th century": 20,
        f"{century}世紀": 10,
        period: 10,
        japanese_period: 8,
        "": 12,
    }
    return random.choices(list(percentages), list(percentages.values()))[0]
