"""A collection that is ready to train on: each row's labels, and where its crops are."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ray_buddha.catalogue.entry import Entry
from ray_buddha.catalogue.objects import statues_among
from ray_buddha.dataset.shards import Photo, read_crops
from ray_buddha.images.crops import Crops


@dataclass(frozen=True, slots=True)
class Part:
    """Some rows of a dataset that lie in one shard. It is the unit of all work on photos."""

    shard: str
    rows: list[int]
    positions: list[int]

    def __len__(self) -> int:
        return len(self.rows)

    def crops(self) -> list[Crops]:
        return read_crops(self.shard, self.positions)

    def only(self, rows: Container[int]) -> "Part":
        kept = [place for place, row in enumerate(self.rows) if row in rows]
        return Part(self.shard, [self.rows[i] for i in kept], [self.positions[i] for i in kept])


@dataclass(frozen=True)
class Dataset:
    """`entries` and `photos` run side by side, and a row is a place in both.

    A row whose photo could not be read has None, and its entry's `problem` says why.
    """

    entries: list[Entry]
    photos: list[Photo | None]
    detector: bytes | None
    notes: list[str] = field(default_factory=list)

    def rows(self, *splits: str) -> list[int]:
        """The rows that have a photo, in the given splits or in all."""
        return [
            row
            for row, (entry, photo) in enumerate(zip(self.entries, self.photos, strict=True))
            if photo and (not splits or entry.split in splits)
        ]

    def photo(self, row: int) -> Photo:
        photo = self.photos[row]
        assert photo, "only rows that `rows` lists have a photo"
        return photo

    def parts(self, rows: Iterable[int]) -> list[Part]:
        by_shard = defaultdict(list)
        for row in rows:
            by_shard[self.photo(row).shard].append(row)
        return [
            Part(shard, held, [self.photo(row).position for row in held])
            for shard, held in by_shard.items()
        ]

    def crops(self, rows: Iterable[int]) -> Iterator[tuple[int, Crops]]:
        """Rows with their crops, a shard at a time and so in no set order."""
        for part in self.parts(rows):
            yield from zip(part.rows, part.crops(), strict=True)

    def statues(self, rows: Iterable[int]) -> list[list[int]]:
        """The rows of each statue."""
        return statues_among(self.entries, rows)

    def entry_of(self, statue: list[int]) -> Entry:
        """One entry for a statue, whichever of its photos carry its date and its label."""
        entries = [self.entries[row] for row in statue]
        dated = next((entry for entry in entries if entry.is_dated), entries[0])
        return replace(dated, label=next((entry.label for entry in entries if entry.label), None))

    def only(self, rows: Sequence[int]) -> "Dataset":
        entries, photos = [self.entries[row] for row in rows], [self.photos[row] for row in rows]
        return replace(self, entries=entries, photos=photos)

    def with_splits(self, splits: Iterable[str | None]) -> "Dataset":
        pairs = zip(self.entries, splits, strict=True)
        return replace(self, entries=[replace(entry, split=split) for entry, split in pairs])
