"""The sets of photos that a split may not part."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ray_buddha.catalogue.entry import Entry


class Stratum(NamedTuple):
    label: str | None
    dated: bool


@dataclass(frozen=True, slots=True)
class Unit:
    members: list[int]  # indices of entries
    strata: list[Stratum]  # one for each of its statues that has a date or a label


def connected(links: Iterable[tuple[int, Hashable]]) -> list[list[int]]:
    """The sets of indices that are linked to a common key, directly or through others."""
    parent: dict[int, int] = {}
    first: dict[Hashable, int] = {}

    def root(index: int) -> int:
        while (above := parent.setdefault(index, index)) != index:
            parent[index] = index = parent[above]
        return index

    for index, key in links:
        parent[root(index)] = root(first.setdefault(key, index))
    sets: defaultdict[int, list[int]] = defaultdict(list)
    for index in parent:
        sets[root(index)].append(index)
    return list(sets.values())


def statue_name(entry: Entry) -> str:
    return entry.object or entry.image or f"row {entry.row}"


def tied(entries: Sequence[Entry], indices: Iterable[int], *, by_group: bool) -> list[list[int]]:
    """The sets of entries that share a statue, a photo or, if asked, a group."""
    return connected(
        (i, key)
        for i in indices
        for key in enumerate(
            (statue_name(entries[i]), entries[i].image, by_group and entries[i].group)
        )
        if key[1]
    )


def find_units(
    entries: Sequence[Entry], indices: Iterable[int], seed: int, *, by_group: bool
) -> list[Unit]:
    """The units in a shuffled order that depends only on the seed and on each one's own name."""
    shuffled = []
    for members in tied(entries, indices, by_group=by_group):
        statues: dict[str, tuple[str, bool]] = {}
        groups = []
        for entry in map(entries.__getitem__, members):
            if entry.has_photo and (entry.label or entry.is_dated):
                label, dated = statues.get(name := statue_name(entry), ("", False))
                statues[name] = max(label, entry.label or ""), dated or entry.is_dated
            if by_group and entry.group:
                groups.append(entry.group)
        name = min(groups or (statue_name(entries[i]) for i in members))
        place = hashlib.blake2b(f"{seed} {bool(groups)} {name}".encode(), digest_size=8).digest()
        strata = [Stratum(label or None, dated) for label, dated in sorted(statues.values())]
        shuffled.append((place, Unit(members, strata)))
    return [unit for _, unit in sorted(shuffled, key=lambda pair: pair[0])]
