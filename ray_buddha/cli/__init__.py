"""The command line. Each command imports its work when it runs, so that `--help` is instant."""

import errno
import signal
import sys

from ray_buddha.cli.app import app
from ray_buddha.errors import UserError, is_verbose

FULL_DISK = (
    "No space is left for the results, or for the cache, which RAY_BUDDHA_CACHE moves. "
    "Free some room, and run this again"
)


def main() -> None:
    # Leaving through Python's own exit lets a local Ray end its processes.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="ray-buddha")
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        if is_verbose():
            raise
        sys.exit(f"Error: {FULL_DISK if error.errno == errno.ENOSPC else error}.")
