"""The live table of a study. In a log it is a line for each trial that ends."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.live import Live
from rich.table import Table
from rich.text import Text

from ray_buddha.console import console, say
from ray_buddha.pipelines.tune.trials import DEFAULT, Trial, short, shown

LEADERS, RUNNING = 6, 8
_STYLES = {"running": "cyan", "pruned": "dim", "diverged": "yellow", "failed": "red"}


class Board:
    def __init__(self, keys: Sequence[str], earlier: Sequence[Trial], total: int) -> None:
        self.keys, self.total = keys, total
        self.trials = {trial.number: trial for trial in earlier}

    def ended(self) -> list[Trial]:
        return [trial for trial in list(self.trials.values()) if trial.state != "running"]

    def update(self, trial: Trial) -> None:
        self.trials[trial.number] = trial
        if trial.note:
            say(f"  Trial {trial.number} {trial.state} ({_settings(trial)}): {trial.note}")
        elif trial.state != "running" and not console.is_terminal:
            say(f"  Trial {trial.number} {trial.state} at {_score(trial)} ({_settings(trial)})")

    @contextmanager
    def live(self) -> Iterator[None]:
        if not console.is_terminal:
            yield
            return
        with Live(self, console=console, redirect_stdout=False, refresh_per_second=2):
            yield

    def __rich__(self) -> Table:
        caption = f"{len(self.ended())} of {self.total} trials have ended"
        table = Table(box=box.SIMPLE_HEAD, caption=caption, caption_justify="left")
        for header in ("trial", *map(short, self.keys), "error", "seconds"):
            table.add_column(header, justify="right")
        table.add_column("state")
        for trial in self._of_interest():
            name = "default" if trial.number == DEFAULT else str(trial.number)
            values = (shown(trial.point[key]) for key in self.keys)
            running = f"running, {max(trial.curve, default=0):.0f}%"
            state = running if trial.state == "running" else trial.state
            cells = (name, *values, _score(trial), f"{trial.seconds:.0f}", state)
            table.add_row(*map(Text, cells), style=_STYLES.get(trial.state))
        return table

    def _of_interest(self) -> list[Trial]:
        """The leaders, the default wherever it stands, and what is running."""
        trials = list(self.trials.values())
        ranked = sorted(self.ended(), key=lambda t: (t.state != "finished", t.score or 0))
        default = [trial for trial in ranked[LEADERS:] if trial.number == DEFAULT]
        return ranked[:LEADERS] + default + [t for t in trials if t.state == "running"][:RUNNING]


def _score(trial: Trial) -> str:
    return "" if trial.score is None else f"{trial.score:.4g}"


def _settings(trial: Trial) -> str:
    return ", ".join(f"{short(key)} {shown(value)}" for key, value in trial.point.items())
