"""One form for the many spellings of a word, and a lexicon that finds words in running text."""

import csv
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

Meaning = TypeVar("Meaning")

DATA = Path(__file__).with_name("data")
# "Qian Long", "Kan'ei", "B.C." and "pre-Angkor" are each one word, with these or without.
JOINERS = " .'-"
_MARKS = {
    "-": "‐‑‒–—―−─",
    "~": "〜∼",
    "'": "‘’ʻʼ`",
    "(": "[{【〔〈《",
    ")": "]}】〕〉》",
    ",": "、・·•",
    ";": "|。",
    " ": '"“”「」『』_*',
    "d": "đ",
}
_ACCENTS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff]")


def built_in(name: str) -> list[dict[str, str]]:
    with open(DATA / name, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@cache
def _plain_characters() -> dict[int, int]:
    variants = {row["character"]: row["variants"] for row in built_in("variants.csv")}
    digits = {str(digit): chr(ord("๐") + digit) for digit in range(10)}
    forms = _MARKS | variants | digits
    return {ord(form): ord(plain) for plain, others in forms.items() for form in others}


def fold(text: str) -> str:
    """Lower case, no accents, and one form of each dash, bracket, digit and Chinese character."""
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).lower())
    return " ".join(unicodedata.normalize("NFC", bare).translate(_plain_characters()).split())


def key(spelling: str) -> str:
    return "".join(character for character in fold(spelling) if character not in JOINERS)


def is_latin(character: str) -> bool:
    return "a" <= character <= "z"


class Lexicon(Generic[Meaning]):
    """Finds the longest known word at a position, since many scripts put no space between words."""

    def __init__(self, entries: Iterable[tuple[str, Meaning]]) -> None:
        self._meanings: dict[str, tuple[Meaning, ...]] = {}
        for spelling, meaning in entries:
            word = key(spelling)
            known = self._meanings.get(word, ())
            if meaning not in known:
                self._meanings[word] = (*known, meaning)
        self._beginnings = {word[: end + 1] for word in self._meanings for end in range(len(word))}

    def match(self, folded: str, start: int) -> tuple[int, tuple[Meaning, ...]]:
        """Where the word ends and what it may mean, or `start` and nothing."""
        found: tuple[int, tuple[Meaning, ...]] = (start, ())
        word = ""
        for end, character in enumerate(folded[start:], start + 1):
            if word and character in JOINERS:
                continue
            word += character
            if word not in self._beginnings:
                break
            cuts_a_word = is_latin(character) and is_latin(folded[end : end + 1])
            if word in self._meanings and not cuts_a_word:
                found = (end, self._meanings[word])
        return found
