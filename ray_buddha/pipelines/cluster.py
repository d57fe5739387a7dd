"""Making Ray ready, on a cluster or on this machine, and what it has to work with."""

import logging
import os
import re
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

from ray_buddha.catalogue.text import counted
from ray_buddha.console import console, progress, say
from ray_buddha.errors import UserError, is_verbose
from ray_buddha.hardware import cores, cuda_devices
from ray_buddha.pipelines import local_ray
from ray_buddha.pipelines import on_cluster as on_cluster

if TYPE_CHECKING:
    from ray.train import ScalingConfig

RAY_LOGGERS = ("ray", "ray.data", "ray.train", "ray.tune", "ray.serve")
CONNECT_SECONDS = 10


def connect(workers: int = 1, *, dashboard: bool = True) -> bool:
    """Make Ray ready, once a process. Returns whether this call started a local one.

    Without a dashboard, a trial that Tune stops never frees its resources.
    """
    import ray

    if ray.is_initialized():
        return False
    verbose = is_verbose()
    logs = {"logging_level": logging.INFO if verbose else logging.ERROR, "log_to_driver": verbose}
    with nullcontext() if verbose else _native_output_dropped():
        if on_cluster():
            _join(os.environ["RAY_ADDRESS"], logs)
        else:
            with progress("Starting Ray"):
                local_ray.start(workers, include_dashboard=dashboard, **logs)
    if not verbose:
        silence_ray()
    return not on_cluster()


def _join(address: str, options: dict[str, Any]) -> None:
    import ray

    head = re.fullmatch(r"\[?([\w.:-]+)]?:(\d{1,5})", address)
    if not head and address != "auto":
        raise UserError(
            f"RAY_ADDRESS={address} is not a head's HOST:PORT, such as head:6379. From outside the "
            "cluster, run this command through `ray job submit`. To run it here, unset RAY_ADDRESS."
        )
    try:
        with progress("Joining the cluster"):
            if head:
                # Ray itself would try for minutes.
                socket.create_connection((head[1], int(head[2])), CONNECT_SECONDS).close()
            ray.init(**options)
    except OSError as error:
        raise UserError(f"Cannot join the cluster at RAY_ADDRESS={address}: {error}") from None


@contextmanager
def _native_output_dropped() -> Iterator[None]:
    """Told to log nothing, Ray's core logs that it was told. The console goes on as before."""
    with open(os.dup(2), "w", encoding=console.encoding, errors="backslashreplace") as real:
        if console.file is sys.__stderr__:
            console.file = real
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(real.fileno(), 2)
            # None stands for whatever sys.stderr is.
            console.file = None  # type: ignore[assignment]


def silence_ray() -> None:
    """Call this after importing one of Ray's libraries, since each sets its own log level."""
    for name in RAY_LOGGERS:
        logging.getLogger(name).setLevel(logging.CRITICAL)
        for handler in logging.getLogger(name).handlers:
            handler.setLevel(logging.CRITICAL)


@contextmanager
def interruptible() -> Iterator[None]:
    """Ray Tune leaves its handler in place, where it would swallow the next Ctrl-C."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, handler)


def nodes() -> dict[str, int]:
    """The CPUs of each of Ray's living nodes, by its id."""
    import ray

    connect()
    return {n["NodeID"]: int(n["Resources"].get("CPU", 0)) for n in ray.nodes() if n["Alive"]}


def _total(resource: str) -> int:
    import ray

    connect()
    return int(ray.cluster_resources().get(resource, 0))


def gpus() -> int:
    """The CUDA devices of the cluster, or of this machine. Starts no local Ray."""
    return _total("GPU") if on_cluster() else cuda_devices()


def uses_gpus(setting: bool | None) -> bool:
    """What `run.gpus` comes to. Left out, it is whether there are any."""
    return gpus() > 0 if setting is None else setting


def cpus() -> int:
    """The real cores of the cluster, or of this machine."""
    return max(1, _total("CPU")) if on_cluster() else cores()


def largest_node() -> int:
    """The cores that are sure to be free on the largest node, and at least one.

    Work that asked for all of them would wait for ever behind a server or another job.
    """
    if not on_cluster():
        return cores()
    import ray

    sizes = nodes().values()
    held = sum(sizes) - int(ray.available_resources().get("CPU", 0))
    return max(1, max(sizes) - held)


def autoscales() -> bool:
    """Whether more nodes may come than there are now."""
    if not on_cluster():
        return False
    from ray_buddha.pipelines import autoscaler

    connect()
    return autoscaler.is_present()


def check_capacity(workers: int, *, gpus: bool) -> None:
    """Make sure of a GPU, or else a CPU, for each worker, and refuse what would wait for ever."""
    resource = "GPU" if gpus else "CPU"
    needed = counted(workers, resource)
    fewer = "Use fewer --workers" if workers > 1 else "Add a node that has one"
    advice = f"{fewer}, or --set run.gpus=false." if gpus else f"{fewer}."
    if not on_cluster():
        if gpus and workers > cuda_devices():
            has = cuda_devices()
            advice = advice if has else "Leave run.gpus out."
            raise UserError(f"This run needs {needed}, and this machine has {has}. {advice}")
        return
    from ray_buddha.pipelines import autoscaler

    if (present := _total(resource)) >= workers:
        return
    if not autoscales():
        raise UserError(f"This run needs {needed}, and the cluster has {present}. {advice}")
    say(f"Asking the autoscaler for {needed}. The cluster has {present}.")
    if not autoscaler.grow(resource, workers, lambda: _total(resource) >= workers):
        raise UserError(f"This run needs {needed}, which is past the autoscaler's limit. {advice}")


def place_workers(workers: int, *, gpus: bool) -> tuple["ScalingConfig", int]:
    """Where Ray Train's workers go, and how many threads each gets.

    Ray Data reads their photos, and would wait for ever if they reserved the last CPU.
    """
    import ray
    from ray.train import ScalingConfig

    if gpus:
        return ScalingConfig(num_workers=workers, use_gpu=True), 1
    # On a cluster, half of the cores are left for decoding.
    usable = cpus() // 2 if on_cluster() else cores()
    sizes = nodes()
    working = sorted(filter(None, sizes.values()))
    threads = max(1, min([usable // workers, *working]))
    # The workers must still fit, and leave a CPU, after the largest node is lost.
    free = ray.available_resources().get("CPU", 0) - (working[-1] if len(working) > 1 else 0)
    scaling = partial(ScalingConfig, num_workers=workers, placement_strategy="SPREAD")
    if free > workers * threads:
        return scaling(resources_per_worker={"CPU": threads}), threads
    # So they reserve a token of memory instead, on any node that is meant for work.
    idle = ",".join(node for node, size in sizes.items() if not size)
    selector = {"ray.io/node-id": f"!in({idle})"} if idle else None
    token = {"memory": 2.0**20}
    # Type checkers see Train V1's class, which has no selector.
    return scaling(resources_per_worker=token, label_selector=selector), threads  # type: ignore[call-arg]
