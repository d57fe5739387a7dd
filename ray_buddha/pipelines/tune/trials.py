"""What is known of a trial, and which trial a study keeps."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from ray_buddha.models.settings import Task
from ray_buddha.pipelines.tune.dimensions import Point, Space

State = Literal["running", "finished", "pruned", "diverged", "failed"]

DEFAULT = 1
MEASURES = {"dating": "held-out error in years", "recognition": "held-out Brier score"}
_SCORED = {"dating": "an error of {:.4g} years", "recognition": "a Brier score of {:.4g}"}


class Trial(BaseModel, frozen=True):
    task: Task
    number: int
    point: Point
    state: State = "running"
    # The best score so far, by the percentage of the epochs that were done.
    curve: dict[float, float] = {}
    # Of a finished trial: each held-out row's error.
    errors: dict[int, float] = {}
    seconds: float = 0
    note: str = ""

    @property
    def score(self) -> float | None:
        """The mean error. Of a trial that has not finished, as far as it got."""
        if self.errors:
            return math.fsum(self.errors.values()) / len(self.errors)
        return min(self.curve.values()) if self.curve and not self.note else None

    def changed(self, **changes: Any) -> "Trial":
        return self.model_copy(update=changes)


@dataclass(frozen=True)
class Verdict:
    """`gain` is how far `best` beat the default, and is None where either is missing."""

    task: Task
    space: Space
    trials: list[Trial]
    best: Trial
    gain: float | None
    standard_error: float | None

    @property
    def default(self) -> Trial:
        return self.trials[0]

    @property
    def chosen(self) -> Trial:
        if self.gain is None or self.standard_error is None:
            return self.best
        return self.best if self.gain > self.standard_error else self.default

    def explanation(self) -> str:
        best, default = self.best, self.default
        measure = _SCORED[self.task].format(best.score)
        if best == default:
            return f"The default stands: no trial finished below it, at {measure}."
        if self.gain is None:
            return f"Trial {best.number} wins with {measure}. The default {default.state}."
        figures = (
            f"{measure} against the default's {default.score:.4g}, a gain of {self.gain:.3g} "
            f"with a standard error of {self.standard_error:.3g}"
        )
        if self.chosen == best:
            return f"Trial {best.number} wins with {figures}."
        return f"The default stands. Trial {best.number} came first with {figures}."


def judge(space: Space, trials: Sequence[Trial], statues: Sequence[str]) -> Verdict:
    """`statues` names each row's statue. At least one trial must have finished."""
    ordered = sorted(trials, key=lambda trial: trial.number)
    best = min((t for t in ordered if t.state == "finished"), key=lambda trial: trial.score or 0)
    default, gain, error = ordered[0], None, None
    if default.errors and best != default:
        rows = sorted(default.errors.keys() & best.errors.keys())
        gains = [default.errors[row] - best.errors[row] for row in rows]
        gain, error = float(np.mean(gains)), _standard_error(gains, [statues[r] for r in rows])
    return Verdict(default.task, space, ordered, best, gain, error)


def _standard_error(values: Sequence[float], statues: Sequence[str]) -> float:
    """Of the mean. Photos of one statue err together, so a statue counts as one observation."""
    statue = np.unique(statues, return_inverse=True)[1]
    totals = np.bincount(statue, np.subtract(values, np.mean(values)))
    if len(totals) < 2:
        return math.inf
    return float(totals.std(ddof=1) * math.sqrt(len(totals)) / len(values))


def shown(value: Any) -> str:
    """A setting's value in a table. No text comes out as a spreadsheet would read a formula."""
    if isinstance(value, str) and value[:1].isalnum():
        return value
    return f"{value:g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def short(key: str) -> str:
    """A key without its model's name."""
    return key.partition(".")[2]
