"""A table as CSV, as an Excel workbook or as Parquet. In each, text stays text."""

import datetime
import io
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.parquet as pq

from ray_buddha.catalogue.csv_writing import csv_bytes
from ray_buddha.catalogue.sheet import Row
from ray_buddha.catalogue.text import cell_text
from ray_buddha.errors import UserError

EXCEL_ROWS, EXCEL_CHARACTERS, EXCEL_DIGITS = 1_048_576, 32_767, 15
ROW_GROUP = 10_000


@dataclass(frozen=True)
class Table:
    """The user's rows, and beside them the added ones, which can be read only once."""

    headers: list[str]
    rows: list[Row]
    added_columns: dict[str, pa.DataType]
    added: Iterator[list[object]]
    # The file that all rows came from, if it has the format that is being written, and its tab.
    original: bytes | None
    tab: str | None

    def lines(self) -> Iterator[Sequence[object]]:
        yield [*self.headers, *self.added_columns]
        for row, added in zip(self.rows, self.added, strict=True):
            yield row.cells + added


def check_fits_excel(rows: Sequence[Row]) -> None:
    if len(rows) >= EXCEL_ROWS:
        raise UserError(f"Excel holds {EXCEL_ROWS:,} rows at most. Write .csv or .parquet.")
    for row in rows:
        if any(len(_text(cell)) > EXCEL_CHARACTERS for cell in row.cells):
            raise UserError(
                f"Row {row.number} has a cell of over {EXCEL_CHARACTERS:,} characters, "
                "which Excel cannot hold. Write .csv or .parquet."
            )


def _csv(table: Table) -> bytes:
    return csv_bytes(map(_text, line) for line in table.lines())


def _xlsx(table: Table) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    from ray_buddha.commands.spreadsheet.workbook import add_columns
    from ray_buddha.commands.spreadsheet.worksheet import escaped

    if table.original and table.tab:
        names = list(table.added_columns)
        return add_columns(table.original, table.tab, table.rows, names, table.added)
    book = Workbook(write_only=True)
    tab = book.create_sheet("Predictions")
    tab.freeze_panes = "A2"
    for column, header in enumerate([*table.headers, *table.added_columns], 1):
        tab.column_dimensions[get_column_letter(column)].width = max(14, len(header) + 2)

    def cell(value: object) -> object:
        if _excel_holds(value):
            return value
        text = WriteOnlyCell(tab, escaped(_text(value)) or None)
        text.data_type = "s" if text.value else "n"  # openpyxl takes "=..." for a formula
        return text

    for line in table.lines():
        tab.append(list(map(cell, line)))
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def _excel_holds(value: object) -> bool:
    match value:
        case int():
            return len(str(abs(value))) <= EXCEL_DIGITS
        case float():
            return math.isfinite(value)
        case datetime.date():
            return value.year > 1900 and not getattr(value, "tzinfo", None)
    return value is None


def _parquet(table: Table) -> bytes:
    original = table.original and pq.ParquetFile(pa.BufferReader(table.original))
    own = original.read() if original else _typed(table)
    added = pa.schema(table.added_columns)
    schema, sink = pa.schema([*own.schema, *added]), pa.BufferOutputStream()
    with pq.ParquetWriter(sink, schema) as writer:
        for start in range(0, own.num_rows, ROW_GROUP):
            columns = map(list, zip(*islice(table.added, ROW_GROUP), strict=True))
            writer.write_table(
                pa.table([*own.slice(start, ROW_GROUP).columns, *columns], schema=schema)
            )
    return bytes(sink.getvalue())


def _typed(table: Table) -> pa.Table:
    """Parquet needs one type and one name for each column. A mixed column becomes text."""
    columns: dict[str, pa.Array] = {}
    for place, header in enumerate(table.headers):
        cells = [None if row.cells[place] == "" else row.cells[place] for row in table.rows]
        if len(set(map(type, cells)) - {type(None)}) != 1:
            cells = [_text(cell) or None for cell in cells]
        name = header if header and header not in columns else f"{header or 'column'}_{place + 1}"
        columns[name] = pa.array(cells)
    return pa.table(columns)


def _text(cell: object) -> str:
    """The cell as text, with nothing tidied away."""
    if isinstance(cell, bool):
        return str(cell).upper()
    return str(cell) if isinstance(cell, str | datetime.datetime) else cell_text(cell)


WRITERS: dict[str, Callable[[Table], bytes]] = {"csv": _csv, "xlsx": _xlsx, "parquet": _parquet}
