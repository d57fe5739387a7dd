from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

from ray_buddha.inference.openvino_graph import Graph, export
from ray_buddha.models.building import build_trunk
from ray_buddha.models.int8 import quantise
from ray_buddha.models.settings import TrunkSettings


def test_a_picture_gets_the_same_features_alone_in_a_batch_and_beside_other_callers():
    pictures = np.random.default_rng(0).integers(0, 256, (4, 64, 64, 3), np.uint8)
    trunk = build_trunk(TrunkSettings("vit_tiny_patch16_224", "none", 64), grid=2)
    quantise(trunk.backbone, torch.tensor(pictures))
    files = export(trunk, {"whole": pictures}, half=False)
    graph = Graph(files[".xml"], files[".bin"], threads=2, exact=False)

    def features(some):
        return graph({"whole": some})["whole_embedding"]

    together = features(pictures)
    assert not np.allclose(together[0], together[1], atol=0.01)
    with ThreadPoolExecutor(4) as callers:
        for each in (map, callers.map):
            alone = np.concatenate(list(each(features, pictures[:, None])))
            np.testing.assert_allclose(alone, together, atol=1e-5)
