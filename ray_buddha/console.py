"""Progress and messages. All go to standard error, so that standard output holds only results."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    SpinnerColumn,
    TextColumn,
    TimeElapsedColumn,
)

# Markup is off because messages quote users' text.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

LOG_EVERY_SECONDS = 20


def say(message: str) -> None:
    console.print(message)


def warn(message: str) -> None:
    console.print(message, style="yellow")


@contextmanager
def progress(title: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a bar, or a spinner without a total. Yields a function that advances it."""
    columns = [SpinnerColumn(), TextColumn("{task.description}", markup=False)]
    counted = [BarColumn(), MofNCompleteColumn()] if total else []
    started = logged = time.monotonic()
    bar = Progress(
        *columns,
        *counted,
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    task = bar.add_task(title, total=total)

    def advance(steps: int) -> None:
        nonlocal logged
        bar.advance(task, steps)
        if not console.is_terminal and time.monotonic() - logged > LOG_EVERY_SECONDS:
            logged = time.monotonic()
            say(f"  {title}: {bar.tasks[0].completed:,.0f} of {total:,}")

    with bar:
        yield advance
    console.print(f"✓ {title} ({time.monotonic() - started:.1f} s)", style="dim")
