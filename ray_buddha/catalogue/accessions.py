"""Matching files to statues by accession number."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ray_buddha import storage
from ray_buddha.catalogue.listing import loose, stem

# Slashes and colons cannot stand in a file's name, so people put one of these in their place.
_GAP = r"[\s_\-/\\:,]+"
# "66.86a, b" is a statue in two parts, whose photos may be 66.86.jpg or 66.86a.jpg.
_SEVERAL_PARTS = re.compile(r"(?<=\d)[a-z]( ?[,–-] ?[a-z])+$")
_PART = re.compile(r"(?<=\d)[a-z]{1,2}$")


def match_files(
    numbers: Iterable[str], files: Iterable[tuple[Sequence[str], storage.File]]
) -> dict[str, list[storage.File]]:
    """The files of each number: those whose name, or a folder above them, starts with it.

    The longest number wins, and it must end at a break. `1979.6_back.jpg` is 1979.6, and
    neither `1979.60.jpg` nor `1979.6.2.jpg` is.
    """
    exact: defaultdict[str, set[str]] = defaultdict(set)
    alike: defaultdict[str, set[str]] = defaultdict(set)
    for number in numbers:
        exact[_key(number)].add(number)
        whole = _key(_SEVERAL_PARTS.sub("", number))
        for key in (whole, whole.replace(".", "_")):
            alike[key].add(number)
    matched: defaultdict[str, list[storage.File]] = defaultdict(list)
    for parts, file in files if exact else ():
        for start in _starts([*parts[:-1], stem(parts[-1])]):
            if found := exact.get(start) or alike.get(start) or alike.get(_PART.sub("", start)):
                if len(found) == 1:
                    matched[min(found)].append(file)
                break
    return matched


def _key(name: str) -> str:
    key = re.sub(_GAP, "_", loose(name)).strip("_")
    # A spreadsheet drops the zeros of 007.
    return key.lstrip("0") if key.isdigit() else key


def _starts(names: Sequence[str]) -> Iterator[str]:
    """What may be a number in a path: whole folder names, then ever shorter starts of names."""
    *folders, name = names
    # In `1979.6/2.jpg`, the 2 counts photos. In `2019/2019.4.jpg`, the folder is only a year.
    for folder in reversed(folders):
        if not _key(name).startswith(_key(folder)):
            yield _key(folder)
    for whole in (name, *reversed(folders)):
        yield _key(whole)
        for gap in reversed(list(re.finditer(rf"{_GAP}|\(|\.(?=\D{{3}})", whole))):
            if start := _key(whole[: gap.start()]):
                yield start
