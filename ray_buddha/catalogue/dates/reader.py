"""One date from all that a text, or the date cells of a row, say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from ray_buddha.catalogue.dates.grammar import Mention, Parser, Role
from ray_buddha.catalogue.dates.results import AmbiguousDate, DateError, DateRange, Unreadable
from ray_buddha.catalogue.dates.spans import Span, distinct, hull, near_miss, overlap
from ray_buddha.catalogue.dates.spelling import fold
from ray_buddha.catalogue.dates.tables import Tables, load_tables
from ray_buddha.catalogue.dates.tokens import tokenise
from ray_buddha.catalogue.dates.years import Resolver

Cell = str | int | float | date | None

LONGEST_TEXT = 1000
LAST_CENTURY = 21
_SMALL_YEARS = re.compile(r"([0-9]{1,2})(?:\.0+| ?- ?[0-9]{1,2})?")


@dataclass(frozen=True, slots=True)
class _Read:
    text: str
    spans: list[Span]


def read_date(
    text: Cell, culture: str | None = None, *, tables: Tables | None = None
) -> DateRange | None:
    """The years that a catalogue's date text means, or None if it says that there is no date.

    `culture` is free text, and settles names that several cultures use. Raises `DateError` for a
    text that cannot be read, and its subclass `AmbiguousDate` for one with several readings.
    """
    return read_dates([text], culture, tables=tables)


def read_dates(
    texts: Sequence[Cell], culture: str | None = None, *, tables: Tables | None = None
) -> DateRange | None:
    """The years that the date and period cells of one row leave, taken together.

    A cell that cannot be read is passed over, unless it may have held the row's best date.
    """
    tables = tables or load_tables()
    cultures = tables.cultures_in(culture)
    read: list[_Read] = []
    unread: list[tuple[str, Unreadable]] = []
    for text in map(_as_text, texts):
        try:
            if spans := _readings(text, tables, cultures):
                read.append(_Read(text, spans))
        except Unreadable as cause:
            unread.append((text, cause))
    has_figures = any(cell.spans[0].kind != "period" for cell in read)
    for text, why in unread:
        if not read or (not has_figures and re.search(r"\d", text)):
            raise DateError(f"Cannot read the date {_quoted(text)}: {why}.")
    return _only_reading(read, _together(read)) if read else None


def _as_text(cell: Cell) -> str:
    if cell is None or cell != cell:  # NaN and NaT stand for an empty cell.
        return ""
    if isinstance(cell, date):
        return f"{cell.year} CE"
    return str(cell)


def _quoted(text: str) -> str:
    return repr(text.strip() if len(text) <= 80 else text[:79] + "…")


def _readings(text: str, tables: Tables, cultures: list[str]) -> list[Span]:
    """Every span that one text may mean, or none if it says that there is no date."""
    if len(text) > LONGEST_TEXT:
        raise Unreadable(f"it is longer than {LONGEST_TEXT} characters. Keep only the date")
    if not any(character.isalnum() and character != "0" for character in text):
        return []  # Databases write 0 for a missing year.
    if small := _SMALL_YEARS.fullmatch(fold(text)):
        if int(small[1]) <= LAST_CENTURY:
            raise Unreadable('it may count years or centuries. Add "CE" or "century"')
        text += " CE"
    tokens = tokenise(text, tables)
    places = [token.value for token in tokens if token.kind == "place"]
    resolver = Resolver(tables, places or cultures)
    mentions = Parser(tokens).text()
    for role in (Role.MAKING, Role.LESSER):
        if spans := _first_event([m for m in mentions if m.role is role], resolver):
            return spans
    if mentions and mentions[0].role not in (Role.MAKING, Role.LESSER):
        raise Unreadable(f"it dates {mentions[0].role.value}")
    if not mentions and any(token.kind == "no date" for token in tokens):
        return []
    raise Unreadable(
        'it names no year, century or known period. Write it like "1203" or "late 12th century", '
        "or add its period to a period table"
    )


def _first_event(mentions: list[Mention], resolver: Resolver) -> list[Span]:
    """The first date that a text mentions, narrowed by those that speak of the same event."""
    spans: list[Span] = []
    clause = 0
    for mention in mentions:
        if not (found := resolver.readings(mention)):
            continue
        if not spans:
            spans, clause = found, mention.clause
            continue
        if _is_another_event(spans[0], found[0], mention, clause):
            continue
        narrowed = distinct(_within_text(one, other) for one in spans for other in found)
        if not narrowed:
            raise Unreadable(f"{spans[0].as_range()} contradicts {found[0].as_range()}")
        spans = narrowed
    return spans


def _is_another_event(first: Span, later: Span, mention: Mention, clause: int) -> bool:
    """Whether a date is about something else, as in "1203; base 1750", and so no contradiction."""
    if first.kind in ("period", "open"):
        return mention.labelled and not first.tolerates(later)
    if mention.clause != clause:
        return mention.labelled or not first.contains(later)
    # A converted year beside a plain one is its gloss, and must agree with it.
    are_two_years = first.kind == later.kind == "year" and bool(first.source) == bool(later.source)
    return are_two_years or (mention.labelled and not first.contains(later))


def _within_text(one: Span, other: Span) -> Span | None:
    if shared := overlap(one, other):
        # In "Liao dynasty, 916–1130" the figures are the museum's own bounds for the period.
        are_alike = shared.width > 0.75 * max(one.width, other.width)
        if are_alike and (one.kind, other.kind) == ("period", "range"):
            return replace(shared, first=other.first, last=other.last, kind="period")
        return shared
    better = near_miss(one, other)
    if better and _are_equals(one, other):  # 明末清初 and "Heian, Kamakura" are ranges.
        return replace(hull(one, other), doubt=better.doubt)
    return better


def _are_equals(one: Span, other: Span) -> bool:
    """A period gives way to figures, but of two periods or two centuries neither is the better."""
    return one.kind == other.kind and one.kind in ("period", "century")


def _together(read: list[_Read]) -> list[Span]:
    spans = read[0].spans
    for index, cell in enumerate(read[1:], 1):
        narrowed = distinct(_across_cells(one, other) for one in spans for other in cell.spans)
        if not narrowed:
            raise DateError(
                f"The date {_all_quoted(read[:index])} ({spans[0].as_range()}) contradicts "
                f"{_quoted(cell.text)} ({cell.spans[0].as_range()}). Correct one of them."
            )
        spans = narrowed
    return spans


def _across_cells(one: Span, other: Span) -> Span | None:
    return overlap(one, other) or (None if _are_equals(one, other) else near_miss(one, other))


def _all_quoted(read: list[_Read]) -> str:
    return " with ".join(_quoted(cell.text) for cell in read)


def _only_reading(read: list[_Read], spans: list[Span]) -> DateRange:
    spans = distinct(spans)
    best = sorted((s for s in spans if s.doubt == spans[0].doubt), key=lambda span: span.first)
    if len(best) == 1:
        return best[0].as_range()
    choices = " or ".join(f"{span.as_range()} ({span.source})" for span in best)
    raise AmbiguousDate(
        f"The date {_all_quoted(read)} is ambiguous: it may be {choices}. "
        "Add the culture, the dynasty or the years.",
        [span.as_range() for span in best],
    )
