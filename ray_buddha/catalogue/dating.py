"""A row's date, from all of its date columns together."""

import datetime
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ray_buddha.catalogue.dates import DateError, DateRange, load_tables, read_date, read_dates
from ray_buddha.catalogue.entry import BAD_DATE
from ray_buddha.catalogue.text import is_blank, one_line

_NUMBER = re.compile(r"([-−–]?) ?(\d{1,4}|\d[,.' ]\d{3})(?:[.,]0{1,2})?")
# What databases put in a year column for "no end".
_NO_YEAR = 9999


@dataclass(frozen=True, slots=True)
class RowDate:
    text: str | None = None
    year_from: int | None = None
    year_to: int | None = None
    kind: str = "none"
    problem: str | None = None


class DateReader:
    """Reads each distinct set of cells once: a catalogue repeats its dates."""

    def __init__(self, periods: str | None) -> None:
        self._tables = load_tables(periods)
        self._read: dict[tuple[str | None, ...], RowDate] = {}

    def read(self, texts: Sequence[str], first: str, last: str, culture: str | None) -> RowDate:
        """`texts` are the cells that date in words; `first` and `last` those that give years."""
        key = (first, last, culture, *texts)
        if key not in self._read:
            texts = [text for text in dict.fromkeys(texts) if text]
            shown = "; ".join(texts) or " to ".join(filter(None, dict.fromkeys((first, last))))
            try:
                found = self._combine([t for t in texts if not is_blank(t)], first, last, culture)
                self._read[key] = _row_date(shown or None, found)
            except DateError as error:
                self._read[key] = RowDate(shown, problem=f"{BAD_DATE}: {one_line(str(error))}")
        return self._read[key]

    def _combine(
        self, texts: list[str], first: str, last: str, culture: str | None
    ) -> DateRange | None:
        start, end = self._year(first, culture, "year_from"), self._year(last, culture, "year_to")
        if start is None or end is None or start == end == 0:
            worded = read_dates(texts, culture, tables=self._tables)
            if worded is None and (start or end):
                raise DateError(
                    f"the year {start or end} is only one end of a range: "
                    "fill both year columns, with the same year if it is exact"
                )
            return worded
        if start > end:
            raise DateError(f"the years run backwards, from {start} to {end}; write BCE as -200")
        if start > datetime.date.today().year:
            raise DateError(f"the year {start} is in the future; write Buddhist Era as 'B.E. 2100'")
        years = DateRange(start, end, "year" if start == end else "range")
        try:
            worded = read_dates(texts, culture, tables=self._tables)
        except DateError:
            # The years may settle what the words leave open, such as which Jin dynasty.
            with suppress(DateError):
                span = f"{_with_era(start)} - {_with_era(end)}" if start < end else _with_era(start)
                return read_dates([*texts, span], culture, tables=self._tables)
            raise
        return _narrowest(worded, start, end, texts) if worded else years

    def _year(self, text: str, culture: str | None, end: str) -> int | None:
        if is_blank(text):
            return None
        if number := _NUMBER.fullmatch(unicodedata.normalize("NFKC", text)):
            year = int(re.sub(r"\D", "", number[2]))
            return None if year == _NO_YEAR else -year if number[1] else year
        found = read_date(text, culture, tables=self._tables)
        return found and (found.year_from if end == "year_from" else found.year_to)


def _with_era(year: int) -> str:
    return f"{-year} BCE" if year < 0 else f"{max(year, 1)} CE"


def _narrowest(worded: DateRange, start: int, end: int, texts: list[str]) -> DateRange:
    """The overlap of the words and the year columns."""
    first = start if worded.year_from is None else max(start, worded.year_from)
    last = end if worded.year_to is None else min(end, worded.year_to)
    if worded.kind == "open" and end - start <= 1:
        return worded  # exports copy the one year of "after 1844" into both columns
    # Museums start a century in 1100 or in 1101, so a year's difference means nothing.
    if start == end and first == last + 1 and worded.kind == "century":
        return DateRange(start, end, "year")
    only_touch = first == last and start < end and worded.year_from != worded.year_to
    if first > last or only_touch:
        raise DateError(f"the date {'; '.join(texts)!r} contradicts the years {start} to {end}")
    if worded.year_from is not None and worded.year_to is not None:
        if first - worded.year_from <= 1 and worded.year_to - last <= 1 and first < last:
            return worded
    return DateRange(first, last, "year" if first == last else "range")


def _row_date(shown: str | None, found: DateRange | None) -> RowDate:
    if found is None:
        return RowDate(shown)
    if found.year_from is None or found.year_to is None:
        return RowDate(shown, kind="open")
    return RowDate(shown, found.year_from, found.year_to, found.kind)
