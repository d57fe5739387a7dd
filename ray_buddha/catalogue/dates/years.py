"""From a parsed mention to every span of years that it may mean."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

from ray_buddha.catalogue.dates.grammar import LONG_UNITS, Mention, Term
from ray_buddha.catalogue.dates.results import Kind, Unreadable
from ray_buddha.catalogue.dates.spans import FOREIGN, RARE, STRAINED, Span, distinct, hull, opened
from ray_buddha.catalogue.dates.tables import Period, Sense, Tables

CIRCA = 10
# "ca. 600" and "ca. 12th century" are looser guesses than "ca. 1203" or "ca. 1800".
LOOSE_CIRCA = 25
# Books differ by about this much on where a period ends: Edo begins in 1603 or in 1615.
PERIOD_LEEWAY = 25
# A year converted from another calendar gives way to a plain year this close to it.
CONVERSION_LEEWAY = 10
# News of a new era travelled slowly, so inscriptions count on a little past an era's end.
ERA_OVERRUN = 3
EARLIEST_YEAR = -20_000
FIRST_CYCLE_YEAR = 4
BUDDHIST_ERA_CULTURES = {"Thailand", "Laos", "Cambodia"}


@dataclass(frozen=True, slots=True)
class Calendar:
    name: str
    culture: str
    offset: float
    year_length: float = 1

    def to_common_era(self, year: int) -> int:
        return round(year * self.year_length + self.offset)


CALENDARS = {
    "buddhist": Calendar("Buddhist Era", "", -543),
    "vikram": Calendar("Vikram Samvat", "India", -57),
    "nepal": Calendar("Nepal Samvat", "Nepal", 880),
    "saka": Calendar("Saka Era", "", 78),
    "chula": Calendar("Chula Sakarat", "", 638),
    "rattanakosin": Calendar("Rattanakosin Era", "", 1781),
    "hijri": Calendar("Hijri", "", 621.57, year_length=0.970224),
    "dangun": Calendar("Dangun Era", "", -2333),
    "jimmu": Calendar("Japanese imperial year", "", -660),
}


@dataclass(frozen=True)
class Resolver:
    tables: Tables
    cultures: list[str]

    def readings(self, mention: Mention) -> list[Span]:
        """Empty where the mention proves to be no date, such as a lone "2nd"."""
        spans = self._chain(mention.terms)
        if spans and all(span.first > date.today().year for span in spans):
            raise Unreadable(
                'it lies in the future. Write "B.E." before a Buddhist Era year, '
                "and format a spreadsheet's count of days as a date"
            )
        if spans and all(span.last < EARLIEST_YEAR for span in spans):
            raise Unreadable(f"it lies before {-EARLIEST_YEAR} BCE")
        spans = [span for span in spans if span.first <= date.today().year]
        return [opened(span, mention.open_end) for span in spans] if mention.open_end else spans

    def _chain(self, terms: list[Term], *, are_years: bool = False) -> list[Span]:
        terms = _completed(terms)
        # A lone small number may be anything: a day, a count, the year of an unknown era.
        if not are_years and not any(_is_surely_a_date(term) for term in terms):
            return []
        spans = list(self._term(terms[0], alone=len(terms) == 1))
        for earlier, term in pairwise(terms):
            ends = list(self._term(term, alone=False))
            if term.link == "to" and _is_plain_year(earlier) and _is_plain_year(term):
                _check_order(spans, ends)
            spans = distinct(_joined(one, other, term.link) for one in spans for other in ends)
        return spans

    def _term(self, term: Term, *, alone: bool) -> Iterator[Span]:
        if term.stated:
            # The catalogue's own years for a period stand, whatever the tables say.
            for span in self._chain(term.stated, are_years=True):
                yield replace(span, kind="period", tolerated=_around(span, PERIOD_LEEWAY))
            return
        spans = self._named(term) if term.senses else self._counted(term)
        for span in spans:
            if span.width and term.parts:
                yield _part(span, term)
            elif term.margin or (term.about and alone and term.unit != "tens"):
                yield _widened(span, term.margin)
            else:
                yield span

    def _named(self, term: Term) -> list[Span]:
        spans = [span for sense in term.senses for span in self._sense(term, sense)]
        if not spans:
            era = max((sense.period for sense in term.senses), key=_length)
            raise Unreadable(f"the era {era} had no such year: it lasted {_length(era)} years")
        return spans

    def _sense(self, term: Term, sense: Sense) -> Iterator[Span]:
        period = sense.period
        doubt = RARE * sense.rare + FOREIGN * self.tables.distance(period.culture, self.cultures)
        origin = str(period), period.culture
        if not term.number:
            whole = self.tables.whole(period)
            leeway = whole.year_from - PERIOD_LEEWAY, whole.year_to + PERIOD_LEEWAY
            yield Span(period.year_from, period.year_to, "period", leeway, doubt, *origin)
            return
        first = period.year_from + int(term.number) - 1
        years = [first]
        if term.unit == "cycle":
            every = range(period.year_from, period.year_to + 1)
            years = [year for year in every if (year - FIRST_CYCLE_YEAR) % 60 == int(term.number)]
        for year in years:
            if year <= period.year_to + ERA_OVERRUN:
                last = max(year, min(year + 9, period.year_to)) if term.unit == "tens" else year
                kind: Kind = "range" if last > year else "year"
                leeway = year - CONVERSION_LEEWAY, last + CONVERSION_LEEWAY
                strain = STRAINED * (year > period.year_to)
                yield Span(year, last, kind, leeway, doubt + strain, *origin)

    def _counted(self, term: Term) -> list[Span]:
        first, last, kind = _count(term)
        names = term.calendar.split()
        is_buddhist_era = first > date.today().year and BUDDHIST_ERA_CULTURES & {*self.cultures}
        if not names and is_buddhist_era:
            names = ["buddhist"]
        if names == ["bce"]:
            first, last = -last, -first
        if not CALENDARS.keys() & names:
            # Museums differ on whether 1200 belongs to the 12th century or the 13th.
            return [Span(first, last, kind, (first - 1, last + 1))]
        spans = []
        for calendar in (CALENDARS[name] for name in names):
            begin, end = calendar.to_common_era(first), calendar.to_common_era(last)
            leeway = begin - CONVERSION_LEEWAY, end + CONVERSION_LEEWAY
            doubt = FOREIGN * self.tables.distance(calendar.culture, self.cultures)
            spans.append(Span(begin, end, kind, leeway, doubt, calendar.name))
        return spans


def _length(era: Period) -> int:
    return era.year_to - era.year_from + 1


def _around(span: Span, years: int) -> tuple[int, int]:
    return span.first - years, span.last + years


def _widened(span: Span, margin: int) -> Span:
    if span.kind == "century":
        first, last = (round(year / 5) * 5 for year in _around(span, LOOSE_CIRCA))
        return replace(span, first=first, last=last, tolerated=(first, last))
    if span.kind != "year":
        return span
    is_loose = span.first < 1000 and span.first % 100 == 0
    first, last = _around(span, margin or (LOOSE_CIRCA if is_loose else CIRCA))
    return replace(span, first=first, last=last, kind="range", tolerated=(first, last))


def _count(term: Term) -> tuple[int, int, Kind]:
    number = int(term.number)
    if number > 999_999 or (number == 0 and term.unit in LONG_UNITS):
        raise Unreadable(f"{term.number[:12]} is no year or century")
    match term.unit:
        case "century":
            return number * 100 - 99, number * 100, "century"
        case "millennium":
            return number * 1000 - 999, number * 1000, "range"
        case "tens" if number % 100 == 0 and (number != 2000 or term.calendar):
            return number, number + 99, "century"
        case "tens" | "decade":
            return number, number + 9, "range"
    return number, number, "year"


def _part(span: Span, term: Term) -> Span:
    begin, end = min(part[0] for part in term.parts), max(part[1] for part in term.parts)
    first = span.first + round(begin * (span.width + 1))
    last = span.first + round(end * (span.width + 1)) - 1
    tolerated = min(first, span.tolerated[0]), span.tolerated[1]
    return replace(span, first=min(first, last), last=last, tolerated=tolerated)


def _joined(one: Span, other: Span, link: str) -> Span:
    if link != "or" and (one.kind == "period") != (other.kind == "period"):
        period, figures = (one, other) if one.kind == "period" else (other, one)
        if period.contains(figures):  # "Edo period – 18th century" is no range.
            return replace(figures, doubt=one.doubt + other.doubt)
    # In "Jin–Yuan", the Jin that is meant is the one next to Yuan.
    is_far = max(one.first, other.first) - min(one.last, other.last) > 100
    joined = hull(one, other)
    if link == "to" and (one.contains(other) or other.contains(one)):
        joined = replace(joined, first=one.first, last=other.last)  # "1900s–1920s"
    return replace(joined, doubt=joined.doubt + STRAINED * is_far)


def _check_order(starts: list[Span], ends: list[Span]) -> None:
    if starts and ends and starts[0].first > ends[0].last > 0:
        raise Unreadable('it ends before it begins. Add "BCE" if that is meant')


def _is_plain_year(term: Term) -> bool:
    return term.unit in ("", "year") and bool(term.number) and not term.senses


def _is_surely_a_date(term: Term) -> bool:
    if term.senses or term.stated or term.calendar or term.unit in LONG_UNITS:
        return True
    return int(term.number) >= 100


def _completed(written: list[Term]) -> list[Term]:
    """Give each end of a range what it leaves to the other: "late 5th–early 6th century BCE"."""
    terms = [replace(term) for term in written]
    if terms and terms[-1].unit == "ordinal" and terms[-1].calendar in ("bce", "ce"):
        terms[-1].unit = "century"  # "11th–10th B.C."
    for later, term in pairwise(reversed(terms)):
        _borrow_from_later(term, later)
    for earlier, term in pairwise(terms):
        _borrow_from_earlier(term, earlier)
    return [term for term in terms if term.has_head and term.unit != "ordinal"]


def _borrow_head(term: Term, lender: Term) -> None:
    term.number, term.unit, term.calendar = lender.number, lender.unit, lender.calendar
    term.senses, term.stated = lender.senses, lender.stated


def _borrow_from_later(term: Term, later: Term) -> None:
    if not term.has_head:
        _borrow_head(term, later)
    elif term.number and not term.senses:
        is_count = term.unit == "ordinal" or (not term.unit and int(term.number) <= 30)
        if is_count and later.unit in LONG_UNITS:
            term.unit = later.unit
        if not term.calendar and not later.calendar_leads:
            term.calendar = later.calendar


def _borrow_from_earlier(term: Term, earlier: Term) -> None:
    if not term.has_head:
        _borrow_head(term, earlier)
    if term.senses or not term.number or not earlier.number:
        return
    number, previous = int(term.number), int(earlier.number)
    if earlier.senses:
        if number < 100 and term.unit not in LONG_UNITS:  # 文化7～9
            term.senses = earlier.senses
        return
    if earlier.unit in LONG_UNITS and term.unit in ("", "ordinal") and number <= 30:
        term.unit = earlier.unit
    # "206 BC–220" ends in the common era, but "BC 300–200" does not.
    stays_bce = number < previous and len(term.number) == len(earlier.number)
    if earlier.calendar_leads and not term.calendar and (earlier.calendar != "bce" or stays_bce):
        term.calendar, term.calendar_leads = earlier.calendar, True
    if {term.unit, earlier.unit} <= {"", "year", "tens"}:
        _complete_digits(term, earlier)


def _complete_digits(term: Term, earlier: Term) -> None:
    """1615–24, 1798–02, 1890s–1900s, and 1918-11, which is a month."""
    number, previous = int(term.number), int(earlier.number)
    is_short = len(term.number) <= 2 and len(term.number) < len(earlier.number)
    if is_short and "bce" not in (earlier.calendar, term.calendar):
        step = 10 ** len(term.number)
        gap = (number - previous) % step
        is_month = number <= 12 and number < previous % step and gap > 20
        term.number = str(previous if is_month else previous + gap)
    if term.unit == "tens" and previous % 100 and 0 < int(term.number) - previous <= 30:
        term.unit = "decade"
