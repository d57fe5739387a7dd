"""Work on many photos: on Ray Data, or in this process where starting Ray would take longer."""

import math
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from ray_buddha.console import progress, say
from ray_buddha.errors import UserError
from ray_buddha.hardware import cores
from ray_buddha.pipelines import cluster
from ray_buddha.pipelines.monitoring import meters

Item = TypeVar("Item")
Chunk = TypeVar("Chunk", bound=Sized)
Result = TypeVar("Result")

FEW_PHOTOS = 500
# Light work takes about a millisecond a photo, so that it needs this many times more to repay Ray.
LIGHT_WORK = 40
GPU_SHARE = 0.25


def chunked(items: Sequence[Item], most: int) -> list[Sequence[Item]]:
    """Chunks of at most `most` items, and smaller where some cores would otherwise get none."""
    size = min(most, max(1, math.ceil(len(items) / (2 * cores()))))
    return [items[start : start + size] for start in range(0, len(items), size)]


def spread(
    title: str,
    make_worker: Callable[[int], Callable[[Chunk], Result]],
    chunks: Sequence[Chunk],
    *,
    gpu: bool = False,
    light: bool = False,
) -> Iterator[Result]:
    """Each chunk's result, in order.

    `make_worker` is told how many threads it may use, and loads what the work needs once a
    process. Its worker may be called from that many threads at once.
    """
    if not chunks:
        return
    photos, done, run = sum(map(len, chunks)), 0, meters()
    if photos > FEW_PHOTOS * (LIGHT_WORK if light else 1) or (cluster.on_cluster() and not light):
        cluster.connect()
        cluster.check_capacity(1, gpus=gpu)
        results = _on_ray(title, make_worker, chunks, gpu)
    else:
        results = _in_threads(make_worker, chunks)
    # A title's first word says what is done. The rest would make a new series of every count.
    stage, started = title.split()[0].lower(), time.perf_counter()
    with progress(title, photos) as advance:
        for result, chunk in zip(results, chunks, strict=True):
            advance(len(chunk))
            done += len(chunk)
            speed = done / (time.perf_counter() - started)
            run.count_photos(stage, len(chunk), done=done / photos, per_second=speed)
            yield result


def _in_threads(
    make_worker: Callable[[int], Callable[[Chunk], Result]], chunks: Sequence[Chunk]
) -> Iterator[Result]:
    worker = make_worker(cores())
    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(cores()) as pool:
        # Few chunks wait at a time, so that Ctrl-C is quick.
        try:
            for chunk in chunks:
                running.append(pool.submit(worker, chunk))
                if len(running) > cores():
                    yield running.popleft().result()
            yield from (future.result() for future in running)
        except KeyboardInterrupt:
            say("Stopping, once the photos in hand are done.")
            pool.shutdown(cancel_futures=True)
            raise


class _Actor:
    def __init__(self, make_worker: Callable[[int], Callable[[Any], Any]]) -> None:
        self.worker = cache(lambda: make_worker(1))

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        try:
            result = self.worker()(pickle.loads(row["chunk"]))
        except (UserError, OSError) as error:
            # Raised here, it would reach the user inside one of Ray's tracebacks.
            result = error
        return {"result": pickle.dumps(result)}


def _on_ray(
    title: str,
    make_worker: Callable[[int], Callable[[Chunk], Result]],
    chunks: Sequence[Chunk],
    gpu: bool,
) -> Iterator[Result]:
    import ray.data
    from ray.data.exceptions import ExecutionTimeoutError

    from ray_buddha.pipelines.failures import explained

    cluster.silence_ray()
    actors = min(len(chunks), int(cluster.gpus() / GPU_SHARE) if gpu else cluster.cpus())
    # On a cluster the pool may outgrow the nodes that are up, which makes the autoscaler add more.
    pool = (
        ray.data.ActorPoolStrategy(min_size=1, initial_size=max(1, actors), max_size=len(chunks))
        if cluster.on_cluster()
        else ray.data.ActorPoolStrategy(size=actors)
    )
    rows = [{"chunk": pickle.dumps(chunk)} for chunk in chunks]
    work = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
        _Actor,
        fn_constructor_args=(make_worker,),
        compute=pool,
        num_cpus=1,
        num_gpus=GPU_SHARE if gpu else 0,
    )
    work.context.execution_options.preserve_order = True
    with explained(title, ExecutionTimeoutError):
        for batch in work.iter_batches(batch_size=None, prefetch_batches=0):
            for result in map(pickle.loads, batch["result"]):
                if isinstance(result, UserError | OSError):
                    raise result
                yield result
