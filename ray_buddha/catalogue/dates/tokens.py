"""From a text to tokens: numbers, the words of `data/words.csv`, and names from the tables."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from ray_buddha.catalogue.dates.spelling import Lexicon, built_in, fold
from ray_buddha.catalogue.dates.tables import Sense, Tables


@dataclass(frozen=True, slots=True)
class Token:
    kind: str
    text: str = ""
    value: str = ""
    senses: tuple[Sense, ...] = ()


END = Token("end")

_DAY = r"(?:[0-2]?\d|3[01])"
_MONTH = r"(?:0?[1-9]|1[0-2])"
_NUMERALS = "〇一二三四五六七八九"
_MULTIPLES = {"十": 10, "廿": 20, "卅": 30, "百": 100, "千": 1000}
_STEMS, _BRANCHES = "甲乙丙丁戊己庚辛壬癸", "子丑寅卯辰巳午未申酉戌亥"
_ROMAN = [
    tens + units
    for tens in ("", "x", "xx")
    for units in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
]
# Each shape's one group is the token's value. The first shape that fits is taken.
_SHAPES = {
    "day": rf"(\d{{4}}) ?[-/.] ?{_MONTH} ?[-/.] ?{_DAY}(?!\d)(?:[t ]\d\d?:[\d:.+z-]+)?",
    "day, year last": rf"(?:{_DAY}[-/.]{_DAY}[-/.]|{_MONTH}[/.])(\d{{4}})\b(?: \d\d?:[\d:]+)?",
    "blanked": r"(\d\d(?:--|xx|\?\?)|\d{3}(?:x|-\?))(?![\da-z])",
    "ordinal": r"(\d+) ?(?:st|nd|rd|th|eme|er|e)(?![abd-z])",
    "tens": r"(\d*0)'?s(?![a-z])",
    "number": r"(\d\d,\d00|\d,\d{3}|\d+)(?:\.0+)?(?!\.?\d)",
    "code": r"(\d[\d.]*)",
    "numeral": rf"([{_NUMERALS}{''.join(_MULTIPLES)}]+)",
    "cycle": rf"([{_STEMS}][{_BRANCHES}])",
    "roman": rf"({'|'.join(_ROMAN[1:])})(?:th|eme|e)?(?![a-z])",
    "to": r"([-~]|\.{2,})",
    "mark": r"([(),;/:])",
    "space": r"([ .'])",
    "word": r"([a-z]+|.)",
}
_SHAPE = re.compile("|".join(_SHAPES.values()), re.ASCII)
_SHAPE_NAMES = list(_SHAPES)
_OFTEN_MISTYPED = ("century", "dynasty", "period", "millennium")


@cache
def _words() -> Lexicon[tuple[str, str]]:
    return Lexicon(
        (spelling, (row["kind"], row["value"]))
        for row in built_in("words.csv")
        for spelling in row["spellings"].split("|")
    )


def tokenise(text: str, tables: Tables) -> list[Token]:
    """The tokens that bear on the year: filler words, months and days are left out."""
    folded = fold(text)
    scanned = [token for token in _scan(folded, tables) if token.kind not in ("space", "filler")]
    tokens = _settled(_without_days(scanned))
    if tokens and tokens[0].kind == "to":
        # A dash at the start is a minus sign, unless it lost its left side: "March-April 1900".
        kind = {"-": "to", "~": "about", "?": "before"}.get(folded[0])
        tokens[:1] = [replace(tokens[0], kind=kind)] if kind else []
    return tokens


def _scan(folded: str, tables: Tables) -> Iterator[Token]:
    start = 0
    while start < len(folded):
        name_end, senses = tables.names.match(folded, start)
        word_end, words = _words().match(folded, start)
        place_end, places = tables.cultures.match(folded, start)
        shape = _SHAPE.match(folded, start)
        assert shape and shape.lastindex
        end = max(name_end, word_end, place_end, shape.end())
        text = folded[start:end]
        if end == name_end:
            yield Token("name", text, senses=senses)
        elif end == word_end:
            yield Token(words[0][0], text, words[0][1])
        elif end == place_end:
            yield Token("place", text, places[0])
        else:
            yield _shaped(_SHAPE_NAMES[shape.lastindex - 1], text, shape[shape.lastindex])
        start = end


def _shaped(shape: str, text: str, value: str) -> Token:
    match shape:
        case "day" | "day, year last" | "number":
            return Token("number", text, value.replace(",", ""))
        case "blanked":  # 18-- and 186-?, as libraries write a century and a decade.
            return Token("tens", text, value.rstrip("-x?").ljust(4, "0"))
        case "numeral":
            return Token("number", text, str(_chinese_number(value)))
        case "roman":
            return Token("ordinal", text, str(_ROMAN.index(value)))
        case "cycle":
            stem, branch = _STEMS.index(value[0]), _BRANCHES.index(value[1])
            return Token("cycle", text, str((6 * stem - 5 * branch) % 60))
        case "mark":
            return Token(value, text)
        case "word" if meant := _meant(text):
            return Token(_words().match(meant, 0)[1][0][0], text)
    return Token(shape, text, value)


@lru_cache(maxsize=4096)
def _meant(word: str) -> str | None:
    return next(iter(difflib.get_close_matches(word, _OFTEN_MISTYPED, n=1, cutoff=0.82)), None)


def _chinese_number(numerals: str) -> int:
    """Both ways of writing: 千二百三 and 一二〇三."""
    total = digits = 0
    for numeral in numerals:
        if numeral in _MULTIPLES:
            total, digits = total + (digits or 1) * _MULTIPLES[numeral], 0
        else:
            digits = digits * 10 + _NUMERALS.index(numeral)
    return total + digits


def _without_days(tokens: list[Token]) -> list[Token]:
    def kind(index: int) -> str:
        return tokens[index].kind if 0 <= index < len(tokens) else END.kind

    def is_day(index: int) -> bool:
        counted = kind(index) in ("number", "ordinal") and int(tokens[index].value) <= 31
        regnal = kind(index - 1) == "name" and kind(index + 1) == "month"
        return counted and not regnal and kind(index + 1) not in ("century", "year")

    dropped = set()
    for index, token in enumerate(tokens):
        if token.kind in ("month", "within year"):
            beside = (index - 1, index + 1) if token.kind == "month" else (index - 1,)
            dropped |= {index, *filter(is_day, beside)}
        if token.kind == "month" and kind(index - 1) == "to" and is_day(index - 2):
            dropped |= {index - 2, index - 1}  # 13-Nov-1918
    kept: list[Token] = []
    for index, token in enumerate(tokens):
        if token.kind == ")" and kept and kept[-1].kind == "(":
            kept.pop()  # All that is left of "(?)" or "(April)".
        elif index not in dropped:
            kept.append(token)
    return kept


def _settled(tokens: list[Token]) -> list[Token]:
    """Give each word of two meanings the one that its neighbours call for."""
    settled: list[Token] = []
    for token, following in zip(tokens, [*tokens[1:], END], strict=False):
        previous = settled[-1] if settled else END
        is_counted = previous.kind in ("number", "ordinal")
        is_century = is_counted and int(previous.value) <= 21
        kind = token.kind
        if kind == "century or about":
            kind = "century" if is_century else "about"
        elif kind == "decade or period":
            kind = "decade" if is_counted else "period"
        elif kind == "early or bce":
            is_bce = following.kind == "number" and previous.kind not in ("name", "period")
            kind, token = ("calendar", replace(token, value="bce")) if is_bce else ("part", token)
        elif kind == "name" and token.text == "元" and _is_era(previous):
            kind, token = "number", Token("number", token.text, "1")
        elif kind == "word" and previous.kind == "word":
            continue  # To the grammar, several unknown words are as one.
        elif kind == "to" and is_century and following.kind in ("century", "century or about"):
            continue  # "12th-century"
        elif kind == "to" and previous.kind in ("after", "before"):
            continue  # "post-1850"
        settled.append(replace(token, kind=kind))
    return settled


def _is_era(token: Token) -> bool:
    return any(sense.period.counts_years for sense in token.senses)
