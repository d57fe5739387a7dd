"""A worker's share of the training rows, as batches of pixels or of features."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch

from ray_buddha.models.encoder import Batch, Encoder

Transform = Callable[[Batch], Batch]
INFERENCE_BATCH = 64


class Feed(Protocol):
    def __len__(self) -> int:
        """The rows in this worker's share. All workers have as many."""

    def batches(self, size: int) -> Iterator[Batch]:
        """One shuffled pass. Only the last batch may be short."""


class Supply(Protocol):
    """Where one model's inputs come from. Each batch has `row`: its photos' places in `Targets`."""

    def feed(self) -> Feed:
        """The training rows: features for a frozen trunk, else pixels."""

    def load(self, rows: Sequence[int]) -> Iterator[Batch]:
        """Any rows, in that same form."""

    def load_for_teacher(self, count: int) -> Iterator[Batch]:
        """This worker's share of the photos that GLSA learns from, with the whole view's pixels."""

    def load_weights(self, encoder: Encoder) -> None:
        """Give a trunk its pretrained weights, if it has any."""


@dataclass(frozen=True)
class HeldFeed:
    data: Batch

    def __len__(self) -> int:
        return len(next(iter(self.data.values())))

    def batches(self, size: int) -> Iterator[Batch]:
        for index in torch.randperm(len(self)).split(size):
            yield {name: values[index] for name, values in self.data.items()}


def hold(batches: Iterable[Batch]) -> HeldFeed:
    held = list(batches)
    return HeldFeed({name: torch.cat([batch[name] for batch in held]) for name in held[0]})


def split(batch: Batch, size: int = INFERENCE_BATCH) -> Iterator[Batch]:
    for parts in zip(*(values.split(size) for values in batch.values()), strict=True):
        yield dict(zip(batch, parts, strict=True))


def to_device(batch: Batch, device: torch.device) -> Batch:
    """Features are stored in half precision, and computed on in full."""
    # A GPU waits for its own copies. The CPU would read one that has not ended.
    queued = device.type == "cuda"
    moved = {name: values.to(device, non_blocking=queued) for name, values in batch.items()}
    return {name: v.float() if v.is_floating_point() else v for name, v in moved.items()}


@torch.no_grad()
def transformed(batches: Iterable[Batch], transform: Transform, device: torch.device) -> HeldFeed:
    """Apply something that does not train, once, and hold the result."""
    return hold(
        {name: values.cpu() for name, values in transform(to_device(batch, device)).items()}
        for large in batches
        for batch in split(large)
    )
