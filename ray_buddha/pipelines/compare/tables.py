"""The tables, as Markdown and as CSV."""

import csv
import io
import re
from dataclasses import dataclass

# Begins the name of a class's accuracy. It also keeps a spreadsheet from running a label.
CLASS = "class:"


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Column:
    heading: str
    form: str = ".1f"
    scale: float = 1

    def parts(self, estimate: Estimate | None) -> tuple[str, str]:
        """The value and its interval, each empty where there is none."""
        if estimate is None:
            return "", ""
        numbers = (estimate.value, estimate.low, estimate.high)
        value, *ends = (format(n * self.scale, self.form) for n in numbers if n is not None)
        return value, " to ".join(ends)

    def show(self, estimate: Estimate | None) -> str:
        value, interval = self.parts(estimate)
        return f"{value} ({interval})" if interval else value


COLUMNS = {
    "n": Column("statues", ",.0f"),
    "mae": Column("mean error"),
    "mae_gap": Column("less the default's", "+z.1f"),
    "mae_exact": Column("on exact years"),
    "n_exact": Column("exact years", ",.0f"),
    "range_error": Column("outside the label's range"),
    "coverage_90": Column("90% range holds, %", ".0f", 100),
    "width_90": Column("its width", ".0f"),
    "top1": Column("top-1, %", scale=100),
    "top1_gap": Column("less the default's", "+z.1f", 100),
    "balanced": Column("balanced, %", scale=100),
    "multiply_adds": Column("multiply-adds, G", ".3f", 1e-9),
    "trainable": Column("trainable, M", ".2f", 1e-6),
    "frozen": Column("frozen, M", ".2f", 1e-6),
    "photos": Column("test photos", ",.0f"),
    "glsa_cells": Column("GLSA's cells, %", ".0f", 100),
    "usual_cells": Column("the usual cells, %", ".0f", 100),
    "random_cells": Column("random cells, %", ".0f", 100),
}


@dataclass(frozen=True)
class Line:
    name: str
    title: str
    figures: dict[str, Estimate]


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    lines: list[Line]
    notes: list[str]

    def __getitem__(self, row: str) -> dict[str, Estimate]:
        return {line.name: line.figures for line in self.lines}[row]

    @property
    def columns(self) -> dict[str, Column]:
        present = {name for line in self.lines for name in line.figures}
        return {name: column for name, column in COLUMNS.items() if name in present} | {
            name: Column(f"{name.removeprefix(CLASS)}, %", ".0f", 100)
            for name in sorted(present - COLUMNS.keys())
        }

    def _cells(self) -> list[list[str]]:
        """The headings, then each line, as people read them."""
        columns = self.columns
        return [["method", *(column.heading for column in columns.values())]] + [
            [line.title, *(column.show(line.figures.get(n)) for n, column in columns.items())]
            for line in self.lines
        ]

    def markdown(self) -> str:
        """Padded, so that it reads as a table in a terminal too."""
        columns = []
        for place, column in enumerate(zip(*self._cells(), strict=True)):
            head, *body = cells = [_escaped(cell) for cell in column]
            width = max(4, *map(len, cells))
            rule, pad = (":".rjust(width, "-"), str.rjust) if place else ("-" * width, str.ljust)
            columns.append([pad(cell, width) for cell in (head, rule, *body)])
        grid = "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))
        notes = "\n".join(f"- {_escaped(note)}" for note in self.notes)
        return f"## {self.title}\n\n{grid}\n\n{notes}".rstrip()

    def csv(self) -> bytes:
        records = [
            {"row": line.name, "method": line.title}
            | {
                name + suffix: number
                for name, figure in line.figures.items()
                for suffix, number in (
                    ("", figure.value),
                    ("_low", figure.low),
                    ("_high", figure.high),
                )
                if number is not None
            }
            for line in self.lines
        ]
        names = [name + end for name in self.columns for end in ("", "_low", "_high")]
        used = [name for name in names if any(name in record for record in records)]
        writer = csv.DictWriter(text := io.StringIO(), ["row", "method", *used])
        writer.writeheader()
        writer.writerows(records)
        # Without the mark, Excel misreads labels that are not ASCII.
        return text.getvalue().encode("utf-8-sig")


def _escaped(text: str) -> str:
    return re.sub(r"([\\|<>*`\[\]&])", r"\\\1", " ".join(text.split()))
