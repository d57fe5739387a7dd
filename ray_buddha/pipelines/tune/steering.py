"""What to try next, from Optuna, and what to give up on, from ASHA. Both recall earlier runs."""

import math
from collections.abc import Sequence
from itertools import count
from random import Random
from typing import Any, NamedTuple

import optuna
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search.optuna import OptunaSearch

from ray_buddha.pipelines.tune.dimensions import (
    Point,
    contains,
    distributions,
    draw,
    from_optuna,
    size,
    to_optuna,
)
from ray_buddha.pipelines.tune.running import PERCENT, RECORD, SCORE, record_in
from ray_buddha.pipelines.tune.study import Study
from ray_buddha.pipelines.tune.trials import DEFAULT, Trial

RANDOM_TRIALS = 10


class Proposer(OptunaSearch):
    """The default comes first, even from outside the space, and no point comes twice."""

    def __init__(self, study: Study, earlier: Sequence[Trial]) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        # With its first seed, a resumed search would draw its first points again.
        self.random = Random(f"{study.config.seed}/{len(earlier)}")
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=RANDOM_TRIALS, seed=self.random.getrandbits(32)
        )
        super().__init__(distributions(study.space), SCORE, "min", sampler=sampler)
        self.task, self.space, self.default = study.task, study.space, study.default
        self.tried = {trial.number: trial.point for trial in earlier}
        self.hopeless = False
        for trial in earlier:
            self._learn(trial)

    def suggest(self, trial_id: str) -> Any:
        if self.hopeless:
            return self.FINISHED
        number = next(number for number in count(DEFAULT) if number not in self.tried)
        self.tried[number] = self.default if number == DEFAULT else self._new_point(trial_id)
        trial = Trial(task=self.task, number=number, point=self.tried[number])
        return {RECORD: trial.model_dump_json()}

    def on_trial_result(self, trial_id: str, result: dict[str, Any]) -> None:
        """Optuna does not prune here, so it needs only the last score."""

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        if result and not error:
            trial = record_in(result)
            self.hopeless |= trial.number == DEFAULT and trial.state == "failed"
            self._learn(trial)

    def _new_point(self, trial_id: str) -> Point:
        point = from_optuna(self.space, super().suggest(trial_id) or {})
        # Optuna will hear of the point that really ran, as it does of the default and earlier runs.
        super().on_trial_complete(trial_id, error=True)
        while point in self.tried.values() and size(self.space) < math.inf:
            point = draw(self.space, self.random)
        return point

    def _learn(self, trial: Trial) -> None:
        if contains(self.space, trial.point):
            score = math.inf if trial.score is None else trial.score
            self.add_evaluated_point(to_optuna(self.space, trial.point), score)


class _Earlier(NamedTuple):
    trial_id: str


class Pruner(ASHAScheduler):
    """After a quarter of its epochs and again after half, a trial behind the median is stopped.

    The first `spared` trials, which begin with the default, always finish.
    """

    def __init__(self, earlier: Sequence[Trial], spared: int) -> None:
        # Rungs lie below `max_t`, and trials report percentages below 100.
        super().__init__(
            PERCENT, SCORE, "min", 99, grace_period=25, reduction_factor=2, stop_last_trials=False
        )
        self.spared = spared
        controller: Any = None
        for trial in earlier:
            stand_in: Any = _Earlier(f"earlier-{trial.number}")
            self.on_trial_add(controller, stand_in)
            for percent, score in trial.curve.items():
                super().on_trial_result(controller, stand_in, {PERCENT: percent, SCORE: score})

    def on_trial_result(self, tune_controller: Any, trial: Any, result: dict[str, Any]) -> str:
        decision = super().on_trial_result(tune_controller, trial, result)
        return self.CONTINUE if record_in(result).number <= self.spared else decision
