"""The splits that all rows share."""

from dataclasses import replace

from ray_buddha.catalogue.entry import TEST, TRAIN, Entry
from ray_buddha.catalogue.splits import assign_folds, assign_splits
from ray_buddha.config import Config
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.errors import UserError


def deal(dataset: Dataset, config: Config, folds: int | None) -> list[Dataset]:
    """The dataset's own split, or one for each fold, in which that fold is the test."""
    if folds is None:
        return [dataset]
    rows = dataset.rows()
    statues = map(dataset.entry_of, dataset.statues(rows))
    if folds > (labelled := sum(entry.is_dated or bool(entry.label) for entry in statues)):
        raise UserError(
            f"{folds:,} folds need as many labelled statues, and there are {labelled:,}."
        )
    dealt = assign_folds([dataset.entries[row] for row in rows], folds, config.seed)
    fold_of = dict(zip(rows, dealt, strict=True))
    everything = range(len(dataset.entries))
    sides = ([TEST if fold_of.get(row) == k else TRAIN for row in everything] for k in range(folds))
    return [_drawn(dataset, dataset.with_splits(side).entries, config) for side in sides]


def by_photo(dataset: Dataset, config: Config) -> Dataset:
    """The dataset as if no two photos had a statue or a group in common."""
    entries = [
        replace(entry, object=f"photo {row}", group=None, split=None)
        for row, entry in enumerate(dataset.entries)
    ]
    return _drawn(dataset, entries, config)


def has_related_photos(dataset: Dataset) -> bool:
    entries = [dataset.entries[row] for row in dataset.rows()]
    return len({entry.group or entry.object for entry in entries}) < len(entries)


def _drawn(dataset: Dataset, entries: list[Entry], config: Config) -> Dataset:
    """Draw the sides that the entries do not name."""
    return replace(dataset, entries=assign_splits(entries, config.catalogue, config.seed))
