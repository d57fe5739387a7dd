"""Finds the keys that cannot affect a run, so that no trial is spent on them."""

from ray_buddha.catalogue.entry import TRAIN, VALIDATION
from ray_buddha.config import Config
from ray_buddha.console import say
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.errors import UserError
from ray_buddha.models.settings import DatingSettings, RecognitionSettings, Task
from ray_buddha.pipelines.planning import obstacle
from ray_buddha.pipelines.tune.dimensions import Space
from ray_buddha.pipelines.tune.space import probes

# Whether it holds, the keys or sections that it leaves idle, and the words for it.
Rule = tuple[bool, tuple[str, ...], str]

_GLSA = (
    "proximity",
    "salient_share",
    "glsa_width",
    "teacher_photos",
    "general_set",
    "glsa_schedule",
)


def relevant(space: Space, config: Config, dataset: Dataset, *, task: Task) -> Space:
    """The model's keys that matter somewhere in the space. `config` is settled."""
    own = {key: dimension for key, dimension in space.items() if key.startswith(f"{task}.")}
    if own and task not in config.tasks:
        reason = obstacle(dataset, task) or "`tasks` leaves that model out"
        say(f"Not searching {', '.join(own)}: {reason}.")
        return {}
    undated = any(not dataset.entries[row].is_dated for row in dataset.rows(TRAIN, VALIDATION))
    variants = [config.changed(point) for point in probes(own)]
    kept = {}
    for key, dimension in own.items():
        reasons = [_why_idle(key, variant, task, undated=undated) for variant in variants]
        if all(reasons):
            say(f"Not searching {key}: {reasons[0]}.")
        else:
            kept[key] = dimension
    return kept


def check_something_remains(space: Space, kept: list[Space]) -> None:
    if outside := [key for key in space if not key.startswith(("dating.", "recognition."))]:
        say(f"Not searching {', '.join(outside)}: it does not change what is learned.")
    if not any(kept):
        raise UserError("No key of the search space can affect this run. Name others in --space.")


def _why_idle(key: str, config: Config, task: Task, *, undated: bool) -> str | None:
    trunk = config.trunk(task)
    rules: list[Rule] = [
        (trunk.frozen, ("schedule.trunk_rate", "schedule.augment"), "the trunk is frozen"),
        (not trunk.frozen, ("trunk.mirror", "trunk.int8"), "the trunk trains"),
        (trunk.train == "all", ("ridge",), "the whole trunk trains"),
        (
            not config.faces,
            ("trunk.views", "trunk.mirror"),
            "without faces there is only the whole view",
        ),
        *(_dater(config.dating, undated) if task == "dating" else _recogniser(config.recognition)),
    ]
    for holds, names, reason in rules:
        if holds and f"{key}.".startswith(tuple(f"{task}.{name}." for name in names)):
            return reason
    return None


def _dater(settings: DatingSettings, undated: bool) -> list[Rule]:
    paper, smoothness = settings.form == "paper", ("gamma", "length_scale")
    return [
        (not undated, smoothness, "no training photo is undated"),
        (paper and settings.trunk.frozen, smoothness, "the paper's R needs a trunk that trains"),
        (settings.gamma == 0, ("length_scale",), "γ is 0"),
        (paper, ("label_blur", "hidden"), "the paper's form has no distribution"),
    ]


def _recogniser(settings: RecognitionSettings) -> list[Rule]:
    return [
        (not settings.has_glsa, _GLSA, "this recogniser has no GLSA"),
        (not settings.has_cells, ("choice", "cells", "grid"), "this recogniser chooses no cells"),
    ]
