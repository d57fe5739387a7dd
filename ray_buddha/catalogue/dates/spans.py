"""Possible readings of a date, and how two of them combine."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ray_buddha.catalogue.dates.results import DateRange, Kind

UNBOUNDED = 10**9
# Reasons to prefer another reading. Each outweighs any likely number of the lighter ones.
RARE, FOREIGN, MISMATCHED, STRAINED = 1, 10, 100, 1000
# More readings than any real text has. It keeps a text of many ambiguous names quick.
MOST_READINGS = 24


@dataclass(frozen=True, slots=True)
class Span:
    first: int
    last: int
    kind: Kind
    # Years that a better date may have without contradicting this one.
    tolerated: tuple[int, int]
    doubt: int = 0
    source: str = ""
    culture: str = ""

    @property
    def width(self) -> int:
        return self.last - self.first

    def contains(self, other: "Span") -> bool:
        return self.first <= other.first and other.last <= self.last

    def tolerates(self, other: "Span") -> bool:
        return self.tolerated[0] <= other.last and other.first <= self.tolerated[1]

    def as_range(self) -> DateRange:
        first = None if self.first == -UNBOUNDED else self.first
        return DateRange(first, None if self.last == UNBOUNDED else self.last, self.kind)


def opened(span: Span, end: str) -> Span:
    """The span with "after" or "before" applied. Its own years stay possible."""
    first, last = (span.first, UNBOUNDED) if end == "after" else (-UNBOUNDED, span.last)
    return replace(span, first=first, last=last, kind="open", tolerated=(first, last))


def hull(one: Span, other: Span) -> Span:
    """From the start of the earlier to the end of the later."""
    first, last = min(one.first, other.first), max(one.last, other.last)
    is_same = one.kind == other.kind and (one.kind != "year" or first == last)
    bounds = (*one.tolerated, *other.tolerated)
    return Span(
        first,
        last,
        one.kind if is_same else "range",
        (min(bounds), max(bounds)),
        one.doubt + other.doubt,
        " to ".join(dict.fromkeys(filter(None, (one.source, other.source)))),
    )


def overlap(one: Span, other: Span) -> Span | None:
    """What two statements about one object leave, or None if they do not meet."""
    first, last = max(one.first, other.first), min(one.last, other.last)
    better = _better(one, other)
    # Neighbours share a boundary year: Heian and Kamakura together do not mean 1185.
    if first > last or (first == last and one.width and other.width):
        return None
    kind = better.kind
    if kind == "open" and first != -UNBOUNDED and last != UNBOUNDED:
        kind = "range"
    tolerated = max(one.tolerated[0], other.tolerated[0]), min(one.tolerated[1], other.tolerated[1])
    # 貞観8年 beside 唐 is the Chinese era, though the Japanese one also falls within the Tang.
    is_mismatched = len({one.culture, other.culture} - {""}) > 1
    doubt = one.doubt + other.doubt + MISMATCHED * is_mismatched
    return Span(first, last, kind, tolerated, doubt, better.source, one.culture or other.culture)


def near_miss(one: Span, other: Span) -> Span | None:
    """The better of two dates that miss each other by no more than conventions differ."""
    if not (one.tolerates(other) or other.tolerates(one)):
        return None
    return replace(_better(one, other), doubt=one.doubt + other.doubt + STRAINED)


def _better(one: Span, other: Span) -> Span:
    """Figures beat a period, a narrow date a wide one, and a plain year a converted one."""
    return min(one, other, key=lambda s: (s.kind == "period", s.width, bool(s.source)))


def distinct(spans: Iterable[Span | None]) -> list[Span]:
    """Each stretch of years once, the least doubtful first."""
    found: dict[tuple[int, int], Span] = {}
    for span in sorted(filter(None, spans), key=lambda span: span.doubt):
        found.setdefault((span.first, span.last), span)
    return list(found.values())[:MOST_READINGS]
