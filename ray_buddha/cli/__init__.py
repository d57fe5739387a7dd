"""The command line. Each command imports its work when it runs, so that `--help` is instant."""

import errno
import signal
import sys

from ray_buddha.cli.app import app
from ray_buddha.errors import UserError, is_verbose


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
        advice = " Free some room, and run this again." if error.errno == errno.ENOSPC else ""
        sys.exit(f"Error: {error}.{advice}")
