"""The page that `check` writes: one file, with its pictures inside."""

import base64
import random
from collections.abc import Sequence
from dataclasses import dataclass, field

from ray_buddha import storage
from ray_buddha.catalogue.dates import DateRange
from ray_buddha.catalogue.entry import NO_PHOTO, Entry
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.images.crops import Crops
from ray_buddha.images.views import face_thumbnails, thumbnail
from ray_buddha.templating import template

# About 10 MB of pictures, which a browser opens at once.
MOST_PHOTOS = 1000
MOST_FACES = 8
PHOTO_SIDE = 200
FACE_SIDE = 96
_TITLE_END = b"ray-buddha check</title>"


@dataclass(frozen=True, slots=True)
class _Face:
    number: int | None  # None for a box that the catalogue gave
    jpeg: bytes
    is_used: bool


@dataclass(slots=True)
class _Line:
    entry: Entry
    tags: list[str]
    jpeg: bytes | None = None
    faces: list[_Face] = field(default_factory=list)
    more_faces: int = 0


def render_page(
    source: str, dataset: Dataset, counts: dict[str, str], notes: list[str], copies: set[int]
) -> str:
    lines = {
        row: _Line(dataset.entries[row], _tags(dataset, row, copies))
        for row in _shown(dataset.entries)
    }
    for row, crops in dataset.crops(row for row in lines if dataset.photos[row]):
        lines[row].jpeg = thumbnail(crops.whole, PHOTO_SIDE)
        lines[row].faces = _faces(crops)
        lines[row].more_faces = max(0, len(crops.faces) - MOST_FACES)
    home = source if storage.is_folder(source) else storage.parent(source)
    page = template(
        __package__,
        "check.html",
        base64=lambda data: base64.b64encode(data).decode(),
        years=lambda entry: DateRange(entry.year_from, entry.year_to, "range"),
        short=lambda image: image.removeprefix(f"{home}/"),
    )
    return page.render(
        source=source,
        name=storage.name(source),
        counts=counts,
        notes=notes,
        lines=list(lines.values()),
        total=len(dataset.entries),
        has_photos=any(line.jpeg for line in lines.values()),
        has_faces=dataset.detector is not None,
    )


def is_check_page(location: str) -> bool:
    return bool(storage.stat(location)) and _TITLE_END in storage.read_bytes(location)


def _shown(entries: Sequence[Entry]) -> list[int]:
    """Every row or, of a huge collection, the problems and a sample of the rest."""
    order = random.Random(0).sample(range(len(entries)), len(entries))
    troubled = [row for row in order if entries[row].problem]
    troubled.sort(key=lambda row: entries[row].has_problem(NO_PHOTO))
    first = troubled[: MOST_PHOTOS * 3 // 4]
    sound = [row for row in order if not entries[row].problem]
    return sorted([*first, *sound, *troubled[len(first) :]][:MOST_PHOTOS])


def _tags(dataset: Dataset, row: int, copies: set[int]) -> list[str]:
    entry, photo = dataset.entries[row], dataset.photos[row]
    applies = {
        "problem": entry.problem,
        "undated": not entry.is_dated,
        "unlabelled": not entry.label,
        "faceless": photo and dataset.detector and not photo.face,
        "several": photo and len(photo.faces) > 1,
        "duplicate": row in copies,
    }
    return [tag for tag, holds in applies.items() if holds]


def _faces(crops: Crops) -> list[_Face]:
    numbered: list[tuple[int | None, list[int]]] = [*enumerate(crops.faces[:MOST_FACES], 1)]
    if crops.face and crops.face not in crops.faces[:MOST_FACES]:
        found = crops.face in crops.faces
        numbered.append((crops.faces.index(crops.face) + 1 if found else None, crops.face))
    boxes = [box for _, box in numbered]
    jpegs = face_thumbnails(crops.whole, boxes, crops.width, crops.height, FACE_SIDE)
    faces = []
    for (number, box), jpeg in zip(numbered, jpegs, strict=True):
        # For the face in use, the very crop that the model sees.
        head = crops.head if box == crops.face else None
        faces.append(_Face(number, thumbnail(head, FACE_SIDE) if head else jpeg, bool(head)))
    return faces
