"""A distribution over years, and the answer that is read from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
COVERAGE = 0.9


def softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(-1, keepdims=True), dtype=np.float64)
    chances: Floats = weights / weights.sum(-1, keepdims=True)
    return chances


@dataclass(frozen=True)
class YearScale:
    """The dater's bins, and how its logits become honest chances."""

    first: float
    last: float
    count: int
    temperature: float = 1.0
    # In bins. A head that gives one number gets all of its spread from this.
    blur: float = 0.0
    # The chance that the range leaves out at each end, as conformal calibration set it.
    tail: float = (1 - COVERAGE) / 2
    calibrated: bool = False

    @property
    def step(self) -> float:
        return (self.last - self.first) / (self.count - 1)

    @cached_property
    def edges(self) -> Floats:
        return self.first + self.step * (np.arange(self.count + 1) - 0.5)

    def masses(self, logits: Floats) -> Floats:
        masses = softmax(logits / self.temperature)
        if not self.blur:
            return masses
        places = np.arange(self.count)
        return masses @ softmax(-0.5 * ((places - places[:, None]) / self.blur) ** 2)

    def chance_before(self, masses: Floats, year: float) -> float:
        return float(np.interp(year, self.edges, _cumulative(masses)))

    def read(self, masses: Floats) -> tuple[int, int, int]:
        """The median year, and the two ends of the range."""
        first, median, last = np.interp(
            [self.tail, 0.5, 1 - self.tail], _cumulative(masses), self.edges
        )
        return round(median), int(np.floor(first)), int(np.ceil(last))


def _cumulative(masses: Floats) -> Floats:
    return np.concatenate([[0], masses.cumsum()])
