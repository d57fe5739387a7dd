"""Answers on the terminal: a table for people, or a line of JSON for each photo."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ray_buddha.catalogue.text import cell_text, counted, one_line
from ray_buddha.console import say, warn
from ray_buddha.evaluation.wording import share, span, year
from ray_buddha.inference.answers import Answer, Failure
from ray_buddha.inference.card import Card

# A table must be whole before it is laid out, so a long list comes as several.
PAGE = 200
# In a pipe or a file there is no edge, and a folded path cannot be searched for.
UNLIMITED_WIDTH = 1000
# A narrower terminal has no room for periods and parallels.
WIDE = 120
MARKS = {
    "unfamiliar": "unlike the model's collection, so it gets no date and no deity.",
    "out of fold": "learned in training, and answered by a part of the model that never saw it.",
    "learned": "the model learned this statue, so the answer confirms nothing.",
}


def print_records(
    card: Card, records: Iterable[Answer | Failure], *, json: bool = False, most: int | None = None
) -> bool:
    """Show the first `most` records, and count all. Returns whether any is an answer."""
    marks: Counter[str] = Counter()

    def counting() -> Iterator[Answer | Failure]:
        for record in records:
            marks[_mark(record)] += 1
            yield record

    out = Console(markup=False, highlight=False, emoji=False)
    if not out.is_terminal:
        out.width = UNLIMITED_WIDTH
    remaining = counting()
    for caution in card.cautions:
        warn(caution) if json else out.print(_plain(f"Caution: {caution}"), style="yellow")
    if json:
        for record in remaining:
            print(record.model_dump_json())
    else:
        shown = islice(remaining, most)
        while page := list(islice(shown, PAGE)):
            hidden = sum(1 for _ in remaining) if most else 0
            out.print(_table(card, page, wide=out.width >= WIDE))
            if hidden:
                out.print(f"and {hidden:,} more")
        for mark, meaning in MARKS.items():
            if marks[mark]:
                out.print(f"{mark} ({counted(marks[mark], 'photo')}): {meaning}", style="dim")
    if marks["failed"]:
        say(f"{marks['failed']:,} of {counted(marks.total(), 'photo')} got no answer.")
    return marks["failed"] < marks.total()


def _mark(record: Answer | Failure) -> str:
    if isinstance(record, Failure):
        return "failed"
    if record.unfamiliar:
        return "unfamiliar"
    return "out of fold" if record.out_of_fold else "learned" if record.learned else ""


def _table(card: Card, records: Iterable[Answer | Failure], *, wide: bool) -> Table:
    rows = [_cells(record) for record in records]
    calibrated = card.years and card.years.calibrated
    headers = {"range": "90% range" if calibrated else "range (uncalibrated)"}
    names = ("photo", "year", "range", *["period"] * wide, "shows", *["most like"] * wide, "note")
    used = [name for name in names if any(row.get(name) for row in rows)]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in used:
        table.add_column(headers.get(name, name), overflow="fold", no_wrap=name == "range")
    for row in rows:
        table.add_row(*(_plain(row.get(name, "")) for name in used))
    return table


def _cells(record: Answer | Failure) -> dict[str, str]:
    cells = {"photo": (record.image or "").removeprefix(os.getcwd() + os.sep)}
    if isinstance(record, Failure):
        return cells | {"note": record.error}
    cells["note"] = _mark(record)
    if record.unfamiliar:
        return cells
    if record.year is not None:
        cells["year"] = year(record.year)
        cells["range"] = span(record.year_from, record.year_to)
        periods = record.periods
        cells["period"] = " to ".join(dict.fromkeys(periods[:1] + periods[-1:]))
    if record.label and record.probability is not None:
        cells["shows"] = f"{record.label} {share(record.probability, certain=False)}"
    if record.parallels:
        nearest = record.parallels[0]
        cells["most like"] = ", ".join(
            filter(None, [nearest.title or nearest.object, nearest.date])
        )
    return cells


def _plain(text: str) -> Text:
    """A catalogue's text may hold markup or a terminal's control codes."""
    return Text("".join(filter(str.isprintable, one_line(cell_text(text)))))
