"""The figures of `metrics.json`. A statue counts once, however many photos it has."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel

from ray_buddha.evaluation.outcomes import Outcome, middle
from ray_buddha.inference.card import Card

Interval = tuple[float, float]
RESAMPLES = 1000
# A bootstrap of fewer statues says nothing about the next ones.
FEWEST_TO_CONVINCE = 8


class DatingMetrics(BaseModel):
    n: int
    mae: float
    coverage_90: float
    width_90: float
    median_guess_mae: float
    range_error: float
    mae_exact: float | None
    n_exact: int
    beats_guess: bool
    intervals: dict[str, Interval]


class RecognitionMetrics(BaseModel):
    n: int
    top1: float
    balanced: float
    per_class: dict[str, float]
    n_per_class: dict[str, int]
    commonest_guess_top1: float
    beats_guess: bool
    intervals: dict[str, Interval]


class Metrics(BaseModel):
    """A model that was not trained, or that has no test statue, is null."""

    model: str
    dating: DatingMetrics | None
    recognition: RecognitionMetrics | None


def interval(values: ArrayLike, classes: ArrayLike | None = None) -> Interval:
    """The 95% bootstrap interval of the mean, or of the mean of each class's mean."""
    values, generator = np.asarray(values, float), np.random.default_rng(0)
    names = np.zeros(len(values)) if classes is None else np.asarray(classes)
    means = [
        [generator.choice(group, len(group)).mean() for _ in range(RESAMPLES)]
        for group in (values[names == name] for name in np.unique(names))
    ]
    low, high = np.quantile(np.mean(means, 0), [0.025, 0.975])
    return _rounded(low), _rounded(high)


def measure(card: Card, outcomes: Sequence[Outcome]) -> Metrics:
    return Metrics(
        model=card.identity,
        dating=_dating([o for o in outcomes if o.entry.is_dated and o.year is not None], card),
        recognition=_recognition([o for o in outcomes if o.entry.label and o.label], card),
    )


def cautions(card: Card, metrics: Metrics) -> list[str]:
    """What a reader must be told before any figure."""
    found = []
    models = [
        ("dater", "dating", metrics.dating, "the median year"),
        ("recogniser", "recognition", metrics.recognition, "the commonest class"),
    ]
    for name, task, result, guess in models:
        if task in card.networks and result is None:
            found.append(f"The {name} is untested: no test statue has a label for it.")
        elif result and not result.beats_guess:
            found.append(
                f"The {name} is not clearly better than guessing {guess}, "
                f"on the {result.n:,} test statue{'s' * (result.n > 1)} that it has."
            )
    if card.years and not card.years.calibrated:
        found.append("The date ranges are not calibrated: too few statues are dated.")
    return found


def _dating(outcomes: Sequence[Outcome], card: Card) -> DatingMetrics | None:
    if not outcomes:
        return None
    truth = np.array([middle(o.entry) for o in outcomes])
    year, first, last, earliest, latest = np.array(
        [(o.year, o.year_from, o.year_to, o.entry.year_from, o.entry.year_to) for o in outcomes]
    ).T
    error, exact = abs(year - truth), earliest == latest
    each = {
        "mae": error,
        "coverage_90": (first <= truth) & (truth <= last),
        "width_90": last - first,
        "median_guess_mae": abs(truth - (card.median_year or 0)),
        "range_error": abs(year - year.clip(earliest, latest)),
        "mae_exact": error[exact],
    }
    return DatingMetrics.model_validate(
        {name: _rounded(values.mean()) if len(values) else None for name, values in each.items()}
        | {
            "n": len(outcomes),
            "n_exact": int(exact.sum()),
            "beats_guess": _clearly_positive(each["median_guess_mae"] - error),
            "intervals": {name: interval(values) for name, values in each.items() if len(values)},
        }
    )


def _recognition(outcomes: Sequence[Outcome], card: Card) -> RecognitionMetrics | None:
    if not outcomes:
        return None
    truth = np.array([o.entry.label for o in outcomes])
    right = (truth == np.array([o.label for o in outcomes])).astype(float)
    guessed = (truth == card.commonest_class).astype(float)
    by_class = {str(name): right[truth == name] for name in np.unique(truth)}
    return RecognitionMetrics(
        n=len(outcomes),
        top1=_rounded(right.mean()),
        balanced=_rounded(np.mean([hits.mean() for hits in by_class.values()])),
        per_class={name: _rounded(hits.mean()) for name, hits in by_class.items()},
        n_per_class={name: len(hits) for name, hits in by_class.items()},
        commonest_guess_top1=_rounded(guessed.mean()),
        beats_guess=_clearly_positive(right - guessed),
        intervals={
            "top1": interval(right),
            "balanced": interval(right, truth),
            "commonest_guess_top1": interval(guessed),
        },
    )


def _clearly_positive(gains: Sequence[float] | np.ndarray) -> bool:
    return len(gains) >= FEWEST_TO_CONVINCE and interval(gains)[0] > 0


def _rounded(value: float | np.floating) -> float:
    return round(float(value), 4)
