"""A model's inputs, a shard at a time: pixels, or a frozen trunk's features, made once."""

import pickle
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ray_buddha import storage
from ray_buddha.dataset.arrays import (
    Arrays,
    concatenate,
    pixel_arrays,
    read_arrays,
    take,
    write_arrays,
)
from ray_buddha.dataset.dataset import Part
from ray_buddha.dataset.shards import list_shards, read_crops
from ray_buddha.inference.networks import Loader
from ray_buddha.models.settings import Blueprint, RecognitionSettings
from ray_buddha.pipelines.spread import spread
from ray_buddha.pipelines.trunks import StoredTrunk

ENCODE_BATCH = 32


@dataclass(frozen=True)
class Inputs:
    blueprint: Blueprint
    trunk: StoredTrunk

    def read(self, part: Part) -> Arrays:
        """What the network takes for these rows, and `row`."""
        settings = self.blueprint.settings
        if not settings.trunk.frozen:
            return self.pixels(part)
        names = [f"{view}_embedding" for view in settings.trunk.views]
        if isinstance(settings, RecognitionSettings) and "whole" in settings.trunk.views:
            names += ["cells", "extent"]
        features = take(read_arrays(self.features_of(part.shard), names), part.positions)
        return features | {"row": np.array(part.rows)}

    def read_pickled(self, block: Arrays) -> Arrays:
        """`read`, as a step of Ray Data."""
        return concatenate([self.read(pickle.loads(part)) for part in block["part"]])

    def pixels(self, part: Part) -> Arrays:
        pixels = pixel_arrays(part.crops(), self.blueprint.settings.trunk)
        return pixels | {"row": np.array(part.rows)}

    def features_of(self, shard: str) -> str:
        return storage.join(self.trunk.folder, "features", storage.name(shard))

    def encode(self, parts: Iterable[Part], *, gpu: bool) -> None:
        """Pass the shards that have no features yet through a frozen trunk."""
        if not self.blueprint.settings.trunk.frozen:
            return
        done = set(list_shards(storage.join(self.trunk.folder, "features")))
        new = [part for part in parts if self.features_of(part.shard) not in done]
        title = f"Encoding {sum(map(len, new)):,} photos"
        list(spread(title, partial(_ShardEncoder, self, gpu), new, gpu=gpu))


class _ShardEncoder:
    def __init__(self, inputs: Inputs, gpu: bool, threads: int) -> None:
        self.inputs = inputs
        load = Loader(inputs.trunk.read, threads, gpu)
        self.trunk = load.trunk(inputs.trunk.name, inputs.blueprint)

    def __call__(self, part: Part) -> None:
        crops, batches = read_crops(part.shard), []
        for start in range(0, len(crops), ENCODE_BATCH):
            pixels = pixel_arrays(
                crops[start : start + ENCODE_BATCH], self.inputs.blueprint.settings.trunk
            )
            features = {name: a.astype(np.float16) for name, a in self.trunk(pixels).items()}
            batches.append(features | {"extent": pixels["extent"]})
        write_arrays(self.inputs.features_of(part.shard), concatenate(batches))
