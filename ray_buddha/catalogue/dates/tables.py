"""Periods, eras and cultures: the built-in tables, and a user's additions to them."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from ray_buddha.catalogue.dates.spelling import Lexicon, built_in, fold, is_latin, key
from ray_buddha.errors import UserError

Row = dict[str, str]

KINDS = ("period", "main", "part", "era", "main era")
REQUIRED_COLUMNS = ("name", "year_from", "year_to")


@dataclass(frozen=True, slots=True)
class Period:
    """A named stretch of time: a period, a dynasty, an era or a reign."""

    culture: str
    kind: str
    name: str
    of: str
    year_from: int
    year_to: int

    @property
    def counts_years(self) -> bool:
        return "era" in self.kind

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.name, self.of, self.culture)))


@dataclass(frozen=True, slots=True)
class Sense:
    """One meaning of a name. A rare one holds only where the rest of the date demands it."""

    period: Period
    rare: bool


class Tables:
    """Every known period and culture, ready for look-up by any of its names."""

    def __init__(self, rows: Iterable[Row]) -> None:
        named = [(_period(row), row) for row in rows]
        self.periods = tuple(period for period, _ in named)
        self.names = Lexicon(sense for period, row in named for sense in _senses(period, row))
        cultures = built_in("cultures.csv")
        self._lenders = {row["culture"]: row["borrows_from"] for row in cultures}
        self.cultures = Lexicon(
            [(alias, row["culture"]) for row in cultures for alias in _split(row["aliases"])]
            + [(name, name) for name in {*self._lenders, *(p.culture for p in self.periods)}]
        )

    def cultures_in(self, text: str | None) -> list[str]:
        """The known cultures that a free text names, in its own order."""
        folded = fold(text) if isinstance(text, str) else ""
        return [
            culture
            for start in range(len(folded))
            if not (is_latin(folded[start]) and is_latin(folded[start - 1 : start]))
            for culture in self.cultures.match(folded, start)[1]
        ]

    def distance(self, culture: str, cultures: list[str]) -> int:
        """0 for one of the cultures, 1 for one whose periods they borrow, 2 for any other."""
        if not culture or not cultures or culture in cultures:
            return 0
        return 1 if any(self._lenders.get(own) == culture for own in cultures) else 2

    def whole(self, part: Period) -> Period:
        """The period that a conventional part, such as Bakumatsu, belongs to."""
        wholes = (p for p in self.periods if (p.culture, p.name) == (part.culture, part.of))
        return next(wholes, part) if part.kind == "part" else part


def _split(names: str) -> list[str]:
    return [name.strip() for name in names.split("|") if name.strip()]


def _period(row: Row) -> Period:
    last = int(row["year_to"]) if row["year_to"] else date.today().year
    kind = row["kind"] or "period"
    return Period(row["culture"], kind, row["name"], row["of"], int(row["year_from"]), last)


def _senses(period: Period, row: Row) -> Iterator[tuple[str, Sense]]:
    rare = _split(row["rare_aliases"])
    for name in (period.name, *_split(row["aliases"]), *rare):
        yield name, Sense(period, rare=name in rare)


def load_tables(extra: str | os.PathLike[str] | None = None) -> Tables:
    """The built-in periods and eras, with those of the CSV file `extra`.

    A row with the culture and name of a built-in period changes that period.
    """
    if extra is None:
        return _tables()
    from ray_buddha import storage  # Loads pyarrow, which reading a date does not need.

    try:
        return _tables(storage.read_bytes(storage.absolute(extra)).decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UserError(f"The period table {extra} is not UTF-8. Save it as CSV UTF-8.") from error
    except (OSError, csv.Error, UserError) as error:
        raise UserError(f"Cannot use the period table {extra}: {error}") from error


@lru_cache(maxsize=8)
def _tables(extra: str | None = None) -> Tables:
    rows = built_in("periods.csv") + built_in("eras.csv")
    if extra is None:
        return Tables(rows)
    added = []
    for row in _user_rows(extra):
        row["culture"] = next(iter(_tables().cultures_in(row["culture"])), row["culture"])
        namesakes = [old for old in rows if _is_same_period(old, row)]
        if not namesakes:
            added.append(row)
            continue
        # China has two Jin dynasties: the row is about the one nearer in time.
        old = min(namesakes, key=lambda old: abs(int(old["year_from"]) - int(row["year_from"])))
        old.update(
            {column: row[column] for column in ("year_from", "year_to")},
            kind=row["kind"] or old["kind"],
            aliases=f"{old['aliases']}|{row['aliases']}",
        )
    return Tables(rows + added)


def _is_same_period(old: Row, new: Row) -> bool:
    return new["culture"] in ("", old["culture"]) and key(new["name"]) == key(old["name"])


def _user_rows(text: str) -> Iterator[Row]:
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    lines = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter)
    filled = ([cell.strip() for cell in line] for line in lines if "".join(line).strip())
    header = [name.lower().replace(" ", "_") for name in next(filled, [])]
    if missing := [column for column in REQUIRED_COLUMNS if column not in header]:
        raise UserError(f"its first line lacks the columns {', '.join(missing)}.")
    for cells in filled:
        row = dict.fromkeys(("culture", "kind", "of", "aliases", "rare_aliases", *header), "")
        row.update(zip(header, cells, strict=False))
        row["kind"] = row["kind"].lower()
        if problem := _problem(row):
            raise UserError(f"line {lines.line_num} {problem}.")
        yield row


def _problem(row: Row) -> str | None:
    if not key(row["name"]):
        return "has no name"
    if row["kind"] not in ("", *KINDS):
        return f"has the kind {row['kind']!r}, which is none of {', '.join(KINDS)}"
    years = (row["year_from"], row["year_to"] or "0")
    if not all(re.fullmatch(r"-?\d{1,5}", year) for year in years):
        return "needs whole numbers as its years, negative before the common era"
    period = _period(row)
    return "ends before it begins" if period.year_from > period.year_to else None


def periods_between(
    year_from: int, year_to: int, culture: str | None, *, tables: Tables | None = None
) -> list[str]:
    """The culture's main periods that these years fall in, in order of time."""
    tables = tables or load_tables()
    own = tables.cultures_in(culture)[:1]
    main = [p for p in tables.periods if "main" in p.kind and p.culture in own]
    main.sort(key=lambda period: period.year_from)
    touched = [p for p in main if p.year_from <= year_to and year_from <= p.year_to]
    # Neighbours share their boundary year, which alone does not bring one in.
    entered = [p for p in touched if p.year_from < year_to and year_from < p.year_to]
    return [period.name for period in entered or touched]
