"""The files that a search leaves for people: best.yaml, trials.csv and the page."""

import csv
import io
from collections.abc import Sequence

import yaml

from ray_buddha import storage
from ray_buddha.config import Config
from ray_buddha.pipelines.tune.dimensions import Point
from ray_buddha.pipelines.tune.ledger import BEST, PAGE, TABLE, Ledger
from ray_buddha.pipelines.tune.page import render_page
from ray_buddha.pipelines.tune.space import values_of
from ray_buddha.pipelines.tune.trials import Verdict, shown


def best_settings(config: Config, settled: Config, verdicts: Sequence[Verdict]) -> Point:
    """All that differs from the default preset, so that `train --config` needs no other option."""
    # What suits heads on a frozen trunk need not suit the trunk that `auto` trains on a GPU.
    trunks = {f"{v.task}.trunk.train": settled.trunk(v.task).train for v in verdicts}
    usual = values_of(Config())
    settings = {
        key: value
        for key, value in values_of(config.changed(trunks)).items()
        if value != usual.get(key) and not key.startswith("run.")
    }
    for verdict in verdicts:
        settings |= verdict.chosen.point
    return settings


def write_results(ledger: Ledger, settings: Point, verdicts: Sequence[Verdict]) -> None:
    best = yaml.safe_dump(settings, allow_unicode=True)
    documents = {BEST: best, TABLE: _table(verdicts), PAGE: render_page(verdicts, best)}
    for name, text in documents.items():
        storage.write_bytes(ledger.path(name), text.encode())


def _table(verdicts: Sequence[Verdict]) -> str:
    keys = [key for verdict in verdicts for key in verdict.space]
    table = csv.writer(text := io.StringIO())
    table.writerow(["task", "trial", "state", "chosen", "error", "seconds", *keys, "note"])
    for verdict in verdicts:
        for trial in verdict.trials:
            chosen = shown(trial == verdict.chosen)
            figures = "" if trial.score is None else shown(trial.score), f"{trial.seconds:.1f}"
            values = (shown(trial.point[key]) if key in trial.point else "" for key in keys)
            table.writerow(
                [trial.task, trial.number, trial.state, chosen, *figures, *values, trial.note]
            )
    return text.getvalue()
