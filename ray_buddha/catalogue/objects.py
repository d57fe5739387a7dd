"""Photos of one statue: joining them, and settling what their rows disagree on."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from ray_buddha.catalogue.entry import SPLITS, Entry
from ray_buddha.catalogue.text import listed
from ray_buddha.catalogue.units import connected, statue_name, tied


def join_objects(entries: Sequence[Entry], pairs: Iterable[tuple[int, int]]) -> list[Entry]:
    """Make one object of each pair of near-identical photos, given by their indices.

    A statue whose rows disagree keeps neither reading, and says so in `problem`.
    """
    figures = _figures(entries)
    copies = (
        (index, (a, b))
        for a, b in pairs
        if not (figures[a] and figures[b] and figures[a] != figures[b])
        for index in (a, b)
    )
    joined = list(entries)
    for members in connected(chain(enumerate(map(statue_name, entries)), copies)):
        if len(members) == 1:
            continue
        name = min(statue_name(entries[i]) for i in members)
        by_figure: defaultdict[str | None, list[int]] = defaultdict(list)
        for i in members:
            by_figure[figures[i]].append(i)
        for indices in by_figure.values():
            photos = [replace(entries[i], object=name) for i in indices]
            for i, photo in zip(indices, _settle_dates(_settle_labels(photos)), strict=True):
                joined[i] = photo
    return settle_splits(joined)


def statues_among(entries: Sequence[Entry], rows: Iterable[int]) -> list[list[int]]:
    """These places in `entries`, by statue. The figures of a triad share a photo, and often a
    number, but each is a statue."""
    figures = _figures(entries)
    statues = defaultdict(list)
    for row in rows:
        statues[entries[row].object, figures[row]].append(row)
    return list(statues.values())


def _figures(entries: Sequence[Entry]) -> list[str | None]:
    """Which figure each row means, where rows pick different faces of one photo (a triad)."""
    faces: defaultdict[str | None, set[str | None]] = defaultdict(set)
    for entry in entries:
        faces[entry.image].add(entry.face)
    return [
        (entry.face or "main") if entry.image and len(faces[entry.image]) > 1 else None
        for entry in entries
    ]


def _settle_labels(photos: list[Entry]) -> list[Entry]:
    labels = sorted({photo.label for photo in photos if photo.label})
    if len(labels) < 2:
        return photos
    problem = f"{_same_statue(photos)} has several labels ({listed(labels)}), so none is used"
    return [replace(photo, label=None).with_problem(problem) for photo in photos]


def _settle_dates(photos: list[Entry]) -> list[Entry]:
    starts = [photo.year_from for photo in photos if photo.year_from is not None]
    ends = [photo.year_to for photo in photos if photo.year_to is not None]
    if not starts or max(starts) <= min(ends):
        return photos
    dates = listed(
        sorted({photo.date or str(photo.year_from) for photo in photos if photo.is_dated})
    )
    problem = f"{_same_statue(photos)} has dates that do not overlap ({dates}), so none is used"
    return [photo.without_date().with_problem(problem) for photo in photos]


def settle_splits(entries: Sequence[Entry]) -> list[Entry]:
    """Give a statue's photos one side. In a clash the one furthest from training wins, so that a
    row marked as test is never learned from."""
    settled = list(entries)
    if not any(entry.split for entry in entries):
        return settled
    for members in tied(entries, range(len(entries)), by_group=False):
        photos = [entries[i] for i in members]
        given = [side for side in SPLITS if any(photo.split == side for photo in photos)]
        if len(photos) == 1 or not given:
            continue
        photos = [replace(photo, split=given[-1]) for photo in photos]
        if len(given) > 1:
            sides = " and ".join(given)
            problem = f"{_same_statue(photos)} has rows in {sides}, so all go to {given[-1]}"
            photos = [photo.with_problem(problem) for photo in photos]
        for i, photo in zip(members, photos, strict=True):
            settled[i] = photo
    return settled


def _same_statue(photos: list[Entry]) -> str:
    return f"one statue, {min(map(statue_name, photos))!r},"
