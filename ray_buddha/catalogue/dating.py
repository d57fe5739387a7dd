"""A row's date, from all of its date columns together."""

import datetime
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ray_buddha.catalogue.dates import DateError, DateRange, load_tables, read_date, read_dates
from ray_buddha.catalogue.entry import BAD_DATE
from ray_buddha.catalogue.text import cell_text, is_blank, one_line, whole_year

_SCIENTIFIC = re.compile(r"-?\d(?:[.,](\d+))?E\+?(\d\d?)", re.IGNORECASE)
_ACCOUNTANTS_MINUS = re.compile(r"\(\d{1,3}\)|\d{1,3}-")
_DAY = re.compile(r"(-?\d{4})-\d\d-\d\d(?:[T ].*)?")
# The years beside "Gupta style of the 6th century" are often those of the style.
_STYLE = re.compile("style|manner|様式|樣式|风格|風格|양식", re.IGNORECASE)
# What databases put in a year column for "no end".
_NO_YEAR = 9999
# A spreadsheet keeps a day as the number of days since this one.
_DAY_ZERO = datetime.date(1899, 12, 30)


@dataclass(frozen=True, slots=True)
class RowDate:
    text: str | None = None
    year_from: int | None = None
    year_to: int | None = None
    kind: str = "none"
    problem: str | None = None

    @classmethod
    def unread(cls, text: str | None, error: DateError) -> "RowDate":
        return cls(text, problem=f"{BAD_DATE}: {one_line(str(error))}")


class DateReader:
    """Reads each distinct set of cells once: a catalogue repeats its dates."""

    def __init__(self, periods: str | None) -> None:
        self._tables = load_tables(periods)
        self._read: dict[tuple[str | None, ...], RowDate] = {}

    def knows(self, culture: str) -> bool:
        return bool(self._tables.cultures_in(culture))

    def read(self, texts: Sequence[str], first: str, last: str, culture: str | None) -> RowDate:
        """`texts` are the cells that date in words; `first` and `last` those that give years."""
        key = (first, last, culture, *texts)
        if key not in self._read:
            texts = [text for text in dict.fromkeys(texts) if text]
            shown = "; ".join(texts) or " to ".join(filter(None, dict.fromkeys((first, last))))
            try:
                filled = [_unabridged(text) for text in texts if not is_blank(text)]
                found = self._combine(filled, _unabridged(first), _unabridged(last), culture)
                self._read[key] = _row_date(shown or None, found)
            except DateError as error:
                self._read[key] = RowDate.unread(shown, error)
        return self._read[key]

    def _combine(
        self, texts: list[str], first: str, last: str, culture: str | None
    ) -> DateRange | None:
        start, end = self._year(first, culture), self._year(last, culture, is_last=True)
        if start is None or end is None or start == end == 0:
            return read_dates(texts, culture, tables=self._tables) or _one_end(start, end)
        if start > end:
            raise DateError(f"The years run backwards, from {start} to {end}. Write BCE as -200.")
        if start > datetime.date.today().year:
            raise DateError(f"The year {start} is in the future. Write Buddhist Era as B.E. 2100.")
        years = DateRange(start, end, "year" if start == end else "range")
        try:
            worded = read_dates(texts, culture, tables=self._tables)
        except DateError:
            # The years may settle what the words leave open, such as which Jin dynasty.
            if not any(map(_STYLE.search, texts)):
                with suppress(DateError):
                    return read_dates([*texts, str(years)], culture, tables=self._tables)
            raise
        return _narrowest(worded, start, end, texts) if worded else years

    def _year(self, text: str, culture: str | None, *, is_last: bool = False) -> int | None:
        if is_blank(text):
            return None
        text = unicodedata.normalize("NFKC", text)
        day = _DAY.fullmatch(text)
        if (year := whole_year(day[1] if day else text)) is not None:
            return None if abs(year) == _NO_YEAR else year
        if _ACCOUNTANTS_MINUS.fullmatch(text):
            raise DateError(f"The year {text!r} may be BCE or CE. Write it as -200 or as 200.")
        found = read_date(text, culture, tables=self._tables)
        if found is None:
            return None
        return found.year_to if is_last else found.year_from


def date_text(cell: object, *, counts_centuries: bool) -> str:
    """What a cell of a date column says. A day gives its year, unless a spreadsheet made it up."""
    if not isinstance(cell, datetime.date):
        return _as_centuries(cell_text(cell)) if counts_centuries else cell_text(cell)
    advice = "Format its column as text, and type it again."
    if counts_centuries:  # "12-13" became the 13th of December.
        raise DateError(f"The century has become the day {cell_text(cell)}. {advice}")
    typed = cell.toordinal() - _DAY_ZERO.toordinal()
    stands_for_its_year = (cell.month, cell.day) in ((1, 1), (12, 31))
    if 0 < typed <= datetime.date.today().year and not stands_for_its_year:
        raise DateError(f"The day {cell_text(cell)} may be the year {typed}. {advice}")
    return str(cell.year)


def _as_centuries(text: str) -> str:
    """A cell under the header "Century" leaves that word out: "12", "late 12th" or "12-13"."""
    if re.fullmatch(r"[A-Za-z -]*\d\d?(st|nd|rd|th)?( ?[-–/] ?\d\d?(st|nd|rd|th)?)?", text):
        return re.sub(r"(\d+)(?!\w)", r"\1th", text) + " century"
    return text


def _unabridged(text: str) -> str:
    """A year that a spreadsheet wrote as 1.203E+03. As 1.20E+03 it has lost a digit."""
    if not (found := _SCIENTIFIC.fullmatch(text)):
        return text
    if len(found[1] or "") < int(found[2]):
        raise DateError(f"The year {text!r} may be rounded. Format its column as whole numbers.")
    return str(round(float(text.replace(",", "."))))


def _one_end(start: int | None, end: int | None) -> DateRange | None:
    if start:
        raise DateError(
            f"The year {start} has no end: it may be exact, or the earliest possible. "
            f"Fill both year columns, or write 'after {start}' as the date."
        )
    return DateRange(None, end, "open") if end else None


def _narrowest(worded: DateRange, start: int, end: int, texts: list[str]) -> DateRange:
    """The overlap of the words and the year columns.

    A single year's difference means nothing: museums start a century in 1100 or in 1101.
    """
    if worded.kind == "open" and end - start <= 1:
        return worded  # exports copy the one year of "after 1844" into both columns
    low = start if worded.year_from is None else worded.year_from
    high = end if worded.year_to is None else worded.year_to
    first, last = max(start, low), min(end, high)
    if first <= last + 1 and low == high and worded.kind != "open":
        return worded
    if first <= last + 1 and start == end:
        return DateRange(start, end, "year")
    if first >= last:
        raise DateError(
            f"The date {'; '.join(texts)!r} ({worded}) contradicts the years {start} to {end}. "
            "Correct one of them."
        )
    if worded.kind != "open" and first - low <= 1 and high - last <= 1:
        return worded
    return DateRange(first, last, "range")


def _row_date(shown: str | None, found: DateRange | None) -> RowDate:
    if found is None:
        return RowDate(shown)
    if found.year_from is None or found.year_to is None:
        return RowDate(shown, kind="open")
    return RowDate(shown, found.year_from, found.year_to, found.kind)
