"""`prepare`: from a SOURCE to a dataset."""

from dataclasses import dataclass
from typing import Unpack

from ray_buddha import storage
from ray_buddha.commands.options import Options, configure
from ray_buddha.dataset.folder import PHOTOS, check_destination, save_dataset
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
            f"{self.photos:,} photos of {self.statues:,} statues; {self.with_face:,} with a face, "
            f"{self.skipped:,} skipped.\nDataset: {self.location}"
        )


def prepare(
    source: storage.Location, to: storage.Location, **options: Unpack[Options]
) -> PreparedDataset:
    """Crop the photos and store them with their labels. Into an existing dataset, only new photos
    are decoded."""
    config, to = configure(options), storage.absolute(to)
    check_destination(to)
    dataset = load_dataset(source, with_workspace(config, to), storage.join(to, PHOTOS))
    rows = save_dataset(dataset, to).rows()
    return PreparedDataset(
        to,
        photos=len(rows),
        statues=len(dataset.statues(rows)),
        with_face=sum(dataset.photo(row).face is not None for row in rows),
        skipped=len(dataset.entries) - len(rows),
    )
