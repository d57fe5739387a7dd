"""A frozen trunk's features of each view, from a graph that takes one picture."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ray_buddha.dataset.arrays import Arrays
from ray_buddha.models.settings import TrunkSettings


@dataclass(frozen=True)
class FrozenTrunk:
    graph: Callable[[Arrays], Arrays]
    settings: TrunkSettings

    def __call__(self, pixels: Arrays) -> Arrays:
        pictures: list[object] = []

        def place(picture: object) -> int:
            pictures.append(picture)
            return len(pictures) - 1

        whole = [place(picture) for picture in pixels.get("whole", [])]
        # For each view and photo, the two pictures whose embeddings are averaged.
        pairs = {"whole": [(at, at) for at in whole]}
        for view in set(self.settings.views) - {"whole"}:
            pairs[view] = []
            for photo, picture in enumerate(pixels[view]):
                # A photo with no face shows the whole figure in every view.
                if whole and np.array_equal(picture, pixels["whole"][photo]):
                    pairs[view].append(pairs["whole"][photo])
                    continue
                # Only a head is symmetric: which hand is raised tells the deity.
                at = place(picture)
                pairs[view].append((at, place(picture[:, ::-1]) if self.settings.mirror else at))
        outputs = self.graph({"whole": np.array(pictures)})
        features = {
            f"{view}_embedding": outputs["whole_embedding"][pairs[view]].mean(1)
            for view in self.settings.views
        }
        return features | ({"cells": outputs["cells"][whole]} if whole else {})
