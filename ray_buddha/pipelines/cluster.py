"""Joining a cluster, or starting a local Ray that contacts nothing outside this machine."""

import atexit
import logging
import os
import secrets
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ray_buddha.console import progress
from ray_buddha.errors import UserError
from ray_buddha.hardware import cores, cuda_devices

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
    verbose = bool(os.environ.get("RAY_BUDDHA_VERBOSE"))
    level = logging.INFO if verbose else logging.ERROR
    if on_cluster():
        try:
            ray.init(logging_level=level, log_to_driver=verbose)
        except (ConnectionError, ray.exceptions.AuthenticationError) as error:
            address = os.environ["RAY_ADDRESS"]
            raise UserError(f"Cannot join the cluster at RAY_ADDRESS={address}: {error}") from None
    else:
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
        real_home = {"HOME": str(Path.home())}
        with progress("Starting Ray"), _environment(offline_environment()):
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


def silence_ray() -> None:
    """Call this after importing one of Ray's libraries, since each sets its own log level."""
    for name in RAY_LOGGERS:
        logging.getLogger(name).setLevel(logging.CRITICAL)
        for handler in logging.getLogger(name).handlers:
            handler.setLevel(logging.CRITICAL)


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

    return max(int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"])


def check_capacity(workers: int, *, gpus: bool) -> None:
    """Refuse a request that would wait for ever."""
    if gpus and not on_cluster() and workers > cuda_devices():
        raise UserError(
            f"{workers} workers need {workers} GPUs, and this machine has {cuda_devices()}."
        )
