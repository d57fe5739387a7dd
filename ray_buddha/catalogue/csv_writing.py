"""CSV that a spreadsheet program opens as it was written."""

import codecs
import csv
import io
import re
from collections.abc import Iterable

# What a spreadsheet program would run. A year before the common era is only a number.
_FORMULA = re.compile(r"(?![+-]?\d*[.,]?\d*\Z)\s*[=+\-@＝＋－＠]")


def csv_bytes(lines: Iterable[Iterable[str]]) -> bytes:
    data = io.BytesIO()
    # Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(data))
    for line in lines:
        writer.writerow(f"'{text}" if _FORMULA.match(text) else text for text in line)
    return data.getvalue()
