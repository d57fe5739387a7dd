"""Passes what Tune hears of each trial on to the ledger, the live table and the run's records."""

from typing import Any

from ray import tune

from ray_buddha.pipelines.experiments import Record
from ray_buddha.pipelines.monitoring import meters
from ray_buddha.pipelines.tune.board import Board
from ray_buddha.pipelines.tune.ledger import Ledger
from ray_buddha.pipelines.tune.running import RECORD, record_in
from ray_buddha.pipelines.tune.trials import Trial


class Recorder(tune.Callback):
    def __init__(self, ledger: Ledger, board: Board, record: Record) -> None:
        self.ledger, self.board, self.record = ledger, board, record
        for place, trial in enumerate(board.ended(), 1):
            record.add_trial(trial, place)

    def __getstate__(self) -> dict[str, Any]:
        """Tune saves its callbacks for `Tuner.restore`, and MLflow's client cannot be pickled."""
        return {}

    def on_trial_start(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        self.board.update(record_in(trial.config))

    def on_trial_result(
        self, iteration: int, trials: Any, trial: Any, result: dict[str, Any], **info: Any
    ) -> None:
        record = record_in(result)
        (self.board.update if record.state == "running" else self._end)(record)

    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        record = record_in(trial.last_result)
        if record.state == "running":
            self._end(record.changed(state="pruned"))

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        record = record_in(trial.last_result if RECORD in trial.last_result else trial.config)
        if record.state == "running":
            self._end(record.changed(state="failed", note="Its process died, perhaps of memory."))

    def _end(self, trial: Trial) -> None:
        self.ledger.add(trial)
        self.board.update(trial)
        ended = self.board.ended()
        self.record.add_trial(trial, len(ended))
        scores = (t.score for t in ended if t.state == "finished" and t.score is not None)
        done, best = len(ended) / self.board.total, min(scores, default=None)
        meters().count_trial(trial.task, trial.state, done=done, best=best)
