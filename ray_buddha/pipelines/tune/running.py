"""One trial: the loop that `train` uses, in a Tune actor or on Ray Train's workers."""

import math
import time
import uuid
from collections import OrderedDict
from collections.abc import Hashable
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Thread
from typing import Any

import torch
from ray import tune

from ray_buddha import storage
from ray_buddha.config import Config
from ray_buddha.pipelines.fitting import errors_by_row, fit_on_workers, held_out_errors, recipe_for
from ray_buddha.pipelines.planning import Lesson
from ray_buddha.pipelines.tune.study import Study
from ray_buddha.pipelines.tune.trials import Trial
from ray_buddha.training.loop import Diverged, Epoch, Journal

# The names under which Tune passes a trial's record, its score and its progress about.
RECORD, SCORE, PERCENT = "record", "score", "percent"
# One trial leaves at most three things: a projection, a teacher and its saliency.
MEMO_ENTRIES = 6


class RecentMemo(OrderedDict[Hashable, Any]):
    """Forgets what was used longest ago, for a search may ask for a new teacher in every trial."""

    def __getitem__(self, key: Hashable) -> Any:
        self.move_to_end(key)
        return super().__getitem__(key)

    def __setitem__(self, key: Hashable, value: Any) -> None:
        super().__setitem__(key, value)
        if len(self) > MEMO_ENTRIES:
            del self[next(iter(self))]


def record_in(message: dict[str, Any]) -> Trial:
    return Trial.model_validate_json(message[RECORD])


class _Reporter(Journal):
    """Tells Tune how a trial is doing. Where Tune stops the trial, `report` does not return."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.started = trial, time.monotonic()

    def report(self, epoch: Epoch) -> None:
        # Only the last stage gives the model's score, and after its last epoch pruning is idle.
        if epoch.stage != self.trial.task or epoch.score is None or epoch.number == epoch.of:
            return
        if not math.isfinite(epoch.score):
            raise Diverged(f"{epoch.stage} diverged in epoch {epoch.number}.")
        percent = 100 * epoch.number / epoch.of
        best = min([epoch.score, *self.trial.curve.values()])
        self.send({PERCENT: percent}, curve=self.trial.curve | {percent: best})

    def send(self, message: dict[str, Any], **changes: Any) -> None:
        self.trial = self.trial.changed(**changes, seconds=time.monotonic() - self.started)
        score = math.inf if self.trial.score is None else self.trial.score
        tune.report(message | {RECORD: self.trial.model_dump_json(), SCORE: score})


class TrialRunner:
    """Tune unpickles it once an actor, so the memo lasts through all of that actor's trials."""

    def __init__(self, threads: int, folder: str) -> None:
        self.threads, self.folder, self.memo = threads, folder, RecentMemo()

    def __call__(self, message: dict[str, Any], study: Study) -> None:
        reporter = _Reporter(record_in(message))
        try:
            lesson, config = study.at(reporter.trial.point)
            train = self._here if config.run.workers == 1 else self._on_workers
            errors = train(lesson, config, reporter)
            if not all(map(math.isfinite, errors.values())):
                raise Diverged(f"{study.task} diverged in its last epoch.")
        except Diverged as error:
            reporter.send({}, state="diverged", note=str(error))
        except Exception as error:  # one point may exhaust a GPU's memory, and the others need not
            reporter.send({}, state="failed", note=f"{type(error).__name__}: {error}")
        else:
            reporter.send({}, state="finished", errors=errors)

    def _here(self, lesson: Lesson, config: Config, reporter: _Reporter) -> dict[int, float]:
        torch.set_num_threads(self.threads)
        return errors_by_row(recipe_for(lesson, config, reporter, self.memo).train())

    def _on_workers(self, lesson: Lesson, config: Config, reporter: _Reporter) -> dict[int, float]:
        """Tune stops a trial by ending the thread that reports, so Ray Train waits in another.
        Its workers then end with this actor, which owns them."""
        folder = storage.join(self.folder, uuid.uuid4().hex)
        epochs: SimpleQueue[Epoch | None] = SimpleQueue()
        outcome: Future[dict[int, float]] = Future()

        def fit() -> None:
            try:
                fit_on_workers([lesson], config, folder, epochs.put)
                errors = held_out_errors(folder, lesson.task)
                storage.remove(folder)
                outcome.set_result(errors)
            except Exception as error:
                outcome.set_exception(error)
            finally:
                epochs.put(None)

        Thread(target=fit, daemon=True).start()
        while epoch := epochs.get():
            reporter.report(epoch)
        return outcome.result()
