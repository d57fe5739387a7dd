"""`prepare`: from a SOURCE to a dataset."""

from dataclasses import dataclass
from typing import Unpack

from ray_buddha import storage
from ray_buddha.catalogue.text import counted
from ray_buddha.commands.options import Options, configure
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.dataset.folder import (
    PHOTOS,
    check_destination,
    is_dataset,
    open_dataset,
    save_dataset,
)
from ray_buddha.errors import UserError
from ray_buddha.pipelines.prepare import load_dataset
from ray_buddha.pipelines.workspace import with_workspace


@dataclass(frozen=True)
class PreparedDataset:
    """It stands for its folder, so that it can be passed on as a SOURCE."""

    location: str
    photos: int
    statues: int
    with_face: int
    skipped: int

    def __fspath__(self) -> str:
        return self.location

    def __str__(self) -> str:
        return (
            f"{counted(self.photos, 'photo')} of {counted(self.statues, 'statue')}; "
            f"{self.with_face:,} with a face, {self.skipped:,} skipped.\nDataset: {self.location}"
        )


def prepare(
    source: storage.Location,
    to: storage.Location,
    *,
    overwrite: bool = False,
    **options: Unpack[Options],
) -> PreparedDataset:
    """Crop the photos and store them with their labels.

    Into an existing dataset, only new photos are decoded. Dropping most of its photos takes
    `overwrite`.
    """
    config, to = configure(options), storage.absolute(to)
    check_destination(to)
    earlier = open_dataset(to) if is_dataset(to) else None
    dataset = load_dataset(source, with_workspace(config, to), storage.join(to, PHOTOS))
    if earlier and not overwrite:
        _check_same_collection(earlier, dataset, to)
    rows = save_dataset(dataset, to).rows()
    return PreparedDataset(
        to,
        photos=len(rows),
        statues=len(dataset.statues(rows)),
        with_face=sum(dataset.photo(row).face is not None for row in rows),
        skipped=len(dataset.entries) - len(rows),
    )


def _check_same_collection(earlier: Dataset, later: Dataset, folder: str) -> None:
    """A photo that was moved keeps its hash, and one that was retouched keeps its place."""

    def marks(dataset: Dataset) -> list[tuple[object, ...]]:
        return [(dataset.photo(row).phash, dataset.entries[row].image) for row in dataset.rows()]

    before, kept = marks(earlier), {mark for pair in marks(later) for mark in pair}
    dropped = sum(map(kept.isdisjoint, before))
    if 2 * dropped > len(before):
        raise UserError(
            f"{folder} holds another collection: this would drop {dropped:,} of its "
            f"{counted(len(before), 'photo')}. Choose another folder, or add --overwrite."
        )
