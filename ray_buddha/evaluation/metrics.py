"""The figures of `metrics.json`. A statue counts once, however many photos it has."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel

from ray_buddha.catalogue.text import counted
from ray_buddha.evaluation.outcomes import Outcome, middle
from ray_buddha.evaluation.wording import share
from ray_buddha.inference.card import Card

Interval = tuple[float, float]
RESAMPLES = 1000
TAIL = 0.025
# A bootstrap of fewer statues says nothing about the next ones.
FEWEST_TO_CONVINCE = 8
# A large test shows even a harmless shortfall clearly, so only a larger one earns a caution.
LEAST_COVERAGE = 0.87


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


def interval(values: ArrayLike) -> Interval:
    """The 95% bootstrap interval of the mean."""
    values, generator = np.asarray(values, float), np.random.default_rng(0)
    means = [generator.choice(values, len(values)).mean() for _ in range(RESAMPLES)]
    low, high = np.quantile(means, [TAIL, 1 - TAIL])
    return _rounded(low), _rounded(high)


def share_interval(hits: ArrayLike, classes: ArrayLike | None = None) -> Interval:
    """The 95% Clopper–Pearson interval of a share, or of the mean of each class's share.

    A bootstrap would call ten hits of ten, or a class of one statue, a certainty. Classes weigh
    their statues unequally, so they count as Kish's effective sample.
    """
    from scipy.special import betaincinv

    hits = np.asarray(hits, float)
    names = np.zeros(len(hits)) if classes is None else np.asarray(classes)
    _, own, sizes = np.unique(names, return_inverse=True, return_counts=True)
    weights = 1 / sizes[own]
    count = weights.sum() ** 2 / np.square(weights).sum()
    right = count * np.average(hits, weights=weights)
    low = betaincinv(right, count - right + 1, TAIL) if hits.any() else 0
    high = 1 if hits.all() else betaincinv(right + 1, count - right, 1 - TAIL)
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
                f"on {counted(result.n, 'test statue')}."
            )
    if card.years and not card.years.calibrated:
        found.append("The date ranges are not calibrated: too few statues are dated.")
    elif metrics.dating and metrics.dating.intervals["coverage_90"][1] < LEAST_COVERAGE:
        held = share(metrics.dating.coverage_90)
        found.append(f"The 90% ranges are too narrow: they hold {held} of the test statues' dates.")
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
    # One statue has no spread to resample.
    intervals = {name: interval(values) for name, values in each.items() if len(values) > 1}
    gains = each["median_guess_mae"] - error
    return DatingMetrics.model_validate(
        {name: _rounded(values.mean()) if len(values) else None for name, values in each.items()}
        | {
            "n": len(outcomes),
            "n_exact": int(exact.sum()),
            "beats_guess": len(gains) >= FEWEST_TO_CONVINCE and interval(gains)[0] > 0,
            "intervals": intervals | {"coverage_90": share_interval(each["coverage_90"])},
        }
    )


def _recognition(outcomes: Sequence[Outcome], card: Card) -> RecognitionMetrics | None:
    if not outcomes:
        return None
    truth = np.array([o.entry.label for o in outcomes])
    right = (truth == np.array([o.label for o in outcomes])).astype(float)
    guessed = (truth == card.commonest_class).astype(float)
    by_class = {str(name): right[truth == name] for name in np.unique(truth)}
    # McNemar's exact test: only statues on which the model and the guess differ tell them apart.
    wins = right[right != guessed]
    return RecognitionMetrics(
        n=len(outcomes),
        top1=_rounded(right.mean()),
        balanced=_rounded(np.mean([hits.mean() for hits in by_class.values()])),
        per_class={name: _rounded(hits.mean()) for name, hits in by_class.items()},
        n_per_class={name: len(hits) for name, hits in by_class.items()},
        commonest_guess_top1=_rounded(guessed.mean()),
        beats_guess=len(wins) > 0 and share_interval(wins)[0] > 0.5,
        intervals={
            "top1": share_interval(right),
            "balanced": share_interval(right, truth),
            "commonest_guess_top1": share_interval(guessed),
        },
    )


def _rounded(value: float | np.floating) -> float:
    return round(float(value), 4)
