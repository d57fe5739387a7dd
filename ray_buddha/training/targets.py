"""The labels that one model learns, and which of its heads may see each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

EXACT_SIGMA = 2.5


@dataclass(frozen=True)
class Targets:
    """Each array has a value for every row of the dataset. A test row's label is never here.

    Head m learns from every row in `rows` whose fold is not m. With a frozen trunk there is a head
    for each fold, so every label gets an answer from a head that never saw it. A trunk that trains
    has one head: validation rows are fold 0, and the others fold -1.
    """

    rows: list[int]
    fold: NDArray[np.int64]
    known: NDArray[np.bool_]
    # A class's number, or the middle year.
    value: NDArray[Any]
    # Dates only: the years between a label's two ends.
    span: NDArray[np.float32]

    @property
    def labelled(self) -> list[int]:
        return [row for row in self.rows if self.known[row]]

    @property
    def scored(self) -> list[int]:
        """The labelled rows that some head has not seen."""
        return [int(row) for row in np.flatnonzero(self.known & (self.fold >= 0))]

    @property
    def sigma(self) -> NDArray[np.float32]:
        """A range holds 95% of its Gaussian, and an exact year stands for ten."""
        return np.maximum(self.span / 4, EXACT_SIGMA)

    @property
    def year_scale(self) -> tuple[float, float]:
        """The mean and standard deviation that standardise the years."""
        years = self.value[self.labelled]
        return float(years.mean()), max(float(years.std()), 10.0)

    def year_bins(self, count: int) -> NDArray[np.float64]:
        """The years that the dater can answer: those of its labels, and a margin."""
        years, margin = self.value[self.labelled], 0.75 * self.year_scale[1]
        return np.linspace(years.min() - margin, years.max() + margin, count, dtype=np.float64)


def sample(rows: list[int], most: int) -> list[int]:
    """At most this many rows, in a mixed order that is the same in every process."""
    return [rows[place] for place in np.random.default_rng(0).permutation(len(rows))[:most]]
