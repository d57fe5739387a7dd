"""Periods, eras and cultures: the built-in tables, and a user's additions to them."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from ray_buddha.catalogue.dates.spelling import Lexicon, built_in, fold, is_latin, key
from ray_buddha.catalogue.text import cell_text, is_blank, whole_year
from ray_buddha.errors import UserError

Row = dict[str, str]

KINDS = ("period", "main", "part", "era", "main era")
REQUIRED_COLUMNS = ("name", "year_from", "year_to")
OPTIONAL_COLUMNS = ("culture", "kind", "of", "aliases", "rare_aliases")
COLUMNS = (*REQUIRED_COLUMNS, *OPTIONAL_COLUMNS)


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
    """The built-in periods and eras, with those of the spreadsheet `extra`.

    A row with the culture and name of a built-in period changes that period.
    """
    if extra is None:
        return _tables()
    try:
        return _tables(tuple(tuple(row.items()) for row in _user_rows(extra)))
    except UserError as error:
        raise UserError(f"Cannot use the period table {extra}: {error}") from error


@lru_cache(maxsize=8)
def _tables(extra: tuple[tuple[tuple[str, str], ...], ...] = ()) -> Tables:
    rows = built_in("periods.csv") + built_in("eras.csv")
    added = []
    for row in map(dict, extra):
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


def _user_rows(location: str | os.PathLike[str]) -> Iterator[Row]:
    # These load pyarrow, which reading a date does not need.
    from ray_buddha import storage
    from ray_buddha.catalogue.columns import header_key
    from ray_buddha.catalogue.sheet import EncodingError, read_sheet

    try:
        sheet = read_sheet(storage.absolute(location))
    except EncodingError as error:
        raise UserError("it is not UTF-8. Save it as 'CSV UTF-8' or .xlsx.") from error
    keys = [header_key(header) for header in sheet.headers]
    places = {name: keys.index(header_key(name)) for name in COLUMNS if header_key(name) in keys}
    if missing := [column for column in REQUIRED_COLUMNS if column not in places]:
        raise UserError(f"its header lacks the columns {', '.join(missing)}.")
    for line in sheet.rows:
        row = dict.fromkeys(COLUMNS, "") | {n: cell_text(line.cells[i]) for n, i in places.items()}
        row |= {name: "" for name in OPTIONAL_COLUMNS if is_blank(row[name])}
        row["kind"] = fold(row["kind"]).rstrip(".")
        if len(line.cells) > len(keys):
            raise UserError(f"row {line.number} has more cells than the header.")
        if problem := _problem(row):
            raise UserError(f"row {line.number} {problem}.")
        yield row | {end: str(whole_year(row[end])) for end in ("year_from", "year_to") if row[end]}


def _problem(row: Row) -> str | None:
    if not key(row["name"]):
        return "has no name"
    if row["kind"] not in ("", *KINDS):
        return f"has the kind {row['kind']!r}, which is none of {', '.join(KINDS)}"
    first = whole_year(row["year_from"])
    last = whole_year(row["year_to"]) if row["year_to"] else date.today().year
    if first is None or last is None:
        return "needs whole numbers as its years, negative before the common era"
    return "ends before it begins" if first > last else None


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
