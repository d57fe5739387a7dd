"""The many names of each deity, and the one that a title names."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from ray_buddha.catalogue.text import fold

_HONORIFICS = re.compile(
    r"\b(the|buddha|bodhisattva|tathagata|nyorai|bosatsu|butsu|myoo|pusa|fo|bosal|yeorae|bul)\b"
    r"|(如来|如來|菩薩|菩萨|明王|牟尼佛?|佛|仏|보살|여래|불)$|^พระ"
)
# What follows these is the company or the home of the figure, not the figure.
_ASIDE = re.compile(r"\b(with|flanked|attended|accompanied|from|holding|bearing)\b|及|および")
_NOT_THE_FIGURE = re.compile(
    r"\b(attendants?|hands?|arms?|foot|feet|halo|mandorla|pedestal|base|throne|mount|crown|consort"
    r"|mother|disciples?|footprints?|mandala) (of|to|for)\b|^(光背|台座)|(光背|台座)$"
)
# Temples, halls and towns are named after deities: 薬師寺, Kannon-ji, the Amida Hall.
_PLACE = r"(?![寺堂院殿山]|사(?!유)| (?:ji|dera|do|temple|hall)\b)"
_ONLY_AS_LABEL = {"nikko", "mile", "taho", "hosho"}


@cache
def _deity_of_name() -> dict[str, str]:
    table = files(__package__).joinpath("deities.csv").read_text("utf-8")
    return {
        fold(name): row["deity"]
        for row in csv.DictReader(table.splitlines())
        for name in (row["deity"], *row["other_names"].split("|"))
    }


@cache
def _any_name() -> re.Pattern[str]:
    names = sorted(_deity_of_name().keys() - _ONLY_AS_LABEL, key=len, reverse=True)
    latin = "|".join(re.escape(name) for name in names if name.isascii())
    other = "|".join(re.escape(name) for name in names if not name.isascii())
    return re.compile(rf"((?<![a-z])(?:{latin})(?![a-z])|{other}){_PLACE}")


def deity_in_title(title: str) -> str | None:
    """The deity that a title is about. A bare "Buddha" names none, and nor do two equals."""
    deities = set()
    # The Met gives a title in two languages, with a bar between.
    for version in fold(title).split("|"):
        subject = _ASIDE.split(version, maxsplit=1)[0]
        if _NOT_THE_FIGURE.search(subject):
            return None
        deities |= {_deity_of_name()[name] for name in _any_name().findall(subject)}
    return deities.pop() if len(deities) == 1 else None


def deity_of_label(label: str) -> str | None:
    """The deity that a label names and no more: "Amida Nyorai", but not "Senju Kannon"."""
    names, key = _deity_of_name(), fold(label)
    return names.get(key) or names.get(fold(_HONORIFICS.sub("", key)))


def synonyms(labels: Iterable[str]) -> dict[str, list[str]]:
    """The deities that several of these labels name, each with its labels."""
    by_deity: defaultdict[str, list[str]] = defaultdict(list)
    for label in sorted(set(labels)):
        if deity := deity_of_label(label):
            by_deity[deity].append(label)
    return {deity: names for deity, names in by_deity.items() if len(names) > 1}
