"""Runs the lessons: on Ray Train with DDP, or in this process where one local worker is enough."""

import json
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import torch

from ray_buddha import storage
from ray_buddha.config import Config
from ray_buddha.errors import UserError
from ray_buddha.inference.torch_graph import dump_weights
from ray_buddha.pipelines import cluster
from ray_buddha.pipelines.journal import Listener, StoredJournal
from ray_buddha.pipelines.planning import Lesson
from ray_buddha.pipelines.supply import LessonSupply, must_stream, ray_dataset, read_ahead
from ray_buddha.training.dating import DatingRecipe
from ray_buddha.training.distributed import rank
from ray_buddha.training.loop import Diverged, Journal
from ray_buddha.training.recipe import Memo, Recipe, Trained
from ray_buddha.training.recognition import RecognitionRecipe

POLL_SECONDS = 0.5
REFUSALS = {"refusal.txt": UserError, "diverged.txt": Diverged}


def recipe_for(
    lesson: Lesson,
    config: Config,
    journal: Journal,
    memo: Memo | None = None,
    split: Any = None,
) -> Recipe:
    """What trains one model in this process: a worker of Ray Train, a trial or the user's own."""
    device = (
        torch.device("cuda", torch.cuda.current_device())
        if config.run.gpus
        else torch.device("cpu")
    )
    supply = LessonSupply(lesson, config.run.hold_mb, split)
    kind = DatingRecipe if lesson.task == "dating" else RecognitionRecipe
    memo = {} if memo is None else memo
    return kind(lesson.blueprint, lesson.targets, supply, journal, device, config.seed, memo)


def fit_lessons(
    lessons: Sequence[Lesson], config: Config, folder: str, listener: Listener
) -> dict[str, bytes]:
    """Each model's weights. A run goes on from the checkpoints that it finds in `folder`."""
    run = config.run
    # A lone CPU worker decodes for itself. A GPU would wait for that, so Ray Data feeds it.
    needs_feeding = run.gpus and any(must_stream(lesson, run.hold_mb) for lesson in lessons)
    if (run.workers or 1) > 1 or needs_feeding or cluster.on_cluster():
        fit_on_workers(lessons, config, folder, listener)
    else:
        _teach_all(lessons, config, StoredJournal(folder, listener), {})
    return {
        x.task: storage.read_bytes(storage.join(folder, f"{x.task}.safetensors")) for x in lessons
    }


def fit_on_workers(
    lessons: Sequence[Lesson], config: Config, folder: str, listener: Listener
) -> None:
    """Train on Ray Train, which leaves each model's weights and held-out errors in `folder`."""
    journal = StoredJournal(folder)
    for name in REFUSALS:
        storage.remove(storage.join(folder, name))
    with _following(journal, listener):
        _on_ray_train(lessons, config, folder)
    for name, kind in REFUSALS.items():
        if refusal := journal.read(name):
            raise kind(refusal.decode())


def errors_by_row(trained: Trained) -> dict[int, float]:
    return dict(zip(trained.rows.tolist(), trained.errors.tolist(), strict=True))


def held_out_errors(folder: str, task: str) -> dict[int, float]:
    stored = json.loads(storage.read_bytes(storage.join(folder, f"{task}.errors.json")))
    return {int(row): error for row, error in stored.items()}


def _teach_all(
    lessons: Sequence[Lesson], config: Config, journal: StoredJournal, splits: dict[str, Any]
) -> None:
    for lesson in lessons:
        trained = recipe_for(lesson, config, journal, split=splits.get(lesson.task)).train()
        if rank() == 0:
            journal.write(f"{lesson.task}.safetensors", dump_weights(trained.network))
            journal.write(f"{lesson.task}.errors.json", json.dumps(errors_by_row(trained)).encode())


def _worker(work: dict[str, Any]) -> None:
    import ray.train

    torch.set_num_threads(work["threads"])
    journal = StoredJournal(work["folder"])
    splits = {lesson.task: ray.train.get_dataset_shard(lesson.task) for lesson in work["lessons"]}
    try:
        _teach_all(work["lessons"], work["config"], journal, splits)
    except UserError as error:
        # Ray Train would take this for a lost worker, and try again.
        name = "diverged.txt" if isinstance(error, Diverged) else "refusal.txt"
        journal.write(name, str(error).encode())


def _on_ray_train(lessons: Sequence[Lesson], config: Config, folder: str) -> None:
    workers, gpus = config.run.workers or 1, bool(config.run.gpus)
    cluster.connect(workers)
    from ray.train import FailureConfig, RunConfig, TrainingFailedError

    from ray_buddha.pipelines.failures import explained
    from ray_buddha.pipelines.trainer import InterruptibleTrainer

    cluster.silence_ray()
    scaling, threads = cluster.place_workers(workers, gpus=gpus)
    filesystem, path = storage.filesystem(folder)
    # One group of workers runs every stage, since each start of Ray Train costs many seconds.
    trainer = InterruptibleTrainer(
        _worker,
        train_loop_config={
            "lessons": lessons,
            "config": config,
            "folder": folder,
            "threads": threads,
        },
        datasets={lesson.task: ray_dataset(lesson) for lesson in lessons},
        dataset_config=read_ahead(workers),
        scaling_config=scaling,
        # The journal resumes a run. Under a name that it has seen, Ray Train would try to as well.
        run_config=RunConfig(
            name=f"ray-{uuid.uuid4().hex[:8]}",
            storage_path=path,
            storage_filesystem=filesystem,
            failure_config=FailureConfig(max_failures=config.run.restarts),
        ),
    )
    with explained("Training", TrainingFailedError):
        trainer.fit()


@contextmanager
def _following(journal: StoredJournal, listener: Listener) -> Iterator[None]:
    """Pass on the epochs that workers add to the journal."""
    heard = len(journal.history())
    finished = threading.Event()

    def catch_up() -> None:
        nonlocal heard
        # Storage may be away for a moment, and the next look makes up for it.
        with suppress(OSError):
            for epoch in journal.history()[heard:]:
                listener(epoch)
                heard += 1

    def follow() -> None:
        while not finished.wait(POLL_SECONDS):
            catch_up()

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    try:
        yield
    finally:
        finished.set()
        follower.join()
    catch_up()
