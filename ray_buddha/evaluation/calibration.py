"""Making chances honest, from answers for statues that the answering head never saw."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ray_buddha.inference.years import COVERAGE, Floats, YearScale, softmax

# With fewer, the range would hang on the one worst statue.
FEWEST_STATUES = 19
ENOUGH_STATUES = 200
MOST_STATUES = 4000
TEMPERATURES = np.geomspace(0.25, 4, 25)
BLURS = (0, 1, 2, 3, 4.5, 6.5, 9, 13, 18)
# The share of the collection's own statues that would be called unfamiliar if they were new.
UNFAMILIAR_SHARE = 0.03


def calibrate_years(scale: YearScale, logits: Floats, years: Floats) -> YearScale:
    """Fit the distribution's sharpness, then set the range by split conformal prediction."""
    if len(years) < FEWEST_STATUES:
        return scale
    every = math.ceil(len(years) / MOST_STATUES)
    passed = years[::every, None] <= scale.edges[1:]

    def ranked_probability_score(candidate: YearScale) -> float:
        return float(np.square(candidate.masses(logits[::every]).cumsum(-1) - passed).sum())

    pairs = product(TEMPERATURES[::2], BLURS)
    candidates = (replace(scale, temperature=float(t), blur=blur) for t, blur in pairs)
    scale = min(candidates, key=ranked_probability_score)
    before = np.array(list(map(scale.chance_before, scale.masses(logits), years)))
    tails = np.sort(np.minimum(before, 1 - before))
    allowed_misses = len(years) - math.ceil((len(years) + 1) * COVERAGE)
    return replace(scale, tail=max(0.0, float(tails[allowed_misses])), calibrated=True)


def narrowest(spans: Floats) -> NDArray[np.bool_]:
    """The labels to calibrate on. The middle of a vague one is itself far from the true year, and
    would widen every range. So where labels are plenty, only the narrower half count."""
    enough = np.sort(spans)[:ENOUGH_STATUES].max(initial=0)
    return spans <= max(enough, np.median(spans) if len(spans) else 0)


def class_temperature(logits: Floats, labels: NDArray[np.int64]) -> float:
    """The temperature of least log loss.

    Each label is given the doubt of the rule of succession: twenty right answers of twenty are no
    proof of certainty.
    """
    count, classes = logits.shape
    doubt = 1 / (count + 2)
    targets = np.eye(classes)[labels] * (1 - doubt) + doubt / classes

    def log_loss(temperature: float) -> float:
        return float(-(targets * np.log(softmax(logits / temperature) + 1e-12)).sum())

    return float(min(TEMPERATURES, key=log_loss))


def familiar_from(looks: Floats, groups: NDArray[np.int64]) -> float:
    """How like its nearest stranger all but a few of the collection's statues are.

    Statues of one group, such as a temple, are no strangers: they share a photographer.
    """
    nearest = np.concatenate(
        [
            np.where(groups[part, None] != groups, looks[part] @ looks.T, -1).max(1)
            for part in np.array_split(np.arange(len(looks)), math.ceil(len(looks) / 512))
        ]
    )
    return float(np.quantile(nearest, UNFAMILIAR_SHARE))
