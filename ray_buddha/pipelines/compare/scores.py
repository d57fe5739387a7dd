"""From a row's results to its figures, each with a 95% interval over statues."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ray_buddha.evaluation.metrics import interval, measure
from ray_buddha.evaluation.outcomes import Outcome, middle
from ray_buddha.inference.card import Card
from ray_buddha.pipelines.compare.results import Cells, Result, tested
from ray_buddha.pipelines.compare.rows import Row
from ray_buddha.pipelines.compare.tables import CLASS, Estimate, Line


def line(row: Row, results: list[Result], default: list[Result] | None) -> Line:
    """`default` holds the results, on the same statues, that this row's are paired with."""
    outcomes = tested(row, results)
    # The guesses are rows of their own, so the card need not hold them.
    metrics = measure(Card.model_construct(identity=row.name), outcomes)
    found = metrics.dating or metrics.recognition
    assert found
    names = ["mae", "mae_exact", "range_error"] if metrics.dating else ["top1", "balanced"]
    if metrics.dating and row.method == "network":
        names += ["coverage_90", "width_90"]
    figures = {"n": Estimate(found.n)} | {
        name: Estimate(value, *found.intervals.get(name, ()))
        for name in names
        if (value := getattr(found, name)) is not None
    }
    if default:
        beside = {outcome.rows[0]: _score(row, outcome) for outcome in tested(row, default)}
        gaps = [_score(row, outcome) - beside[outcome.rows[0]] for outcome in outcomes]
        figures["mae_gap" if metrics.dating else "top1_gap"] = _mean(gaps)
    if metrics.dating:
        figures["n_exact"] = Estimate(metrics.dating.n_exact)
    if metrics.recognition:
        figures |= {CLASS + name: Estimate(v) for name, v in metrics.recognition.per_class.items()}
    if cost := results[0].cost:
        figures |= {name: Estimate(value) for name, value in cost.model_dump().items()}
    return Line(row.name, row.title, figures)


def agreement(row: Row, photos: Sequence[Cells]) -> Line:
    """The share of chosen cells that the teacher marks, beside two choices that see no pixels."""
    marked = np.array([photo.marked for photo in photos])
    allowed = np.array([photo.on_photo for photo in photos])
    chosen = np.array([photo.chosen for photo in photos])
    marked_elsewhere = np.where(allowed, marked.sum(0) - marked, -1)
    usual = np.argsort(-marked_elsewhere, 1, kind="stable")[:, : chosen.shape[1]]
    figures = {
        "photos": Estimate(len(photos)),
        "glsa_cells": _mean(np.take_along_axis(marked, chosen, 1).mean(1)),
        "usual_cells": _mean(np.take_along_axis(marked, usual, 1).mean(1)),
        "random_cells": _mean(marked.sum(1) / allowed.sum(1)),
    }
    return Line(row.name, row.title, figures)


def _score(row: Row, outcome: Outcome) -> float:
    if row.task == "recognition":
        return float(outcome.label == outcome.entry.label)
    assert outcome.year is not None
    return abs(outcome.year - middle(outcome.entry))


def _mean(values: ArrayLike) -> Estimate:
    return Estimate(round(float(np.asarray(values).mean()), 4), *interval(values))
