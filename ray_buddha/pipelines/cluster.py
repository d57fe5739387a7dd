"""Joining a cluster, or starting a local Ray that contacts nothing outside this machine."""

import atexit
import logging
import os
import secrets
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ray_buddha.catalogue.text import counted
from ray_buddha.console import console, progress, say
from ray_buddha.errors import UserError, is_verbose
from ray_buddha.hardware import cores, cuda_devices

if TYPE_CHECKING:
    from ray.train import ScalingConfig

# Train's workers reserve whole CPUs, and Ray Data waits for ever when none is left for it.
SPARE_CPUS = 2
RAY_LOGGERS = ("ray", "ray.data", "ray.train", "ray.tune", "ray.serve")


def on_cluster() -> bool:
    """Whether RAY_ADDRESS names a cluster. Ray sets it for every submitted job."""
    return os.environ.get("RAY_ADDRESS", "local") != "local"


def connect(workers: int = 1) -> None:
    """Make Ray ready, once a process. A local Ray ends when the process does."""
    import ray

    if ray.is_initialized():
        return
    verbose = is_verbose()
    level = logging.INFO if verbose else logging.ERROR
    hushed = nullcontext if verbose else _native_output_dropped
    if on_cluster():
        try:
            with hushed():
                ray.init(logging_level=level, log_to_driver=verbose)
        except (ConnectionError, ray.exceptions.AuthenticationError) as error:
            address = os.environ["RAY_ADDRESS"]
            raise UserError(f"Cannot join the cluster at RAY_ADDRESS={address}: {error}") from None
    else:
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
        real_home = {"HOME": str(Path.home())}
        with hushed(), progress("Starting Ray"), _environment(offline_environment()):
            ray.init(
                address="local",
                num_cpus=max(cores(), workers) + SPARE_CPUS,
                # Left to itself, Ray counts Apple silicon as a GPU, and Train then picks NCCL.
                num_gpus=cuda_devices(),
                # Without the dashboard, a trial that Tune stops never frees its resources.
                include_dashboard=True,
                dashboard_host="127.0.0.1",
                runtime_env={"env_vars": real_home},
                logging_level=level,
                log_to_driver=verbose,
            )
    if not verbose:
        silence_ray()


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


def offline_environment() -> dict[str, str]:
    """What the processes of a local Ray must start with.

    A Ray head probes the metadata addresses of three clouds unless its home folder holds a
    bootstrap file. No setting turns that off, so the head gets a home folder of its own.
    """
    home = tempfile.TemporaryDirectory(prefix="ray-buddha-home-")
    Path(home.name, "ray_bootstrap_config.yaml").write_text("{}\n")
    # The head reads the file some time after it starts, so the folder lasts until exit.
    atexit.register(home.cleanup)
    return {
        "HOME": home.name,
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    }


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def gpus() -> int:
    """The CUDA devices of the cluster, or of this machine. Starts no local Ray."""
    if not on_cluster():
        return cuda_devices()
    import ray

    connect()
    return int(ray.cluster_resources().get("GPU", 0))


def cpus() -> int:
    """The real cores of the cluster, or of this machine."""
    if not on_cluster():
        return cores()
    import ray

    connect()
    return max(1, int(ray.cluster_resources().get("CPU", 0)))


def largest_node() -> int:
    """The cores of the largest node."""
    if not on_cluster():
        return cores()
    import ray

    connect()
    return max(int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"])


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
    import ray

    from ray_buddha.pipelines import autoscaler

    def present() -> int:
        return int(ray.cluster_resources().get(resource, 0))

    connect()
    if present() >= workers:
        return
    if not autoscales():
        raise UserError(f"This run needs {needed}, and the cluster has {present()}. {advice}")
    say(f"Asking the autoscaler for {needed}. The cluster has {present()}.")
    if not autoscaler.grow(resource, workers, lambda: present() >= workers):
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
    sizes = {n["NodeID"]: int(n["Resources"].get("CPU", 0)) for n in ray.nodes() if n["Alive"]}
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
