"""Every row on every split, then the tables and the page."""

from collections.abc import Sequence
from itertools import count

from ray_buddha import storage
from ray_buddha.catalogue.entry import TEST
from ray_buddha.console import progress, say, warn
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.errors import UserError
from ray_buddha.models.settings import Task
from ray_buddha.pipelines.compare.bench import Bench
from ray_buddha.pipelines.compare.folder import SAVED, save
from ray_buddha.pipelines.compare.notes import AGREEMENT, table_notes
from ray_buddha.pipelines.compare.page import render_page
from ray_buddha.pipelines.compare.results import Result, Results
from ray_buddha.pipelines.compare.rows import DEFAULT, Row
from ray_buddha.pipelines.compare.scores import agreement, line
from ray_buddha.pipelines.compare.setups import Setups
from ray_buddha.pipelines.compare.splits import by_photo, deal, has_related_photos
from ray_buddha.pipelines.compare.tables import Table
from ray_buddha.pipelines.planning import has_label, obstacle
from ray_buddha.training.loop import Diverged


def run_comparison(
    dataset: Dataset, setups: Setups, rows: Sequence[Row], folds: int | None, to: str
) -> dict[str, Table]:
    splits = {False: deal(dataset, setups.ours, folds)}
    if any(row.by_photo for row in rows) and has_related_photos(dataset):
        splits[True] = deal(by_photo(dataset, setups.ours), setups.ours, folds)
    rows = _possible(rows, splits, setups)
    results, failures = _run_all(rows, splits, setups, storage.join(to, SAVED))

    first, tables = Bench(splits[False][0], setups, to, probed=False), []
    for task in dict.fromkeys(row.task for row in rows):
        notes = table_notes(task, [row for row in rows if row.task == task], first, folds)
        notes += [failure for row, failure in failures if row.task == task]
        tables.append(_table(task, [pair for pair in results if pair[0].task == task], notes))
    if lines := [agreement(row, found[0].cells) for row, found in results if found[0].cells]:
        tables.append(Table("glsa", "GLSA's agreement with its teacher", lines, [AGREEMENT]))
    with progress("Drawing the figures"):
        save(to, tables, render_page(dataset, results, tables))
    return {table.name: table for table in tables}


def _possible(rows: Sequence[Row], splits: dict[bool, list[Dataset]], setups: Setups) -> list[Row]:
    def why_not(task: Task, loose: bool) -> str | None:
        if loose not in splits:
            return "for by-photo, no photos share a statue or a group"
        return (reason := _obstacle(task, splits[loose], setups)) and f"for {task}, {reason}"

    kinds = dict.fromkeys((row.task, row.by_photo) for row in rows)
    reasons = {kind: why_not(*kind) for kind in kinds}
    possible = [row for row in rows if not reasons[row.task, row.by_photo]]
    text = "; ".join(dict.fromkeys(filter(None, reasons.values())))
    if not possible:
        raise UserError(f"There is nothing to compare: {text}. `ray-buddha check` shows each row.")
    if text:
        say(f"Some rows are left out: {text}.")
    return possible


def _obstacle(task: Task, splits: list[Dataset], setups: Setups) -> str | None:
    if task not in setups.ours.tasks:
        return "the setting `tasks` does not name it"
    if reason := next(filter(None, (obstacle(split, task) for split in splits)), None):
        return reason
    if not any(has_label(s.entries[row], task) for s in splits for row in s.rows(TEST)):
        return "the test has no labelled statue, and --folds would test them all"
    return None


def _run_all(
    rows: Sequence[Row], splits: dict[bool, list[Dataset]], setups: Setups, folder: str
) -> tuple[Results, list[tuple[Row, str]]]:
    """A split at a time, so that its rows share their work and memory holds only one split's."""
    found: list[list[Result]] = [[] for _ in rows]
    failures: dict[int, str] = {}
    steps, total = count(1), sum(len(splits[row.by_photo]) for row in rows)
    for loose, datasets in splits.items():
        for fold, dataset in enumerate(datasets, 1):
            bench = Bench(dataset, setups, folder, probed=fold == 1 and not loose)
            where = f", fold {fold} of {len(datasets)}" if len(datasets) > 1 else ""
            for place, row in enumerate(rows):
                if row.by_photo != loose or place in failures:
                    continue
                say(f"[{next(steps)}/{total}] {row.task.capitalize()}{where}: {row.title}")
                try:
                    found[place].append(bench.run(row))
                except Diverged as error:
                    failures[place] = f"{row.title} is left out: {error}"
                    warn(failures[place])
    results = [(row, found[place]) for place, row in enumerate(rows) if place not in failures]
    return results, [(rows[place], failure) for place, failure in failures.items()]


def _table(task: Task, results: Results, notes: list[str]) -> Table:
    default = next((found for row, found in results if row.name == DEFAULT), None)
    lines = [
        line(row, found, None if row.name == DEFAULT or row.by_photo else default)
        for row, found in results
    ]
    return Table(task, task.capitalize(), lines, notes)
