"""Which models a dataset's labels allow, and what each will learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ray_buddha.catalogue.entry import TEST, TRAIN, VALIDATION, Entry
from ray_buddha.catalogue.settings import CatalogueSettings
from ray_buddha.catalogue.splits import assign_folds
from ray_buddha.config import Config
from ray_buddha.dataset.dataset import Dataset, Part
from ray_buddha.errors import UserError
from ray_buddha.evaluation.outcomes import middle, years_spanned
from ray_buddha.images.duplicates import HashIndex
from ray_buddha.inference.card import SEEN_BY_ALL
from ray_buddha.models.settings import Blueprint, Task
from ray_buddha.pipelines import cluster
from ray_buddha.pipelines.fidelity import int8_strays
from ray_buddha.pipelines.inputs import Inputs
from ray_buddha.pipelines.prepare import load_dataset
from ray_buddha.pipelines.trunks import store_trunk
from ray_buddha.training.targets import Targets

FEWEST_STATUES = 5
# Below this many labelled photos, or without a GPU, heads on a frozen trunk are the better buy.
FINE_TUNE_FROM = 5000
# Steadier features cost half as much time again, and repay it where dates are this scarce.
MIRROR_BELOW = 500


@dataclass(frozen=True)
class Lesson:
    """All that a worker needs to train one model."""

    task: Task
    inputs: Inputs
    targets: Targets
    classes: list[str]
    # Every row of the dataset, and the photos that GLSA may learn from.
    parts: list[Part]
    teacher_parts: list[Part]

    @property
    def blueprint(self) -> Blueprint:
        return self.inputs.blueprint

    def parts_of(self, rows: Sequence[int]) -> list[Part]:
        wanted = set(rows)
        return [kept for part in self.parts if (kept := part.only(wanted))]


def has_label(entry: Entry, task: Task) -> bool:
    return entry.is_dated if task == "dating" else entry.label is not None


def obstacle(dataset: Dataset, task: Task) -> str | None:
    """Why the labels do not allow a model, if they do not."""
    entries = [dataset.entries[row] for row in dataset.rows(TRAIN, VALIDATION)]
    labelled = [entry for entry in entries if has_label(entry, task)]
    noun = "date" if task == "dating" else "label"
    statues = len({entry.object for entry in labelled})
    if statues < FEWEST_STATUES:
        return f"{statues} training statues have a {noun}, and it takes {FEWEST_STATUES}"
    if len({middle(e) if task == "dating" else e.label for e in labelled}) < 2:
        return f"all training statues have the same {noun}"
    return None


def settle(config: Config, dataset: Dataset) -> Config:
    """Replace each `auto`, and each choice that this dataset or cluster rules out."""
    obstacles = {task: obstacle(dataset, task) for task in config.tasks}
    tasks = [task for task, reason in obstacles.items() if not reason]
    if not tasks:
        reasons = "; ".join(f"for {task}, {reason}" for task, reason in obstacles.items())
        raise UserError(f"There is nothing to train: {reasons}. `ray-buddha check` shows each row.")
    gpus = cluster.uses_gpus(config.run.gpus)
    faces = config.faces and dataset.detector is not None
    changes: dict[str, object] = {
        "tasks": tasks,
        "faces": faces,
        "run.gpus": gpus,
        "run.workers": config.run.workers or (max(cluster.gpus(), 1) if gpus else 1),
    }
    dated = sum(dataset.entries[row].is_dated for row in dataset.rows(TRAIN, VALIDATION))
    few_dates = "dating" in tasks and dated < MIRROR_BELOW
    for task in tasks:
        trunk = config.trunk(task)
        if not faces:
            changes[f"{task}.trunk.views"] = ["whole"]
        if trunk.mirror is None:
            changes[f"{task}.trunk.mirror"] = (
                few_dates and faces and trunk.train in ("auto", "none")
            )
        if trunk.train == "auto":
            labelled = sum(has_label(dataset.entries[row], task) for row in dataset.rows(TRAIN))
            tuned = "top" if gpus and labelled >= FINE_TUNE_FROM else "none"
            changes[f"{task}.trunk.train"] = "all" if trunk.weights == "none" else tuned
    config = config.changed(changes)
    quantised = [task for task in tasks if config.trunk(task).quantised]
    floats = [t for t in quantised if gpus or int8_strays(config.trunk(t), config, dataset)]
    return config.changed({f"{task}.trunk.int8": False for task in floats})


def plan_lessons(dataset: Dataset, config: Config) -> list[Lesson]:
    """A lesson for each model of a settled config. Frozen features are ready afterwards."""
    workers, gpus = config.run.workers or 1, bool(config.run.gpus)
    lessons = [_lesson(dataset, config, task) for task in config.tasks]
    # Refusals come before the encoding, which may take hours.
    if any(len(lesson.targets.rows) < 2 * workers for lesson in lessons):
        raise UserError(f"There are too few training photos for {workers} workers.")
    cluster.check_capacity(workers, gpus=gpus)
    for lesson in lessons:
        for parts in (lesson.parts, lesson.teacher_parts):
            lesson.inputs.encode(parts, gpu=gpus)
    return lessons


def _lesson(dataset: Dataset, config: Config, task: Task) -> Lesson:
    settings = config.dating if task == "dating" else config.recognition
    trunk = store_trunk(settings.trunk, config)
    learning = dataset.rows(TRAIN, VALIDATION)
    labelled = [row for row in learning if has_label(dataset.entries[row], task)]
    classes = sorted(
        {str(dataset.entries[row].label) for row in labelled} if task != "dating" else []
    )
    fold = np.full(len(dataset.entries), SEEN_BY_ALL)
    fold[labelled] = _folds([dataset.entries[r] for r in labelled], config, settings.trunk.frozen)
    folds = int(fold.max()) + 1

    known = np.zeros(len(fold), bool)
    known[labelled] = True
    value = np.zeros(len(fold), np.float32 if task == "dating" else np.int64)
    span = np.zeros(len(fold), np.float32)
    for row in labelled:
        entry = dataset.entries[row]
        if task == "dating":
            value[row], span[row] = middle(entry), years_spanned(entry)
        else:
            value[row] = classes.index(str(entry.label))

    uses_unlabelled = task == "dating" and config.dating.gamma > 0
    # A lone head never learns from fold 0, so those photos need not pass through its trunk.
    rows = [r for r in (learning if uses_unlabelled else labelled) if folds > 1 or fold[r] != 0]
    blueprint = Blueprint(settings, trunk.shape, config.recognition.grid, folds, len(classes))
    return Lesson(
        task,
        Inputs(blueprint, trunk),
        Targets(rows, fold, known, value, span),
        classes,
        dataset.parts(dataset.rows()),
        _teacher_parts(dataset, config) if task == "recognition" else [],
    )


def _folds(entries: list[Entry], config: Config, frozen: bool) -> list[int]:
    dealt = np.unique(assign_folds(entries, config.folds, config.seed), return_inverse=True)[1]
    if frozen:
        return [int(fold) for fold in dealt]
    held_out = np.array([entry.split == VALIDATION for entry in entries])
    if held_out.all() or not held_out.any():
        held_out = dealt == 0
    return [0 if held else SEEN_BY_ALL for held in held_out]


def _teacher_parts(dataset: Dataset, config: Config) -> list[Part]:
    settings = config.recognition
    if not settings.has_glsa:
        return []
    if not settings.general_set:
        return dataset.parts(dataset.rows(TRAIN))
    plain = config.model_copy(update={"catalogue": CatalogueSettings()})
    general = load_dataset(settings.general_set, plain)
    tested = HashIndex([dataset.photo(row).phash for row in dataset.rows(TEST)])
    return general.parts(r for r in general.rows() if tested.find(general.photo(r).phash) is None)
