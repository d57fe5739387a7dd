import numpy as np
import pytest

from ray_buddha.inference.frozen_trunk import FrozenTrunk
from ray_buddha.models.settings import TrunkSettings

# Pictures of two pixels. The second photo has no face, so its head is its whole figure.
PIXELS = {"whole": np.array([[[1, 3]], [[5, 7]]]), "head": np.array([[[10, 20]], [[5, 7]]])}


@pytest.mark.parametrize(("mirror", "head", "passes"), [(False, 10, 3), (True, 15, 4)])
def test_only_a_real_head_is_mirrored_and_no_picture_passes_twice(mirror, head, passes):
    seen = []

    def left_pixel(batch):
        seen.extend(batch["whole"])
        return {"whole_embedding": batch["whole"][:, 0, 0], "cells": batch["whole"][:, 0]}

    features = FrozenTrunk(left_pixel, TrunkSettings(mirror=mirror))(PIXELS)
    assert features["whole_embedding"].tolist() == [1, 5]
    assert features["head_embedding"].tolist() == [head, 5]
    assert features["cells"].tolist() == [[1, 3], [5, 7]]
    assert len(seen) == passes
