"""Adding columns to the user's own workbook.

Libraries that load and save a workbook drop what they do not model: shapes, charts, pictures in
cells, and the last results of formulas. So one tab's XML is streamed through, and every other part
of the file is copied as it is.
"""

import io
import posixpath
import xml.sax
import zipfile
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree

from ray_buddha.catalogue.sheet import Row
from ray_buddha.commands.spreadsheet.worksheet import Extent, TableWidener, Widener


def add_columns(
    workbook: bytes,
    tab: str,
    rows: Sequence[Row],
    headers: Sequence[str],
    added: Iterator[Sequence[object]],
) -> bytes:
    """The workbook, with `headers` and each of `added` to the right of the header and of `rows`."""
    data = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook)) as book,
        zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        part = _part_of(tab, book)
        extent = Extent(rows[0].number)
        xml.sax.parse(book.open(part), extent)
        lines = zip((row.number for row in rows), added, strict=True)
        tables = [name for name in _links(book, part).values() if "/tables/" in name]
        for name in book.namelist():
            with copy.open(name, "w") as file:
                if name == part:
                    xml.sax.parse(book.open(name), Widener(file, extent, headers, lines))
                elif name in tables:
                    xml.sax.parse(book.open(name), TableWidener(file, extent, headers))
                else:
                    file.write(book.read(name))
    return data.getvalue()


def _part_of(tab: str, book: zipfile.ZipFile) -> str:
    """The tab's file in the archive."""
    workbook = next(name for name in _links(book, "").values() if "workbook" in name)
    tabs = ElementTree.fromstring(book.read(workbook)).findall(".//{*}sheet")
    attributes = next(found.items() for found in tabs if found.get("name") == tab)
    return _links(book, workbook)[next(value for key, value in attributes if key.endswith("}id"))]


def _links(book: zipfile.ZipFile, part: str) -> dict[str, str]:
    """The parts that a part refers to, by the identifiers that it uses."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    if listing not in book.namelist():
        return {}
    links = (link.attrib for link in ElementTree.fromstring(book.read(listing)))
    return {
        link["Id"]: posixpath.normpath(posixpath.join(folder, link["Target"])).lstrip("/")
        for link in links
    }
