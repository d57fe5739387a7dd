"""The rows that train no network of ours: the guesses, and the baselines on frozen features."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import torch

from ray_buddha.catalogue.entry import TEST, TRAIN, VALIDATION
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.evaluation.baselines.classical import gaussian_process, nearest_neighbour
from ray_buddha.evaluation.baselines.gcnboost import gcnboost
from ray_buddha.evaluation.baselines.problem import Baseline, Problem
from ray_buddha.evaluation.baselines.ssdkl import ssdkl
from ray_buddha.evaluation.outcomes import Outcome, middle
from ray_buddha.models.settings import Task
from ray_buddha.pipelines.compare.probes import vectors_of
from ray_buddha.pipelines.compare.results import Result
from ray_buddha.pipelines.planning import has_label
from ray_buddha.training.recipe import Recipe

BASELINES: dict[str, Baseline] = {
    "nearest": nearest_neighbour,
    "gaussian-process": gaussian_process,
    "gcnboost": gcnboost,
    "ssdkl": ssdkl,
}


def guess(dataset: Dataset, task: Task) -> Result:
    statues = dataset.statues(dataset.rows(TRAIN, VALIDATION))
    entries = [entry for entry in map(dataset.entry_of, statues) if has_label(entry, task)]
    if task == "dating":
        median = round(np.median([middle(entry) for entry in entries]))
        return _answers(dataset, date=lambda statue: median)
    return _answers(dataset, label=Counter(e.label for e in entries).most_common(1)[0][0])


def run_baseline(dataset: Dataset, method: str, recipe: Recipe, guide: Result | None) -> Result:
    """`recipe` is that of a dater on a frozen trunk. `guide` gives pseudo-labels."""
    rows, targets = dataset.rows(), recipe.targets
    problem = Problem(
        _features(recipe, rows),
        torch.as_tensor(np.where(targets.known, targets.value, np.nan)[rows]).float(),
        torch.as_tensor(targets.fold[rows] == 0),
        recipe.seed,
        _pseudo_years(dataset, guide) if guide else None,
    )
    year_of = dict(zip(rows, BASELINES[method](problem).tolist(), strict=True))
    return _answers(dataset, date=lambda statue: round(np.mean([year_of[row] for row in statue])))


def _features(recipe: Recipe, rows: list[int]) -> torch.Tensor:
    body = recipe.new_network(recipe.blueprint.settings).body
    if recipe.blueprint.shape.blocks == 1:
        return vectors_of(recipe, rows, body.blocks)
    # Many blocks are joined as they are for the heads, so that all rows see the same.
    recipe.fit_projection(body, torch.as_tensor(recipe.targets.value)[:, None])
    return vectors_of(recipe, rows, body)


def _pseudo_years(dataset: Dataset, guide: Result) -> torch.Tensor:
    """A dated training statue has no answer, so all its photos take its year."""
    answered = {row: outcome.year for outcome in guide.outcomes for row in outcome.rows}
    years = {
        row: answered[row] if row in answered else middle(dataset.entry_of(statue))
        for statue in dataset.statues(dataset.rows())
        for row in statue
    }
    return torch.tensor([years[row] for row in dataset.rows()], dtype=torch.float32)


def _answers(
    dataset: Dataset, date: Callable[[list[int]], int] | None = None, label: str | None = None
) -> Result:
    outcomes = []
    for statue in dataset.statues(dataset.rows(TEST)):
        year = date(statue) if date else None
        outcomes.append(Outcome(dataset.entry_of(statue), statue, year, year, year, label=label))
    return Result(outcomes=outcomes)
