"""A spreadsheet's rows as entries."""

import re
from dataclasses import replace
from functools import cache
from urllib.parse import unquote

from ray_buddha import storage
from ray_buddha.catalogue.columns import find_columns, header_key
from ray_buddha.catalogue.dates import DateError
from ray_buddha.catalogue.dating import DateReader, RowDate, date_text
from ray_buddha.catalogue.deities import deity_in_title
from ray_buddha.catalogue.entry import Entry, read_split
from ray_buddha.catalogue.photos import Photo, PhotoFinder, names_a_photo
from ray_buddha.catalogue.settings import CatalogueSettings
from ray_buddha.catalogue.sheet import Row, Sheet
from ray_buddha.catalogue.text import (
    cell_text,
    counted,
    is_blank,
    listed,
    one_line,
    usual_spellings,
)
from ray_buddha.errors import UserError

_CENTURY_HEADERS = ("century", "世紀", "世纪")
_DATE_ROLES = ("date", "period", "year_from", "year_to")


class RowReader:
    def __init__(self, location: str, sheet: Sheet, settings: CatalogueSettings) -> None:
        self._sheet, self._settings = sheet, settings
        self._columns = find_columns(sheet.headers, settings.columns)
        self._notes = list(sheet.notes)
        if "image" not in settings.columns:
            self._pass_over_flags()
        if not any(self._columns.values()):
            headers = listed([header for header in sheet.headers if header], 30)
            raise UserError(
                f"No column of {location} is recognised. Its headers are: {headers}. "
                "Name a column `image`, or say which it is with --column image=HEADER."
            )
        self._spelling = usual_spellings(map(self._number, sheet.rows))
        numbers = (number for row in sheet.rows for number in self._possible_numbers(row))
        self._photos = PhotoFinder(
            storage.parent(location), settings.images, numbers if settings.images else ()
        )
        self._dates = DateReader(settings.periods)
        if settings.culture and not self._dates.knows(settings.culture):
            self._notes.append(
                f"No periods are known for the culture {settings.culture!r}, so it settles no date."
            )
        self._centuries = [header_key(header) in _CENTURY_HEADERS for header in sheet.headers]
        self._deity_in = cache(deity_in_title)
        self._labels_from_titles = "label" not in settings.columns and not any(
            self._value(row, "label") for row in sheet.rows
        )

    def read(self) -> tuple[list[Entry], list[str]]:
        """The entries, and notes on how the columns were understood."""
        entries = [entry for row in self._sheet.rows for entry in self._entries(row)]
        notes = [self._columns_used(), *self._needs(), *self._notes, *self._photos.notes()]
        if self._labels_from_titles and (rows := {entry.row for entry in entries if entry.label}):
            notes.append(
                f"No row has a label, so the titles gave them, in {counted(len(rows), 'row')}. "
                "Add a label column to choose your own, or turn this off with --column label="
            )
        return entries, notes

    def _entries(self, row: Row) -> list[Entry]:
        number, photos = self._number_and_photos(row)
        face = self._face(row)
        culture = self._value(row, "culture") or self._settings.culture
        date = self._date(row, culture)
        titles = [one_line(title) for title in self._values(row, "title")]
        label = self._value(row, "label")
        if self._labels_from_titles:
            label = next(filter(None, map(self._deity_in, titles)), None)
        problems = [date.problem]
        split = self._value(row, "split")
        if split and not read_split(split):
            problems.append(f"the split {split!r} is not train, validation or test")
        # Without a number, each figure of a triad is a statue of its own.
        figure = f" (face {face})" if face and face.lower() != "none" else ""
        entries = [
            Entry(
                row=row.number,
                image=photo.location,
                stamp=photo.stamp,
                date=date.text and one_line(date.text),
                year_from=date.year_from,
                year_to=date.year_to,
                date_kind=date.kind,
                culture=culture,
                label=label,
                title=titles[0] if titles else None,
                object=number or (photos[0].name or f"row {row.number}") + figure,
                group=self._value(row, "group"),
                split=split and read_split(split),
                face=face,
                problem="\n".join(filter(None, [photo.problem, *problems])) or None,
            )
            for photo in photos
        ]
        return (
            [*map(_distrusted, entries)] if len(row.cells) > len(self._sheet.headers) else entries
        )

    def _number_and_photos(self, row: Row) -> tuple[str | None, list[Photo]]:
        cells, possible = self._image_cells(row), self._possible_numbers(row)
        numbers = [number for number in possible if self._photos.has_files_of(number)]
        if len(numbers) > 1 and not cells:
            doubt = (
                f"the number may be {' or '.join(numbers)}, as a spreadsheet drops final zeros: "
                "format the column as text and type it again"
            )
            return None, [Photo("", problem=doubt)]
        number = next(iter(numbers or possible), None)
        return number, self._photos.find(cells, number)

    def _image_cells(self, row: Row) -> list[str]:
        """A cell may show only a word, such as "View", and link to the photo."""
        cells = []
        for column in self._columns["image"]:
            text, link = cell_text(row.cells[column]), self._sheet.links.get((row.number, column))
            if link and not names_a_photo(text):
                cells.append(link if "://" in link else unquote(link))
            elif not is_blank(text):
                cells.append(text)
        return cells

    def _number(self, row: Row) -> str | None:
        """A script that writes a column of numbers with a gap in it writes 1001 as 1001.0."""
        number = self._value(row, "object")
        return number and re.sub(r"^(\d+)\.0$", r"\1", number)

    def _possible_numbers(self, row: Row) -> list[str]:
        """The accession number. One that was stored as a decimal may have lost its zeros."""
        number = self._spelling.get(self._number(row))
        if number is None:
            return []
        if "." in number and isinstance(row.cells[self._columns["object"][0]], float):
            return [number, f"{number}0", f"{number}00"]
        return [number]

    def _values(self, row: Row, role: str) -> list[str]:
        texts = (cell_text(row.cells[column]) for column in self._columns[role])
        return [text for text in texts if text and not is_blank(text)]

    def _value(self, row: Row, role: str) -> str | None:
        values = self._columns[role] and self._values(row, role)
        return one_line(values[0]) if values else None

    def _face(self, row: Row) -> str | None:
        """Here alone, "none" is not a blank."""
        text = next((cell_text(row.cells[column]) for column in self._columns["face"]), "")
        return one_line(text) if text and (text.lower() == "none" or not is_blank(text)) else None

    def _date(self, row: Row, culture: str | None) -> RowDate:
        try:
            dates, periods, firsts, lasts = (
                [date_text(row.cells[i], counts_centuries=self._centuries[i]) for i in columns]
                for columns in (self._columns[role] for role in _DATE_ROLES)
            )
        except DateError as error:
            return RowDate.unread(None, error)
        first, last = next(iter(firsts), ""), next(iter(lasts), "")
        return self._dates.read(dates + periods, first, last, culture)

    def _pass_over_flags(self) -> None:
        """Some exports have an `image` column that only says whether there is one."""
        columns = self._columns["image"]
        cells = [text for row in self._sheet.rows for text in self._image_cells(row)]
        distinct = sorted(set(cells))
        if len(distinct) < min(4, len(cells) / 2) and not any(map(names_a_photo, distinct)):
            names = listed([self._sheet.headers[column] for column in columns])
            self._notes.append(f"The column {names} names no photos: it holds {listed(distinct)}.")
            others = ["" if i in columns else name for i, name in enumerate(self._sheet.headers)]
            self._columns = find_columns(others, self._settings.columns)

    def _columns_used(self) -> str:
        used = []
        for role, columns in self._columns.items():
            if headers := " + ".join(dict.fromkeys(self._sheet.headers[i] for i in columns)):
                used.append(headers if headers.lower() == role else f"{headers} (as {role})")
        return f"Columns used: {', '.join(used)}."

    def _needs(self) -> list[str]:
        has = {role for role, columns in self._columns.items() if columns}
        needs = []
        if "image" not in has and "object" not in has:
            needs.append(
                "No column names the photos. Choose one with --column image=HEADER, or match a "
                "folder by accession number with --images DIR --column object=HEADER."
            )
        elif "image" not in has and not self._settings.images:
            needs.append(
                "No column names the photos. Add --images DIR, a folder whose files or subfolders "
                f"are named by {self._sheet.headers[self._columns['object'][0]]}, "
                "or choose a column with --column image=HEADER."
            )
        taken = {column for columns in self._columns.values() for column in columns}
        unused = [name for i, name in enumerate(self._sheet.headers) if name and i not in taken]
        if unused and has.isdisjoint(_DATE_ROLES):
            needs.append("No column dates the statues. If one does: --column date=HEADER.")
        if unused:
            needs.insert(0, f"Columns not used: {listed(unused, 12)}.")
        return needs


def _distrusted(entry: Entry) -> Entry:
    """A separator inside a cell has pushed the later cells under the wrong headers."""
    return replace(entry.without_date(), label=None).with_problem(
        "the row has more cells than the header, so its date and label are not used: "
        "put quotation marks around a cell that holds a comma"
    )
