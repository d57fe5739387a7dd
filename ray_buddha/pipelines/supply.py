"""Feeds the training loop from a dataset's shards: through Ray Data, or by reading them here."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import torch

from ray_buddha.dataset.arrays import Arrays
from ray_buddha.dataset.dataset import Part
from ray_buddha.dataset.shards import SHARD_PHOTOS
from ray_buddha.inference.torch_graph import load_weights
from ray_buddha.models.encoder import Batch, Encoder
from ray_buddha.pipelines.planning import Lesson
from ray_buddha.training.distributed import rank, workers
from ray_buddha.training.feeds import Feed, HeldFeed, hold
from ray_buddha.training.targets import sample

if TYPE_CHECKING:
    import ray.data
    import ray.train

SHUFFLE_BATCHES = 4
# For each worker. A shard of the default's pixels takes 39 MB.
READ_AHEAD_BYTES = 256 * 2**20


def as_batch(arrays: Arrays) -> Batch:
    return {name: torch.tensor(array) for name, array in arrays.items()}


def must_stream(lesson: Lesson, hold_mb: int) -> bool:
    trunk = lesson.blueprint.settings.trunk
    size = len(lesson.targets.rows) * len(trunk.views) * trunk.size**2 * 3
    return not trunk.frozen and size > hold_mb * 2**20


def ray_dataset(lesson: Lesson) -> "ray.data.Dataset":
    """The training rows, a shard a block, in a new order each epoch."""
    import ray.data

    parts = [{"part": pickle.dumps(part)} for part in lesson.parts_of(lesson.targets.rows)]
    shuffled = ray.data.from_items(parts, override_num_blocks=len(parts)).randomize_block_order()
    return shuffled.map_batches(lesson.inputs.read_pickled, batch_size=None)


def read_ahead(workers: int) -> "ray.train.DataConfig":
    """Left to itself, Ray Data reads ahead until its share of the cluster's memory is full."""
    import ray.data
    import ray.train

    limits = ray.data.ExecutionResources.for_limits(object_store_memory=workers * READ_AHEAD_BYTES)
    return ray.train.DataConfig(execution_options=ray.data.ExecutionOptions(limits))


@dataclass(frozen=True)
class RayFeed:
    split: "ray.data.DataIterator"
    rows: int

    def __len__(self) -> int:
        return self.rows

    def batches(self, size: int) -> Iterator[Batch]:
        # Shards are mixed when they are written, so a small buffer is enough.
        batches = self.split.iter_batches(
            batch_size=size, local_shuffle_buffer_size=SHUFFLE_BATCHES * size
        )
        return map(as_batch, batches)


@dataclass(frozen=True)
class ShardFeed:
    """Reads the shards in this process, for a lone worker."""

    lesson: Lesson

    def __len__(self) -> int:
        return len(self.lesson.targets.rows)

    def batches(self, size: int) -> Iterator[Batch]:
        parts = self.lesson.parts_of(self.lesson.targets.rows)
        left: list[Batch] = []
        for place in torch.randperm(len(parts)).tolist():
            *full, last = hold([*left, as_batch(self.lesson.inputs.read(parts[place]))]).batches(
                size
            )
            yield from full
            left = [last]
        yield from left


@dataclass
class LessonSupply:
    lesson: Lesson
    hold_mb: int
    split: "ray.data.DataIterator | None" = None

    def feed(self) -> Feed:
        frozen = self.lesson.blueprint.settings.trunk.frozen
        return self._stream if frozen or must_stream(self.lesson, self.hold_mb) else self._held

    def load(self, rows: Sequence[int]) -> Iterator[Batch]:
        return (as_batch(self.lesson.inputs.read(part)) for part in self.lesson.parts_of(rows))

    def load_for_teacher(self, count: int) -> Iterator[Batch]:
        parts = self.lesson.teacher_parts
        rows = sample([row for part in parts for row in part.rows], count)
        return self.with_pixels(parts, rows[rank() :: workers()][: len(rows) // workers()])

    def with_pixels(self, parts: Iterable[Part], rows: Iterable[int]) -> Iterator[Batch]:
        """These rows' inputs, and their pixels even where the trunk is frozen."""
        inputs, wanted = self.lesson.inputs, set(rows)
        for part in filter(None, (part.only(wanted) for part in parts)):
            frozen = self.lesson.blueprint.settings.trunk.frozen
            yield as_batch(inputs.read(part) | (inputs.pixels(part) if frozen else {}))

    def load_weights(self, encoder: Encoder) -> None:
        trunk = self.lesson.inputs.trunk
        load_weights(encoder, trunk.read(f"{trunk.name}.safetensors"))

    @property
    def _stream(self) -> Feed:
        if self.split is None:
            return ShardFeed(self.lesson)
        return RayFeed(self.split, len(self.lesson.targets.rows) // workers())

    @cached_property
    def _held(self) -> HeldFeed:
        return hold(self._stream.batches(SHARD_PHOTOS))
