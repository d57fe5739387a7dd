"""A worksheet's XML, streamed through with more columns (ECMA-376, part 1, 18.3 and 18.5)."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import IO, Any
from xml.sax import ContentHandler
from xml.sax.saxutils import XMLGenerator
from xml.sax.xmlreader import AttributesImpl

from openpyxl.utils import coordinate_to_tuple, get_column_letter, range_boundaries

Attributes = dict[str, str]

_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def escaped(text: str) -> str:
    """Excel's spelling of the characters that XML cannot hold."""
    return _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


class _Reader(ContentHandler):
    """Knows its row and column, which a file may leave to be counted, and its tags' prefix."""

    prefix: str | None = None
    row = column = 0

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        if self.prefix is None:
            self.prefix = name[: name.find(":") + 1]
        tag, place = name.removeprefix(self.prefix), attrs.get("r")
        if tag == "row":
            self.row, self.column = int(place or self.row + 1), 0
        elif tag == "c":
            self.column = coordinate_to_tuple(place)[1] if place else self.column + 1
        self.opened(name, tag, dict(attrs.items()))

    def opened(self, name: str, tag: str, attributes: Attributes) -> None:
        raise NotImplementedError


class Extent(_Reader):
    """Where the header is, how it looks, and the last column that holds anything."""

    header = width = 0
    header_style = _style = "0"

    def __init__(self, first_row: int) -> None:
        self._first_row = first_row

    def opened(self, name: str, tag: str, attributes: Attributes) -> None:
        if tag == "c":
            self._style = attributes.get("s", "0")
        elif tag in ("v", "is", "f"):
            self.width = max(self.width, self.column)
            if self.row < self._first_row:
                self.header, self.header_style = self.row, self._style
        elif tag == "mergeCell":
            _, _, right, bottom = range_boundaries(attributes["ref"])
            # A title that is merged across the page lies above the new columns.
            self.width = max(self.width, right if bottom >= self.header else 0)


class _Copier(_Reader):
    def __init__(self, file: IO[Any], extent: Extent, headers: Sequence[str]) -> None:
        self.out = XMLGenerator(file, "utf-8", short_empty_elements=True)
        self.extent, self.headers = extent, headers
        self.out.startDocument()

    def characters(self, content: str) -> None:
        self.out.characters(content)

    def start(self, name: str, attributes: Mapping[str, object]) -> None:
        self.out.startElement(name, AttributesImpl({k: str(v) for k, v in attributes.items()}))

    def write(self, path: str, attributes: Mapping[str, object], text: str = "") -> None:
        """Nested elements such as `c/is/t`. The outermost has the attributes."""
        names = [f"{self.prefix}{tag}" for tag in path.split("/")]
        for name in names:
            spaces = {"xml:space": "preserve"} if name == f"{self.prefix}t" else {}
            self.start(name, attributes if name == names[0] else spaces)
        self.out.characters(text)
        for name in reversed(names):
            self.out.endElement(name)

    def widened(self, cells: str) -> str:
        """A range that ends at the new columns takes them in, so that sorting moves them too."""
        left, top, right, bottom = range_boundaries(cells)
        if (top, right) != (self.extent.header, self.extent.width):
            return cells
        last = get_column_letter(right + len(self.headers))
        return f"{get_column_letter(left)}{top}:{last}{bottom}"


class Widener(_Copier):
    """Copies a worksheet. `lines` gives rows' numbers, in order, with their new cells."""

    def __init__(
        self,
        file: IO[Any],
        extent: Extent,
        headers: Sequence[str],
        lines: Iterator[tuple[int, Sequence[object]]],
    ) -> None:
        super().__init__(file, extent, headers)
        self._lines = chain([(extent.header, headers)], lines)
        self._next = next(self._lines)
        self._widths: list[Mapping[str, object]] = []

    def opened(self, name: str, tag: str, attributes: Attributes) -> None:
        width = self.extent.width
        if tag == "col" and int(attributes["min"]) <= width:
            self._widths.append(attributes | {"max": str(min(int(attributes["max"]), width))})
        elif tag == "sheetData":
            self._write_widths()
        elif tag == "dimension":
            last = get_column_letter(width + len(self.headers))
            attributes["ref"] = f"A1:{last}{self.extent.row}"
        elif tag == "row":
            attributes.pop("spans", None)
        elif tag == "autoFilter" and "ref" in attributes:
            attributes["ref"] = self.widened(attributes["ref"])
        if not self._is_replaced(tag):
            self.start(name, attributes)

    def endElement(self, name: str) -> None:
        tag = name.removeprefix(self.prefix or "")
        if tag == "row":
            self._write_cells()
        if not self._is_replaced(tag):
            self.out.endElement(name)

    def _is_replaced(self, tag: str) -> bool:
        """Cells beyond the extent are empty, and only carry a style."""
        return tag in ("cols", "col") or (tag == "c" and self.column > self.extent.width)

    def _write_widths(self) -> None:
        self.start(f"{self.prefix}cols", {})
        for attributes in self._widths:
            self.write("col", attributes)
        for column, header in enumerate(self.headers, self.extent.width + 1):
            size = {"width": len(header) + 4, "customWidth": 1}
            self.write("col", {"min": column, "max": column} | size)
        self.out.endElement(f"{self.prefix}cols")

    def _write_cells(self) -> None:
        # A row that lies wholly within merged cells may be absent from the file.
        while 0 < self._next[0] < self.row:
            self._next = next(self._lines, (0, ()))
        if self._next[0] != self.row:
            return
        style = {"s": self.extent.header_style} if self.row == self.extent.header else {}
        for column, value in enumerate(self._next[1], self.extent.width + 1):
            cell = {"r": f"{get_column_letter(column)}{self.row}"} | style
            if isinstance(value, str):
                self.write("c/is/t", cell | {"t": "inlineStr"}, escaped(value))
            elif isinstance(value, bool):
                self.write("c/v", cell | {"t": "b"}, str(int(value)))
            elif value is not None:
                self.write("c/v", cell, str(value))


class TableWidener(_Copier):
    """Copies the definition of a range that was formatted as a table."""

    _grows = False
    _last_id = 0

    def opened(self, name: str, tag: str, attributes: Attributes) -> None:
        if tag == "table" and attributes.get("tableType", "worksheet") == "worksheet":
            self._grows = self.widened(attributes["ref"]) != attributes["ref"]
        if self._grows and tag in ("table", "autoFilter"):
            attributes["ref"] = self.widened(attributes["ref"])
        elif self._grows and tag == "tableColumns" and "count" in attributes:
            attributes["count"] = str(int(attributes["count"]) + len(self.headers))
        elif tag == "tableColumn":
            self._last_id = max(self._last_id, int(attributes["id"]))
        self.start(name, attributes)

    def endElement(self, name: str) -> None:
        if self._grows and name == f"{self.prefix}tableColumns":
            for number, header in enumerate(self.headers, self._last_id + 1):
                self.write("tableColumn", {"id": number, "name": header})
        self.out.endElement(name)
