"""Matching the records of photos to the rows that they came from."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby, islice

from ray_buddha import storage
from ray_buddha.catalogue.entry import Entry
from ray_buddha.catalogue.settings import CatalogueSettings
from ray_buddha.catalogue.sheet import Row, is_sheet, read_sheet
from ray_buddha.commands.spreadsheet.columns import Cells, added_cells, added_columns
from ray_buddha.commands.spreadsheet.formats import WRITERS, Table, check_fits_excel
from ray_buddha.errors import UserError
from ray_buddha.inference.card import Card
from ray_buddha.pipelines.predict import Record, Source
from ray_buddha.pipelines.spool import Spool

# What a dataset keeps of its catalogue. A column that is empty throughout is left out.
_DATASET_COLUMNS = ("object", "title", "date", "year_from", "year_to", "culture", "label", "group")


@dataclass(frozen=True)
class _Part:
    """The rows that one PATH gives, and for each the entries of its photos."""

    headers: list[str]
    rows: list[Row]
    entries: list[list[Entry]]
    tab: str | None = None


class Spreadsheet:
    """A file to be written. Making one refuses, before any work, what could not be saved."""

    def __init__(
        self,
        location: str,
        card: Card,
        sources: Sequence[Source],
        settings: CatalogueSettings,
        overwrite: bool,
    ) -> None:
        self._location, self._card = location, card
        self._suffix = location.lower().rpartition(".")[2]
        if self._suffix not in WRITERS:
            raise UserError(f"--to names a .csv, .xlsx or .parquet file, and {location} is none.")
        _check_destination(location, sources, overwrite)
        self._parts = [_part(source, settings) for source in sources]
        self._headers, self._rows = _joined(self._parts)
        only = sources[0].location if len(sources) == 1 else ""
        # Read now: by the last photo, its owner may have sorted the rows and saved it.
        is_copied = self._suffix != "csv" and only.lower().endswith(f".{self._suffix}")
        self._original = storage.read_bytes(only) if is_copied else None
        if self._suffix == "xlsx":
            check_fits_excel(self._rows)

    def filled_from(self, records: Iterator[Record]) -> Iterator[Record]:
        """Pass on the records, one for each entry, and write the file after the last."""
        with Spool[Cells]() as added:
            for number, entries in enumerate(e for part in self._parts for e in part.entries):
                own = list(islice(records, len(entries)))
                added.put(number, added_cells(self._card, entries[0], own))
                yield from own
            yield from records  # none is left, but this ends the work and its progress bar
            self._write(map(added.pop, range(len(self._rows))))

    def _write(self, added: Iterable[Cells]) -> None:
        columns = added_columns(self._card)
        # The columns of an earlier run are the user's now.
        taken = {header.lower() for header in self._headers}
        suffixes = (f"_{run}" if run > 1 else "" for run in count(1))
        suffix = next(s for s in suffixes if not {n + s for n in columns} & taken)
        table = Table(
            self._headers,
            self._rows,
            {name + suffix: kind for name, kind in columns.items()},
            ([cells.get(name) for name in columns] for cells in added),
            self._original,
            self._parts[0].tab,
        )
        try:
            storage.write_bytes(self._location, WRITERS[self._suffix](table))
        except OSError as error:
            raise UserError(f"Cannot write {self._location}: {error}") from None


def _check_destination(location: str, sources: Sequence[Source], overwrite: bool) -> None:
    storage.check_access(location)
    if any(_is_same_file(source.location, location) for source in sources):
        raise UserError(f"{location} is the catalogue itself. Give --to another name.")
    if storage.is_folder(location):
        raise UserError(f"{location} is a folder. Give --to another name.")
    if storage.exists(location) and not overwrite:
        raise UserError(f"{location} exists. Add --overwrite to replace it.")
    storage.check_writable(storage.parent(location))


def _is_same_file(one: str, other: str) -> bool:
    """A link, or a disk that ignores case, gives one file several names."""
    on_disk = os.path.exists(one) and os.path.exists(other)
    return os.path.samefile(one, other) if on_disk else one == other


def _part(source: Source, settings: CatalogueSettings) -> _Part:
    entries = source.entries
    if not is_sheet(source.location):
        known = _DATASET_COLUMNS if source.dataset else ()
        names = ["image", *(n for n in known if any(getattr(e, n) is not None for e in entries))]
        rows = [Row(entry.row, [getattr(entry, name) for name in names]) for entry in entries]
        return _Part(names, rows, [[entry] for entry in entries])
    sheet = read_sheet(
        source.location, settings.encoding, columns=settings.columns, worksheet=settings.worksheet
    )
    width = max(len(row.cells) for row in sheet.rows)
    headers = sheet.headers + [""] * (width - len(sheet.headers))
    by_row = [list(own) for _, own in groupby(entries, lambda entry: entry.row)]
    return _Part(headers, sheet.rows, by_row, sheet.tab)


def _joined(parts: Sequence[_Part]) -> tuple[list[str], list[Row]]:
    """One table of all the parts. Columns of one name are one column, unless a part has both."""
    places: dict[tuple[str, int], int] = {}
    layouts = []
    for part in parts:
        seen: Counter[str] = Counter()
        layout = []
        for header in part.headers:
            seen[header] += 1
            layout.append(places.setdefault((header, seen[header]), len(places)))
        layouts.append(layout)
    rows = []
    for part, layout in zip(parts, layouts, strict=True):
        for row in part.rows:
            cells = dict(zip(layout, row.cells, strict=False))
            rows.append(Row(row.number, [cells.get(place) for place in range(len(places))]))
    return [header for header, _ in places], rows
