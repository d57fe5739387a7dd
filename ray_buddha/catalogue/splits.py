"""Train, validation and test: whole statues and groups, drawn evenly from every class."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from ray_buddha.catalogue.entry import SPLITS, TEST, TRAIN, VALIDATION, Entry
from ray_buddha.catalogue.objects import settle_splits
from ray_buddha.catalogue.settings import CatalogueSettings
from ray_buddha.catalogue.text import listed
from ray_buddha.catalogue.units import Stratum, Unit, find_units
from ray_buddha.console import warn

# Groups stay whole unless that leaves a side with less than this much of its share.
USABLE_SHARE = 0.4


def assign_splits(entries: Sequence[Entry], settings: CatalogueSettings, seed: int) -> list[Entry]:
    """Give each photo a side. Where the catalogue names rows for a side, no others join them.

    Each side takes units in the order of a hash of their names until it has its share, so a new
    or corrected row moves only the few units at that boundary.
    """
    entries = settle_splits(entries)
    photos = [i for i, entry in enumerate(entries) if entry.has_photo]
    groups = find_units(entries, photos, seed, by_group=True)
    has_groups = any(entry.group for entry in entries)
    statues = find_units(entries, photos, seed, by_group=False) if has_groups else groups

    sides = {i: side for i in photos if (side := entries[i].split)}
    for group in groups:
        if given := {sides[i] for i in group.members if i in sides}:
            side = min(given, key=SPLITS.index)
            sides.update({i: side for i in group.members if i not in sides})

    named = set(sides.values())
    if TEST not in named:
        free = {i for i in photos if i not in sides}
        sides |= dict.fromkeys(_draw(groups, statues, sides, free, settings.test_share), TEST)
    if VALIDATION not in named:
        free = {i for i in photos if sides.get(i, TRAIN) == TRAIN}
        # From the other end of the order, so that the two sides do not push each other along.
        drawn = _draw(groups[::-1], statues[::-1], sides, free, settings.validation_share)
        sides |= dict.fromkeys(drawn, VALIDATION)
    return [
        replace(entry, split=sides.get(i, TRAIN)) if entry.has_photo else entry
        for i, entry in enumerate(entries)
    ]


class _Draw:
    """One held-out side, as it fills."""

    def __init__(self, statues: list[Unit], sides: dict[int, str], share: float) -> None:
        self.share = share
        self.members: set[int] = set()
        self.total: Counter[Stratum] = Counter()
        self.drawn: Counter[Stratum] = Counter()
        self.in_train: Counter[Hashable] = Counter()
        for unit in statues:
            trains = sides.get(unit.members[0], TRAIN) == TRAIN
            for stratum in unit.strata:
                self.total[stratum] += 1
                for lesson in _lessons(stratum):
                    self.in_train[lesson] += trains

    def fill(self, units: list[Unit], kind: Callable[[Stratum], Hashable]) -> None:
        """Take each unit that brings the kinds in it nearer to their shares."""
        total, drawn = _regroup(self.total, kind), _regroup(self.drawn, kind)
        # Even a tiny collection holds out one statue.
        least = 1 if kind is _tasks else 0
        wanted = {key: max(self.share * count, least) for key, count in total.items()}
        for unit in units:
            counts = _count(unit, kind)
            # The change in the sum of (drawn - wanted)² / total.
            change = sum(n * (2 * (drawn[k] - wanted[k]) + n) / total[k] for k, n in counts.items())
            if change < 0 and unit.members[0] not in self.members and self._take(unit):
                drawn.update(counts)

    def _take(self, unit: Unit) -> bool:
        lessons = Counter(lesson for stratum in unit.strata for lesson in _lessons(stratum))
        if any(self.in_train[lesson] <= count for lesson, count in lessons.items()):
            return False
        self.in_train.subtract(lessons)
        self.drawn.update(unit.strata)
        self.members.update(unit.members)
        return True

    def lacks(self, task: Callable[[Stratum], bool]) -> bool:
        wanted = self.share * _regroup(self.total, task)[True]
        return wanted >= 1 and _regroup(self.drawn, task)[True] < USABLE_SHARE * wanted


def _draw(
    groups: list[Unit], statues: list[Unit], sides: dict[int, str], free: set[int], share: float
) -> set[int]:
    if not share:
        return set()
    draw = _Draw(statues, sides, share)

    def fill(units: list[Unit]) -> None:
        units = [unit for unit in units if unit.strata and free.issuperset(unit.members)]
        draw.fill(units, lambda stratum: stratum)
        # Classes too small to be owed a statue each are still owed some between them.
        draw.fill(units, _tasks)

    fill(groups)
    for task in (lambda stratum: stratum.dated, lambda stratum: stratum.label is not None):
        if draw.lacks(task):
            fill([unit for unit in statues if any(map(task, unit.strata))])
    return draw.members


def _tasks(stratum: Stratum) -> Hashable:
    return stratum.label is not None, stratum.dated


def _lessons(stratum: Stratum) -> list[Hashable]:
    """What training would lose with its last statue of this kind: a class, or dates."""
    return [lesson for lesson in stratum if lesson]


def _count(unit: Unit, kind: Callable[[Stratum], Hashable]) -> dict[Hashable, int]:
    counts: dict[Hashable, int] = {}
    for key in map(kind, unit.strata):
        counts[key] = counts.get(key, 0) + 1
    return counts


def _regroup(counts: Counter[Stratum], kind: Callable[[Stratum], Hashable]) -> Counter[Hashable]:
    regrouped: Counter[Hashable] = Counter()
    for stratum, count in counts.items():
        regrouped[kind(stratum)] += count
    return regrouped


def assign_folds(entries: Sequence[Entry], folds: int, seed: int) -> list[int]:
    """A fold for each entry, with statues and groups whole and every class spread evenly.

    With fewer statues than folds, some folds are empty.
    """
    everything = range(len(entries))
    fold_of, held = _deal(find_units(entries, everything, seed, by_group=True), folds)
    if any(entry.group for entry in entries) and not _are_usable(held):
        warn(f"The groups are too few or too uneven for {folds} folds, so folds share groups.")
        fold_of, _ = _deal(find_units(entries, everything, seed, by_group=False), folds)
    return [fold_of[i] for i in everything]


def _are_usable(folds: list[Counter[Stratum]]) -> bool:
    """No fold is nearly empty, and most statues have their class in another fold to learn from."""
    sizes = [fold.total() for fold in folds]
    classes = [_regroup(fold, lambda stratum: stratum.label) for fold in folds]
    spread = Counter(label for fold in classes for label in fold)
    alone = [n for fold in classes for label, n in fold.items() if label and spread[label] == 1]
    return min(sizes) >= USABLE_SHARE * sum(sizes) / len(folds) and 2 * sum(alone) <= sum(sizes)


def _deal(units: list[Unit], folds: int) -> tuple[dict[int, int], list[Counter[Stratum]]]:
    """Deal the units, largest first, each to the fold that has least of what it holds."""
    total = Counter(stratum for unit in units for stratum in unit.strata)
    held: list[Counter[Stratum]] = [Counter() for _ in range(folds)]
    sizes, photos = [0] * folds, [0] * folds
    fold_of: dict[int, int] = {}
    for unit in sorted(units, key=lambda unit: -len(unit.strata)):
        crowding = [
            (sum(counts[s] / total[s] for s in unit.strata), size if unit.strata else 0, n)
            for counts, size, n in zip(held, sizes, photos, strict=True)
        ]
        fold = crowding.index(min(crowding))
        held[fold].update(unit.strata)
        sizes[fold] += len(unit.strata)
        photos[fold] += len(unit.members)
        fold_of.update(dict.fromkeys(unit.members, fold))
    return fold_of, held


def split_notes(entries: Sequence[Entry]) -> list[str]:
    """What someone who reads the test's figures should know about the split."""
    of_group: defaultdict[str, set[str]] = defaultdict(set)
    of_label: defaultdict[str, set[str]] = defaultdict(set)
    for entry in entries:
        if entry.has_photo and entry.split:
            if entry.group:
                of_group[entry.group].add(entry.split)
            if entry.label:
                of_label[entry.label].add(entry.split)
    notes = []
    if cut := sorted(name for name, sides in of_group.items() if len(sides) > 1 and TEST in sides):
        notes.append(
            f"Groups both in the test and outside it: {listed(cut)}. The split column says so, or "
            "whole groups left too little to test on. Results may flatter a new group."
        )
    if cut := sorted(name for name, sides in of_group.items() if sides == {TRAIN, VALIDATION}):
        notes.append(
            f"Groups in both train and validation: {listed(cut)}. The split column says so, or "
            "whole groups left too little to validate on."
        )
    if untested := sorted(name for name, sides in of_label.items() if TEST not in sides):
        notes.append(f"Classes with no test photo, and so no score: {listed(untested, 12)}.")
    if unseen := sorted(name for name, sides in of_label.items() if TRAIN not in sides):
        notes.append(f"Classes that the split column leaves out of training: {listed(unseen, 12)}.")
    return notes
