"""Answers for any number of photos, from the one Predictor: here for a few, else on Ray Data."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from ray_buddha.catalogue.entry import Entry
from ray_buddha.catalogue.objects import statues_among
from ray_buddha.catalogue.text import counted
from ray_buddha.config import RunSettings
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.dataset.shards import read_crops
from ray_buddha.errors import UserError
from ray_buddha.hardware import cores
from ray_buddha.images.crops import Crops
from ray_buddha.inference.answers import Answer, Failure
from ray_buddha.inference.folder import ModelFolder
from ray_buddha.inference.predictor import Predictor, Query
from ray_buddha.pipelines import cluster
from ray_buddha.pipelines.spool import in_order
from ray_buddha.pipelines.spread import spread

Record = Answer | Failure
CHUNK_PHOTOS = 32


@dataclass(frozen=True)
class Source:
    """The photos of one PATH. Those of a dataset are cropped already."""

    location: str
    entries: list[Entry]
    dataset: Dataset | None = None

    def has_photo(self, row: int) -> bool:
        return bool(self.dataset.photos[row] if self.dataset else self.entries[row].image)

    def statues(self) -> list[list[int]]:
        """The rows of each statue, in the order that is quickest to read."""
        statues = statues_among(self.entries, filter(self.has_photo, range(len(self.entries))))
        if dataset := self.dataset:
            statues.sort(key=lambda rows: dataset.photo(rows[0]).shard)
        return statues


@dataclass(frozen=True, slots=True)
class _Photo:
    number: int
    image: str | None
    face: str | None
    # Its shard and its position there, if it is cropped.
    stored: tuple[str, int] | None


@dataclass(frozen=True, slots=True)
class _Chunk:
    statues: list[list[_Photo]]

    def __len__(self) -> int:
        return sum(map(len, self.statues))


def predict_sources(
    model: ModelFolder, sources: Sequence[Source], run: RunSettings
) -> Iterator[Record]:
    """A record for each entry, in order. The photos of one statue share a pooled answer."""
    gpu = cluster.uses_gpus(run.gpus)
    if gpu:
        cluster.check_capacity(1, gpus=True)
    statues: list[list[_Photo]] = []
    missing: list[tuple[int, Record]] = []
    start = 0
    for source in sources:
        if source.dataset and model.card.finds_faces and not source.dataset.detector:
            raise UserError(
                f"{source.location} was prepared without faces, and the model looks at them. "
                "Name its catalogue instead, or prepare it again without --no-faces."
            )
        statues += [[_photo(source, row, start) for row in rows] for rows in source.statues()]
        missing += [
            (start + row, Failure(image=entry.image, error=f"Row {entry.row}: {entry.problems[0]}"))
            for row, entry in enumerate(source.entries)
            if not source.has_photo(row)
        ]
        start += len(source.entries)
    photos = start - len(missing)
    results = spread(
        f"Looking at {counted(photos, 'photo')}",
        partial(_Worker, model, gpu),
        _chunks(statues, min(CHUNK_PHOTOS, photos / (2 * cores()))),
        gpu=gpu,
    )
    return in_order(chain(missing, chain.from_iterable(results)))


def _photo(source: Source, row: int, start: int) -> _Photo:
    entry, photo = source.entries[row], source.dataset.photo(row) if source.dataset else None
    stored = (photo.shard, photo.position) if photo else None
    return _Photo(start + row, entry.image, entry.face, stored)


def _chunks(statues: Sequence[list[_Photo]], photos: float) -> list[_Chunk]:
    chunks: list[_Chunk] = []
    for statue in statues:
        if not chunks or len(chunks[-1]) >= photos:
            chunks.append(_Chunk([]))
        chunks[-1].statues.append(statue)
    return chunks


class _Worker:
    def __init__(self, model: ModelFolder, gpu: bool, threads: int) -> None:
        self.predictor = Predictor(model, threads, gpu=gpu)

    def __call__(self, chunk: _Chunk) -> list[tuple[int, Record]]:
        fresh = [statue for statue in chunk.statues if not statue[0].stored]
        cropped = [statue for statue in chunk.statues if statue[0].stored]
        queries = [[Query(photo.image, face=photo.face) for photo in statue] for statue in fresh]
        crops = self._stored_crops([photo for statue in cropped for photo in statue])
        records = chain(
            *self.predictor.predict_statues(queries),
            *(self._answer(statue, [crops[p.number] for p in statue]) for statue in cropped),
        )
        return list(zip((photo.number for photo in chain(*fresh, *cropped)), records, strict=True))

    def _stored_crops(self, photos: Sequence[_Photo]) -> dict[int, Crops]:
        positions: defaultdict[str, dict[int, int]] = defaultdict(dict)
        for photo in photos:
            assert photo.stored
            positions[photo.stored[0]][photo.number] = photo.stored[1]
        crops = {
            number: found
            for shard, held in positions.items()
            for number, found in zip(held, read_crops(shard, list(held.values())), strict=True)
        }
        if self.predictor.card.finds_faces:
            return crops
        return {n: replace(c, head=None, faces=[], face=None) for n, c in crops.items()}

    def _answer(self, statue: Sequence[_Photo], crops: Sequence[Crops]) -> list[Answer]:
        pooled = self.predictor.answer(None, crops, self.predictor.networks(crops))
        own = ("face", "faces", "width", "height")
        return [
            pooled.model_copy(update={"image": photo.image} | {n: getattr(c, n) for n in own})
            for photo, c in zip(statue, crops, strict=True)
        ]
