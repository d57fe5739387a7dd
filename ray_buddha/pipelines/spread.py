"""Work on many photos: on Ray Data, or in this process where starting Ray would take longer."""

import math
import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from ray_buddha.console import progress
from ray_buddha.hardware import cores
from ray_buddha.pipelines import cluster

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
    photos = sum(map(len, chunks))
    if photos > FEW_PHOTOS * (LIGHT_WORK if light else 1) or (cluster.on_cluster() and not light):
        cluster.connect()
        results = _on_ray(make_worker, chunks, gpu)
    else:
        results = _in_threads(make_worker, chunks)
    with progress(title, photos) as advance:
        for result, chunk in zip(results, chunks, strict=True):
            advance(len(chunk))
            yield result


def _in_threads(
    make_worker: Callable[[int], Callable[[Chunk], Result]], chunks: Sequence[Chunk]
) -> Iterator[Result]:
    worker = make_worker(cores())
    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(cores()) as pool:
        # Few chunks wait at a time, so that Ctrl-C is quick.
        for chunk in chunks:
            running.append(pool.submit(worker, chunk))
            if len(running) > cores():
                yield running.popleft().result()
        yield from (future.result() for future in running)


class _Actor:
    def __init__(self, make_worker: Callable[[int], Callable[[Any], Any]]) -> None:
        self.worker = make_worker(1)

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        return {"result": pickle.dumps(self.worker(pickle.loads(row["chunk"])))}


def _on_ray(
    make_worker: Callable[[int], Callable[[Chunk], Result]], chunks: Sequence[Chunk], gpu: bool
) -> Iterator[Result]:
    import ray.data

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
    for batch in work.iter_batches(batch_size=None, prefetch_batches=0):
        yield from map(pickle.loads, batch["result"])
