"""Cells as text, and the loose comparison that people expect of names."""

import datetime
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
# Only Latin accents: the marks of kana and Thai make different words.
_ACCENTS = re.compile("[\u0300-\u036f]")
_GAPS = re.compile(r"[\s_\-‐–—]+")
_BLANKS = frozenset(
    {"", "n/a", "#n/a", "na", "nan", "null", "none", "\\n", "unknown", "unidentified", "tbd"}
    | {"#ref!", "#value!", "#div/0!", "#name", "#num!", "#null!"}
    | {"不明", "不詳", "不详", "未詳", "未知", "なし", "미상", "ไม่ทราบ"}
)
_LONGEST_BLANK = 14
_WHOLE_YEAR = re.compile(r"([-−–]?) ?(\d{1,5}|\d[,.' ]\d{3})(?:[.,]0{1,2})?")


def cell_text(cell: object) -> str:
    """What a person sees in the cell."""
    match cell:
        case str() if cell.isascii() and cell.isprintable():
            return cell.strip()
        case str():
            return unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).strip()
        case None:
            return ""
        case float() if math.isnan(cell):
            return ""
        case float():
            return f"{cell:.15g}"  # as Excel shows it: 1896, not 1896.0
        case datetime.date():
            return cell.isoformat()[:10]
        case list():
            return "\n".join(map(cell_text, cell))
        case bytes():
            return cell_text(cell.decode(errors="replace"))
    return str(cell)


def whole_year(text: str) -> int | None:
    """A year that is written as a number, as in `1203.0`, `1,203` or `−200`."""
    found = _WHOLE_YEAR.fullmatch(unicodedata.normalize("NFKC", text))
    return int(re.sub(r"\D", "", found[2])) * (-1 if found[1] else 1) if found else None


def one_line(text: str) -> str:
    return " ".join(text.split())


def fold(text: str) -> str:
    """The same for spellings that differ only in case, accents, width or spacing."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return _GAPS.sub(" ", text.casefold()).strip(" .。?")


@lru_cache(maxsize=4096)
def is_blank(text: str) -> bool:
    """True for an empty cell, and for what people and databases write in place of one."""
    return len(text) <= _LONGEST_BLANK and fold(text) in _BLANKS


def usual_spellings(names: Iterable[str | None]) -> dict[str | None, str]:
    """For each name, the commonest of the spellings that fold as it does."""
    counts = Counter(name for name in names if name)
    ranked = sorted(counts, key=lambda n: (-counts[n], n.isupper(), n.islower(), len(n), n))
    usual: dict[str, str] = {}
    return {name: usual.setdefault(fold(name), name) for name in ranked}


def listed(items: Sequence[object], most: int = 5) -> str:
    """'a, b, c and 4 more'."""
    shown = ", ".join(map(str, items[:most]))
    return f"{shown} and {len(items) - most:,} more" if len(items) > most else shown


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {plural or noun + 's'}"


def named_rows(numbers: Iterable[int], most: int = 5) -> str:
    """'row 3', or 'rows 3, 8 and 4 more'."""
    rows = sorted(set(numbers))
    return f"{'row' if len(rows) == 1 else 'rows'} {listed(rows, most)}"
