"""A search's page: its history, each key's importance and its slice plot, in one file."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import optuna
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from ray_buddha.pipelines.pages import GOLD, GREY, INK, data_uri, page
from ray_buddha.pipelines.train import MODEL_NAMES
from ray_buddha.pipelines.tune.dimensions import Span, contains, distributions, to_optuna
from ray_buddha.pipelines.tune.trials import MEASURES, Trial, Verdict, short, shown

# With fewer scored trials, importances are noise.
FEWEST_TO_RANK = 8


def render_page(verdicts: Sequence[Verdict], best: str) -> str:
    studies = [
        {
            "verdict": verdict,
            "name": MODEL_NAMES[verdict.task],
            "measure": MEASURES[verdict.task],
            "history": _history(verdict),
            "importance": importance(verdict),
            "slices": {key: _slice(verdict, key) for key in verdict.space},
        }
        for verdict in verdicts
    ]
    template = page("search.html", short=short, shown=shown)
    return template.render(studies=studies, best=best, fewest=FEWEST_TO_RANK)


def importance(verdict: Verdict) -> dict[str, float]:
    """Each key's share in what sets the best trials apart (PED-ANOVA), greatest first."""
    space = verdict.space
    scored = [t for t in verdict.trials if t.score is not None and contains(space, t.point)]
    if len(space) < 2 or len(scored) < FEWEST_TO_RANK:
        return {}
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study()
    study.add_trials(
        optuna.trial.create_trial(
            params=to_optuna(space, trial.point),
            distributions=distributions(space),
            value=trial.score,
        )
        for trial in scored
    )
    # The best tenth, which is Optuna's default, would be a single trial of a short search.
    evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=0.25)
    return optuna.importance.get_param_importances(study, evaluator=evaluator)


def _history(verdict: Verdict) -> str:
    axes = _scatter(verdict, lambda trial: trial.number, (9.6, 3.2))
    scores = [t.score if t.state == "finished" else math.nan for t in verdict.trials]
    lowest = np.fmin.accumulate(np.array(scores, float))
    numbers = [trial.number for trial in verdict.trials]
    axes.step(numbers, lowest, where="post", color=GOLD, linewidth=1, label="best so far")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="trial", ylabel=MEASURES[verdict.task])
    axes.legend(frameon=False, ncols=5, loc="lower left", bbox_to_anchor=(0, 1))
    return _picture(axes)


def _slice(verdict: Verdict, key: str) -> str:
    dimension, values = verdict.space[key], [trial.point[key] for trial in verdict.trials]
    if isinstance(dimension, Span):
        axes = _scatter(verdict, lambda trial: trial.point[key], (4.6, 3))
        # The default may lie outside the range, and be zero.
        if dimension.log and min(values) > 0:
            axes.set_xscale("log")
            # Over a decade or so, the labels of all ticks would run into one another.
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.xaxis.set_major_formatter("{x:g}")
            if max(values) < 100 * min(values):
                axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    else:
        choices = dimension.values + ([] if values[0] in dimension else values[:1])
        if all(isinstance(choice, int | float) for choice in choices):
            choices.sort()
        axes = _scatter(verdict, lambda trial: choices.index(trial.point[key]), (4.6, 3))
        axes.set_xticks(range(len(choices)), map(shown, choices), parse_math=False)
        axes.set_xlim(-0.5, len(choices) - 0.5)
    axes.set(xlabel=short(key), ylabel=MEASURES[verdict.task])
    return _picture(axes)


def _scatter(verdict: Verdict, place: Callable[[Trial], Any], size: tuple[float, float]) -> Axes:
    axes = Figure(figsize=size, layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.margins(y=0.1)
    by_state = {s: [t for t in verdict.trials if t.state == s] for s in ("pruned", "finished")}
    layers: list[tuple[str, list[Trial], dict[str, Any]]] = [
        ("pruned", by_state["pruned"], {"facecolors": "none", "edgecolors": GREY, "s": 22}),
        ("finished", by_state["finished"], {"color": GOLD, "s": 22}),
        ("default", [verdict.default], {"color": INK, "marker": "x", "s": 50}),
        ("chosen", [verdict.chosen], {"facecolors": "none", "edgecolors": INK, "s": 140}),
    ]
    for label, trials, style in layers:
        if scored := [trial for trial in trials if trial.score is not None]:
            axes.scatter(
                [*map(place, scored)], [t.score or 0 for t in scored], label=label, **style
            )
    return axes


def _picture(axes: Axes) -> str:
    figure = axes.figure
    assert isinstance(figure, Figure)
    return data_uri(figure, "svg")
