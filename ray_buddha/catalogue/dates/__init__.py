"""Read museum date texts: years, ranges, centuries and Japanese periods."""

import csv
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from typing import Literal

from ray_buddha.errors import UserError

Cell = str | int | float | date | None


@dataclass(frozen=True)
class DateRange:
    year_from: int | None
    year_to: int | None
    kind: Literal["year", "range", "century", "period", "open"]


class DateError(UserError):
    """A text that cannot be read as a date."""


class AmbiguousDate(DateError):
    candidates: Sequence[str] = ()


@dataclass(frozen=True)
class Tables:
    periods: tuple[tuple[str, int, int, str], ...]


@cache
def load_tables(extra: str | os.PathLike[str] | None = None) -> Tables:
    paths = [Path(__file__).with_name("periods.csv"), *([Path(extra)] if extra else [])]
    rows = [r for path in paths for r in csv.DictReader(path.read_text("utf-8").splitlines())]
    return Tables(
        tuple((r["name"], int(r["year_from"]), int(r["year_to"]), r["aliases"]) for r in rows)
    )


def read_date(
    text: Cell, culture: str | None = None, *, tables: Tables | None = None
) -> DateRange | None:
    if isinstance(text, date):
        text = text.year
    words = str(text or "").strip().lower()
    if words in ("", "undated", "n.d.", "不明", "nan"):
        return None
    if found := re.findall(r"(\d+)(?:st|nd|rd|th|世紀)", words):
        return DateRange(int(found[0]) * 100 - 99, int(found[-1]) * 100, "century")
    if years := [int(year) for year in re.findall(r"-?\b\d{3,4}", words.replace("-", " "))]:
        return DateRange(min(years), max(years), "year" if len(years) == 1 else "range")
    for name, first, last, alias in (tables or load_tables()).periods:
        if name.lower() in words or alias in words:
            return DateRange(first, last, "period")
    raise DateError(f"Cannot read the date {text!r}.")


def read_dates(
    texts: Sequence[Cell], culture: str | None = None, *, tables: Tables | None = None
) -> DateRange | None:
    found = [one for text in texts if (one := read_date(text, culture, tables=tables))]
    return min(found, key=lambda one: (one.year_to or 0) - (one.year_from or 0), default=None)


def periods_between(
    year_from: int, year_to: int, culture: str | None, *, tables: Tables | None = None
) -> list[str]:
    if not (culture or "").lower().startswith(("japan", "日本")):
        return []
    periods = (tables or load_tables()).periods
    return [name for name, first, last, _ in periods if first <= year_to and year_from < last]
