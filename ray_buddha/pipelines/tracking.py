"""Shows how training is going."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.text import Text

from ray_buddha.console import LOG_EVERY_SECONDS, console, say
from ray_buddha.pipelines.journal import Listener
from ray_buddha.pipelines.monitoring import meters
from ray_buddha.training.loop import Epoch


def describe(epoch: Epoch) -> str:
    losses = ", ".join(f"{name} {value:.3g}" for name, value in epoch.losses.items())
    score = "" if epoch.score is None else f"; held-out error {epoch.score:.3g}"
    return f"{epoch.stage}: epoch {epoch.number} of {epoch.of} ({losses}{score})"


@contextmanager
def tracking(*others: Listener) -> Iterator[Listener]:
    """A listener that tells the terminal, Prometheus and any others of each epoch."""
    logged, listeners = time.monotonic(), (meters().count_epoch, *others)
    with console.status("Starting to train") as status:

        def listen(epoch: Epoch) -> None:
            nonlocal logged
            for listener in listeners:
                listener(epoch)
            if epoch.number == epoch.of:
                console.print(f"✓ {describe(epoch)}", style="dim")
                status.update("Preparing the next stage")
                return
            status.update(Text(describe(epoch)))
            if not console.is_terminal and time.monotonic() - logged > LOG_EVERY_SECONDS:
                logged = time.monotonic()
                say(f"  {describe(epoch)}")

        yield listen
