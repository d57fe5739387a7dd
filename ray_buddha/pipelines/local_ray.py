"""A Ray on this machine, which contacts nothing outside it and leaves nothing behind."""

import atexit
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ray_buddha.console import say
from ray_buddha.errors import is_verbose
from ray_buddha.hardware import cores, cuda_devices

# Train's workers reserve whole CPUs, and Ray Data waits for ever when none is left for it.
SPARE_CPUS = 2


def start(workers: int, **options: Any) -> None:
    """Start a Ray that ends when this process does. The options are `ray.init`'s."""
    import ray

    # Ray lets every user read and write its folder, which holds logs and spilled photos. So that
    # goes inside a private one, whose path must be short enough for Ray's sockets.
    os.makedirs(base := os.environ.get("RAY_TMPDIR") or "/tmp", exist_ok=True)
    folder = tempfile.mkdtemp(prefix="rb-", dir=base)
    atexit.register(_stop, folder)
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    real_home = {"HOME": str(Path.home())}
    with _environment(offline_environment(folder) | {"RAY_TMPDIR": folder}):
        ray.init(
            address="local",
            num_cpus=max(cores(), workers) + SPARE_CPUS,
            # Left to itself, Ray counts Apple silicon as a GPU, and Train then picks NCCL.
            num_gpus=cuda_devices(),
            dashboard_host="127.0.0.1",
            runtime_env={"env_vars": real_home},
            **options,
        )


def _stop(folder: str) -> None:
    import ray

    ray.shutdown(wait_for_processes=True)
    if is_verbose():
        say(f"Ray's logs are kept in {folder}/ray/session_latest/logs.")
    else:
        shutil.rmtree(folder, ignore_errors=True)


def offline_environment(home: str | Path) -> dict[str, str]:
    """What the processes of a local Ray must start with. `home` must last as long as they do.

    A Ray head probes the metadata addresses of three clouds unless its home folder holds a
    bootstrap file. No setting turns that off, so the head gets a home folder of its own.
    """
    Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
    return {
        "HOME": str(home),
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
