"""A spreadsheet's table, wherever in the file it starts and however it was saved."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from ray_buddha import storage
from ray_buddha.catalogue.columns import count_roles
from ray_buddha.catalogue.text import cell_text, fold, listed, one_line
from ray_buddha.errors import UserError

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SEPARATORS = ",;\t|"
HEADER_WITHIN_ROWS = 50
# The Met's whole collection, half a million rows, is a CSV of 0.3 GB.
MAX_BYTES = 2 * 10**9

Grid = Sequence[Sequence[object]]


class EncodingError(UserError):
    """A text file that is not in the encoding that it was read with."""


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # as a spreadsheet program shows it
    cells: list[object]  # one for each header, and more only where a CSV line is too long


@dataclass(frozen=True, slots=True)
class Sheet:
    headers: list[str]
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    links: dict[tuple[int, int], str] = field(default_factory=dict)  # by row number and column
    tab: str | None = None  # of a workbook


def is_sheet(location: str) -> bool:
    return location.lower().endswith((*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, ".parquet"))


def read_sheet(
    location: str,
    encoding: str = "utf-8",
    *,
    columns: Mapping[str, str] | None = None,
    worksheet: str | None = None,
) -> Sheet:
    """Read the rows below the header. `columns`, the user's own headers, help to find it."""
    file = storage.stat(location)
    if file is None:
        raise UserError(f"There is no file {location}.")
    if file.size > MAX_BYTES:
        raise UserError(
            f"{location} is over the limit of {MAX_BYTES // 10**9} GB for a catalogue. "
            "Export only the statues, or fewer columns."
        )
    try:
        if location.lower().endswith(".parquet"):
            return _read_parquet(location)
        if location.lower().endswith(WORKBOOK_SUFFIXES):
            return _read_workbook(location, columns or {}, worksheet)
        return _read_text(location, encoding, columns or {})
    except (CalamineError, pa.ArrowException, OSError) as error:
        raise UserError(
            f"Cannot read {location}: {error}. Check that it opens, is what its suffix says, "
            "and has no password."
        ) from error


def _read_parquet(location: str) -> Sheet:
    table = storage.read_table(location)
    records = zip(*(column.to_pylist() for column in table.columns), strict=True)
    # Numbered as in a spreadsheet, where the header is row 1.
    return Sheet(table.column_names, [Row(n, list(cells)) for n, cells in enumerate(records, 2)])


def _read_workbook(location: str, columns: Mapping[str, str], wanted: str | None) -> Sheet:
    book = CalamineWorkbook.from_filelike(io.BytesIO(storage.read_bytes(location)))
    if wanted:
        names = [name for name in book.sheet_names if fold(name) == fold(wanted)]
    else:
        names = [
            tab.name for tab in book.sheets_metadata if tab.visible == SheetVisibleEnum.Visible
        ]
    if not names:
        raise UserError(f"{location} has no tab {wanted!r}, only {listed(book.sheet_names, 20)}.")
    suffix = location.lower().rpartition(".")[2]
    merges, links = suffix != "ods", suffix in ("xlsx", "xlsm")
    tabs = {
        name: book.get_sheet_by_name(name, load_merged_cells=merges, load_hyperlinks=links)
        for name in names
    }
    grids = {name: _cells(tab, merges) for name, tab in tabs.items()}
    best = max(names, key=lambda name: (_find_header(grids[name], columns)[0], len(grids[name])))
    sheet = replace(_below_header(grids[best], columns), tab=best)
    for link in tabs[best].hyperlinks if links else ():
        (row, column), _ = link.range
        if link.target:
            sheet.links[row + 1, column] = link.target
    if others := [name for name in names if name != best and grids[name]]:
        sheet.notes.append(
            f"Read the tab {best!r}, and not {listed(others)}. "
            "To read another: --set catalogue.worksheet=NAME"
        )
    return sheet


def _cells(tab: CalamineSheet, merges: bool) -> Grid:
    """The tab's cells. A cell merged down over several rows belongs to each of them."""
    grid = tab.to_python(skip_empty_area=False) if tab.start else []
    for (top, left), (bottom, _) in (merges and tab.merged_cell_ranges) or ():
        for cells in grid[top + 1 : bottom + 1]:
            if left < len(cells):
                cells[left] = grid[top][left]
    return grid


def _read_text(location: str, encoding: str, columns: Mapping[str, str]) -> Sheet:
    try:
        text = storage.read_bytes(location).decode(encoding)
    except LookupError as error:
        raise UserError(
            f"--encoding {encoding} is not an encoding. Try cp932 or utf-16."
        ) from error
    except UnicodeError as error:
        raise EncodingError(
            f"{location} is not in the encoding {encoding}. Save it as 'CSV UTF-8' or .xlsx, or "
            "name its encoding: --encoding cp932 (Japanese Shift-JIS), gb18030 or big5 (Chinese), "
            "cp949 (Korean), cp874 (Thai), cp1252 (Western) or utf-16 (Excel's 'Unicode Text')."
        ) from error
    # Excel obeys a first line such as "sep=;", and does not show it as a row.
    text = re.sub(r"\A\ufeff?(sep=.(\r\n|\r|\n))?", "", text)
    lines = io.StringIO(text, newline="").readlines()

    def fit(separator: str) -> tuple[int, int]:
        opening: list[list[str]] = []
        with suppress(csv.Error):
            opening += islice(_reader(lines, separator), HEADER_WITHIN_ROWS)
        return _find_header(opening, columns)[:2]

    return _below_header(list(_records(location, lines, max(SEPARATORS, key=fit))), columns)


def _reader(lines: list[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _records(location: str, lines: list[str], separator: str) -> Iterator[list[str]]:
    # A lenient reader would let one unclosed quotation mark swallow the rows below it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while (start := reader.line_num) < len(lines):
        try:
            yield next(reader)
        except csv.Error as error:
            if reader.line_num > start + 1 or len(lines[start]) > csv.field_size_limit():
                raise UserError(
                    f"Line {start + 1} of {location} has a quotation mark that is never closed, "
                    f"or a cell of over {csv.field_size_limit():,} characters. Mend that line."
                ) from error
            yield next(_reader([lines[start]], separator))


def _find_header(grid: Grid, columns: Mapping[str, str]) -> tuple[int, int, int]:
    """The roles, width and index of the row that names most roles; else of the first widest."""
    best = (0, 0, 0)
    for index, cells in enumerate(grid[:HEADER_WITHIN_ROWS]):
        texts = [text for text in map(cell_text, cells) if text]
        found = (count_roles(texts, columns), len(texts), index)
        if found[:2] > best[:2]:
            best = found
    return best


def _below_header(grid: Grid, columns: Mapping[str, str]) -> Sheet:
    if not grid:
        return Sheet([], [])
    index = _find_header(grid, columns)[2]
    header = grid[index]
    rows = []
    for number, cells in enumerate(grid[index + 1 :], index + 2):
        # Exports that were pasted together repeat their header.
        if cells != header and any(map(cell_text, cells)):
            kept = cells if any(map(cell_text, cells[len(header) :])) else cells[: len(header)]
            rows.append(Row(number, [*kept, *[""] * (len(header) - len(kept))]))
    return Sheet([one_line(cell_text(cell)) for cell in header], rows)
