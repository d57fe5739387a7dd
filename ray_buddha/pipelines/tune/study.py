"""One model's search, with all that its trials have in common made beforehand."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

from ray_buddha.config import Config
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.errors import UserError
from ray_buddha.models.settings import Task
from ray_buddha.pipelines.planning import Lesson, plan_lessons
from ray_buddha.pipelines.tune.dimensions import (
    Choice,
    Point,
    Space,
    combinations,
    contains,
    size,
)
from ray_buddha.pipelines.tune.relevance import check_something_remains, relevant
from ray_buddha.pipelines.tune.space import values_of

TASKS: tuple[Task, ...] = ("dating", "recognition")
# A lesson's rows and features depend on these. See `_plan_key`.
_PLANNED = (".trunk.", ".grid", ".general_set", ".local", ".choice", ".gamma")
# Each may take a pass of every photo through a trunk.
MOST_TRUNKS = 32


@dataclass(frozen=True)
class Study:
    task: Task
    space: Space
    # Settled, and for this model alone.
    config: Config
    lessons: dict[Hashable, Lesson]

    @property
    def default(self) -> Point:
        values = values_of(self.config)
        return {key: values[key] for key in self.space}

    @property
    def frozen(self) -> bool:
        return next(iter(self.lessons.values())).blueprint.settings.trunk.frozen

    def trials(self, wanted: int) -> int:
        """No point is tried twice, so a small space ends early."""
        return int(min(wanted, size(self.space) + (not contains(self.space, self.default))))

    def at(self, point: Point) -> tuple[Lesson, Config]:
        config = self.config.changed(point)
        lesson = self.lessons[_plan_key(config, self.task)]
        blueprint = replace(lesson.blueprint, settings=getattr(config, self.task))
        return replace(lesson, inputs=replace(lesson.inputs, blueprint=blueprint)), config


def plan_studies(dataset: Dataset, config: Config, space: Space) -> list[Study]:
    """A study for each model that the space can affect. `config` is settled."""
    spaces = {task: relevant(space, config, dataset, task=task) for task in TASKS}
    check_something_remains(space, list(spaces.values()))
    alone = {task: config.changed({"tasks": [task]}) for task in TASKS if spaces[task]}
    variants = {task: _variants(alone[task], task, spaces[task]) for task in alone}
    return [
        Study(
            task,
            spaces[task],
            alone[task],
            {key: plan_lessons(dataset, variant)[0] for key, variant in variants[task].items()},
        )
        for task in alone
    ]


def _variants(config: Config, task: Task, space: Space) -> dict[Hashable, Config]:
    """A config for each lesson that some trial may need."""
    planned = {key: d for key, d in space.items() if any(part in key for part in _PLANNED)}
    trunks = {key: d for key, d in planned.items() if ".trunk." in key or ".grid" in key}
    if size(trunks) > MOST_TRUNKS:
        raise UserError(
            f"{', '.join(trunks)} would need {size(trunks):,} trunks, and a search takes "
            f"{MOST_TRUNKS}. List a few values."
        )
    others = {key: Choice([d.values[0]]) for key, d in space.items()}
    variants = [config, *map(config.changed, combinations(others | planned))]
    if any(variant.trunk(task).train == "auto" for variant in variants):
        raise UserError(f"{task}.trunk.train cannot be searched over `auto`. Name what trains.")
    if len({variant.trunk(task).frozen for variant in variants}) > 1:
        raise UserError(
            f"{task}.trunk.train cannot mix `none` with a trunk that trains, and the first trial "
            f"has `{config.trunk(task).train}`. One is scored on folds and the other on validation "
            f"statues. Run a search for each, with --set {task}.trunk.train=…"
        )
    return {_plan_key(variant, task): variant for variant in variants}


def _plan_key(config: Config, task: Task) -> Hashable:
    """The settings that `plan_lessons` acts on. It only passes the others along."""
    if task == "dating":
        return config.dating.trunk, config.dating.gamma > 0
    settings = config.recognition
    return settings.trunk, settings.grid, settings.has_glsa and (settings.general_set,)
