"""The values that a search may give one setting, and the points that several settings span."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from random import Random
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

Point = dict[str, Any]


@dataclass(frozen=True)
class Choice:
    values: list[Any]

    def __contains__(self, value: Any) -> bool:
        return value in self.values

    def distribution(self) -> BaseDistribution:
        # Optuna takes only plain values, and a choice may be a list of views.
        return CategoricalDistribution(range(len(self.values)))

    def to_optuna(self, value: Any) -> Any:
        return self.values.index(value)

    def from_optuna(self, place: Any) -> Any:
        return self.values[place]


@dataclass(frozen=True)
class Span:
    """Both ends are included. Whole numbers have a `step`."""

    low: float
    high: float
    log: bool = False
    step: int | None = None

    @property
    def values(self) -> Sequence[float]:
        """Every whole number, or else the two ends."""
        if self.step:
            return range(int(self.low), int(self.high) + 1, self.step)
        return self.low, self.high

    def __contains__(self, value: Any) -> bool:
        return value in self.values if self.step else bool(self.low <= value <= self.high)

    def distribution(self) -> BaseDistribution:
        if self.step:
            return IntDistribution(int(self.low), int(self.values[-1]), self.log, self.step)
        return FloatDistribution(self.low, self.high, self.log)

    def to_optuna(self, value: Any) -> Any:
        return value

    def from_optuna(self, value: Any) -> Any:
        # Three digits read well in best.yaml, and no score can tell the fourth.
        return value if self.step else min(max(float(f"{value:.3g}"), self.low), self.high)


Dimension = Choice | Span
Space = Mapping[str, Dimension]


def size(space: Space) -> float:
    """How many points there are, which is infinite with a range of real numbers."""
    endless = any(isinstance(d, Span) and not d.step for d in space.values())
    return math.inf if endless else math.prod(len(d.values) for d in space.values())


def contains(space: Space, point: Point) -> bool:
    return all(point[key] in dimension for key, dimension in space.items())


def combinations(space: Space) -> Iterator[Point]:
    for values in product(*(dimension.values for dimension in space.values())):
        yield dict(zip(space, values, strict=True))


def draw(space: Space, random: Random) -> Point:
    """One of the combinations."""
    return {key: random.choice(dimension.values) for key, dimension in space.items()}


def distributions(space: Space) -> dict[str, BaseDistribution]:
    return {key: dimension.distribution() for key, dimension in space.items()}


def to_optuna(space: Space, point: Point) -> Point:
    return {key: dimension.to_optuna(point[key]) for key, dimension in space.items()}


def from_optuna(space: Space, parameters: Point) -> Point:
    return {key: dimension.from_optuna(parameters[key]) for key, dimension in space.items()}
