"""The stages of the flow, on Ray: Data prepares and predicts, Train fits, Tune searches."""

import os

from ray_buddha.errors import is_verbose


def on_cluster() -> bool:
    """Whether RAY_ADDRESS names a cluster. Ray sets it for every submitted job."""
    return os.environ.get("RAY_ADDRESS", "") not in ("", "local")


# Ray reads these when it is imported, so they come before any module of this package.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
os.environ.setdefault("RAY_DATA_DISABLE_PROGRESS_BARS", "1")
if not is_verbose():
    # Ray's core writes even its advice to standard error, as errors.
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
if not on_cluster():
    # Despite its name this holds on Linux too. Without it, Ray learns the machine's address by
    # connecting a socket to a public DNS server, and listens on that address.
    os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
