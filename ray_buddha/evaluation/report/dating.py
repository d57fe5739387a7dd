"""What the report shows of the dater: where it errs, and by how much."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from statistics import fmean, median

from ray_buddha.catalogue.dates import periods_between
from ray_buddha.catalogue.entry import TEST
from ray_buddha.catalogue.text import usual_spellings
from ray_buddha.evaluation.outcomes import Outcome, middle
from ray_buddha.evaluation.wording import span
from ray_buddha.inference.card import Card

MOST_POINTS = 1200
# The lines of more ranges would hide the points.
MOST_RANGES = 120
MOST_TICKS = 7
MOST_CULTURES = 12
GALLERY = 6
KINDS = {
    "year": "An exact year",
    "range": "A range of years",
    "century": "A century, or part of one",
    "period": "A period",
}


@dataclass(frozen=True)
class Axis:
    """Years, from one round number to another."""

    ticks: range

    @classmethod
    def over(cls, years: Sequence[float]) -> "Axis":
        first, last = math.floor(min(years)), math.floor(max(years)) + 1
        steps = (size * 10**power for power in range(9) for size in (1, 2, 5))
        step = next(s for s in steps if math.ceil(last / s) - first // s <= MOST_TICKS)
        return cls(range(first // step * step, last + step, step))

    def place(self, year: float) -> float:
        """As a percentage of the axis. A year beyond an end is at that end."""
        along = (year - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(100 * min(max(along, 0), 1), 2)


@dataclass(frozen=True)
class Group:
    name: str
    statues: int
    error: float
    guess_error: float
    # Positive where the model's years are later than the catalogue's.
    lean: float
    coverage: float


@dataclass(frozen=True)
class Point:
    outcome: Outcome
    truth: float
    held: bool


@dataclass(frozen=True)
class DatingSection:
    axis: Axis
    points: list[Point]
    shows_ranges: bool
    # The shares of catalogue dates that lie before, within and after the model's range.
    coverage: tuple[float, float, float]
    by_period: list[Group]
    by_kind: list[Group]
    by_culture: list[Group]
    galleries: dict[str, list[Outcome]]


def dating_section(card: Card, outcomes: Sequence[Outcome]) -> DatingSection:
    dated = sorted((o for o in outcomes if o.entry.is_dated), key=lambda o: middle(o.entry))
    tested = [o for o in dated if o.entry.split == TEST and o.year is not None]
    drawn = tested[:: math.ceil(len(tested) / MOST_POINTS)]
    points = [Point(o, middle(o.entry), _side(o) == 0) for o in drawn]
    shows_ranges = len(drawn) <= MOST_RANGES
    said = [(o.year_from, o.year_to) if shows_ranges else (o.year,) for o in drawn]
    sides, guess = Counter(map(_side, tested)), card.median_year or 0
    kinds = _grouped(tested, lambda o: KINDS.get(o.entry.date_kind, "Another kind"))
    return DatingSection(
        axis=Axis.over([p.truth for p in points] + [year or 0 for year in chain(*said)]),
        points=points,
        shows_ranges=shows_ranges,
        coverage=(sides[-1] / len(tested), sides[0] / len(tested), sides[1] / len(tested)),
        by_period=[_group(name, own, guess) for name, own in _periods(card, tested).items()],
        by_kind=[
            _group(name, kinds[name], guess) for name in sorted(kinds, key=lambda n: -len(kinds[n]))
        ],
        by_culture=_by_culture(dated, tested, guess),
        galleries=_galleries(tested),
    )


def _periods(card: Card, tested: Sequence[Outcome]) -> Mapping[str, list[Outcome]]:
    """By the named periods of the collection's one culture, or else by round stretches of years."""
    step = Axis.over([middle(o.entry) for o in tested]).ticks.step

    @cache
    def period(year: int) -> str:
        named = periods_between(year, year, card.culture) if card.culture else []
        return named[-1] if named else span(year // step * step, (year // step + 1) * step - 1)

    return _grouped(tested, lambda o: period(math.floor(middle(o.entry))))


def _by_culture(dated: Sequence[Outcome], tested: Sequence[Outcome], guess: float) -> list[Group]:
    """Knowing a statue's culture narrows its date, so each is held against its own median."""
    spelling = usual_spellings(o.entry.culture for o in dated)
    if not spelling:
        return []

    def culture(outcome: Outcome) -> str:
        return spelling.get(outcome.entry.culture, "None given")

    learned = _grouped([o for o in dated if o.entry.split != TEST], culture)
    largest = sorted(_grouped(tested, culture).items(), key=lambda pair: -len(pair[1]))
    return [
        _group(name, own, median([middle(o.entry) for o in learned.get(name, [])] or [guess]))
        for name, own in largest[:MOST_CULTURES]
    ]


def _galleries(tested: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    ranked = sorted(tested, key=lambda outcome: abs(_miss(outcome)))
    size = min(GALLERY, len(ranked) // 3)
    if not size:
        return {"Every test statue": ranked}
    centre = (len(ranked) - size) // 2
    return {
        "The smallest errors": ranked[:size],
        "Typical errors": ranked[centre : centre + size],
        "The largest errors": ranked[::-1][:size],
    }


def _grouped(
    outcomes: Sequence[Outcome], name: Callable[[Outcome], str]
) -> Mapping[str, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[name(outcome)].append(outcome)
    return groups


def _group(name: str, outcomes: Sequence[Outcome], guess: float) -> Group:
    return Group(
        name,
        len(outcomes),
        error=fmean(abs(_miss(o)) for o in outcomes),
        guess_error=fmean(abs(guess - middle(o.entry)) for o in outcomes),
        lean=fmean(map(_miss, outcomes)),
        coverage=fmean(_side(o) == 0 for o in outcomes),
    )


def _miss(outcome: Outcome) -> float:
    assert outcome.year is not None
    return outcome.year - middle(outcome.entry)


def _side(outcome: Outcome) -> int:
    """-1, 0 or 1, as the catalogue's date is before, within or after the model's range."""
    assert outcome.year_from is not None and outcome.year_to is not None
    truth = middle(outcome.entry)
    return (truth > outcome.year_to) - (truth < outcome.year_from)
