"""Runs a study's trials on Ray Tune."""

import io
import math
import uuid
from contextlib import redirect_stdout, suppress

from ray import tune

from ray_buddha import storage
from ray_buddha.catalogue.text import counted
from ray_buddha.console import say
from ray_buddha.dataset.shards import digest
from ray_buddha.errors import UserError
from ray_buddha.pipelines import cluster
from ray_buddha.pipelines.experiments import recording
from ray_buddha.pipelines.train import MODEL_NAMES
from ray_buddha.pipelines.tune.board import Board
from ray_buddha.pipelines.tune.ledger import Ledger
from ray_buddha.pipelines.tune.recorder import Recorder
from ray_buddha.pipelines.tune.running import TrialRunner
from ray_buddha.pipelines.tune.slots import plan_slots
from ray_buddha.pipelines.tune.steering import Proposer, Pruner
from ray_buddha.pipelines.tune.study import Study
from ray_buddha.pipelines.tune.trials import DEFAULT, MEASURES, Trial, short
from ray_buddha.pipelines.workspace import work_folder

# A median of fewer trials is too rough to stop another by.
SPARED = 4


def run_study(study: Study, ledger: Ledger, wanted: int, *, spared: int = SPARED) -> list[Trial]:
    """All trials, with those of earlier runs. The default is among them, and one has finished."""
    earlier, total = ledger.trials(study.task), study.trials(wanted)
    # A kill may have cut the default short while later trials ended.
    missing = max(total - len(earlier), all(trial.number != DEFAULT for trial in earlier))
    board = Board(list(study.space), earlier, len(earlier) + missing)
    name, keys = MODEL_NAMES[study.task], ", ".join(map(short, study.space))
    length = counted(board.total, "trial")
    say(f"Searching the {name}'s {keys} in {length}, by {MEASURES[study.task]}.")
    if earlier:
        say(f"Resuming: {len(earlier)} of them have ended already.")
    if missing:
        with recording(study.config, ledger.folder, digest(ledger.folder, study.task)) as record:
            _run_trials(study, Recorder(ledger, board, record), missing, spared)

    trials = sorted(board.ended(), key=lambda trial: trial.number)
    if trials and trials[0].number == DEFAULT and trials[0].state == "failed":
        raise UserError(f"The {name} fails with the default settings. {trials[0].note}")
    if len(trials) < board.total:
        # Tune catches Ctrl-C, frees its actors and returns as if it were done.
        say("Stopped. The same command resumes the search.")
        raise KeyboardInterrupt
    if not any(trial.state == "finished" for trial in trials):
        raise UserError(f"No trial of the {name} finished. The default's note: {trials[0].note}")
    return trials


def _run_trials(study: Study, recorder: Recorder, count: int, spared: int) -> None:
    run, earlier = study.config.run, recorder.board.ended()
    cluster.connect(run.workers or 1)
    cluster.silence_ray()
    slots = plan_slots(
        study, count, cpus=cluster.cpus(), node_cpus=cluster.largest_node(), gpus=cluster.gpus()
    )
    scratch = work_folder(study.config, "searches", uuid.uuid4().hex)
    filesystem, path = storage.filesystem(scratch)
    runner = TrialRunner(math.ceil(slots.cpu), scratch)
    tuner = tune.Tuner(
        tune.with_resources(
            tune.with_parameters(runner, study=study), {"cpu": slots.cpu, "gpu": slots.gpu}
        ),
        tune_config=tune.TuneConfig(
            search_alg=Proposer(study, earlier),
            scheduler=Pruner(earlier, spared),
            num_samples=count,
            max_concurrent_trials=slots.count,
            reuse_actors=run.workers == 1,
            trial_dirname_creator=lambda trial: trial.trial_id,
        ),
        run_config=tune.RunConfig(
            name=f"{study.task}-{storage.name(scratch)[:8]}",
            storage_path=path,
            storage_filesystem=filesystem,
            failure_config=tune.FailureConfig(max_failures=run.restarts),
            callbacks=[recorder],
            verbose=0,
        ),
    )
    try:
        # Even at its quietest, Tune prints a banner where our results belong.
        with recorder.board.live(), cluster.interruptible(), redirect_stdout(io.StringIO()):
            tuner.fit()
    except tune.TuneError as error:
        # Tune wraps what the recorder raises, such as a full disk, in the text of a traceback.
        if isinstance(error.__context__, OSError):
            raise error.__context__ from None
        raise
    finally:
        # The workers of a pruned trial may still be writing there.
        with suppress(OSError):
            storage.remove(scratch)
