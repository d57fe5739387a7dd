import numpy as np
import pytest
import torch
from torch import nn

from ray_buddha.inference.openvino_graph import Graph, export
from ray_buddha.models.backbones import create_backbone
from ray_buddha.models.encoder import Encoder
from ray_buddha.models.int8 import Int8Linear, quantise
from ray_buddha.models.settings import TrunkSettings

TRUNK = TrunkSettings("vit_tiny_patch16_224", "none", 64, ("whole",), "none")


@pytest.mark.parametrize("size", [0.1, 1, 100])
@torch.no_grad()
def test_a_layer_stays_close_even_far_outside_its_examples(size):
    torch.manual_seed(0)
    layer, loud = nn.Linear(64, 32), torch.ones(64).index_fill(0, torch.tensor(3), 50)
    quantised = Int8Linear(layer, torch.randn(200, 64) * loud)
    tokens = torch.randn(2, 9, 64) * loud * size
    assert 0 < (quantised(tokens) - layer(tokens)).norm() < 0.03 * layer(tokens).norm()


@torch.no_grad()
def test_the_exported_graph_is_small_and_close_to_float():
    torch.manual_seed(0)
    encoder = Encoder(create_backbone(TRUNK), TRUNK, 2).eval()
    pixels = torch.randint(256, (6, 64, 64, 3), dtype=torch.uint8)
    expected = encoder({"whole": pixels[3:]})["whole_embedding"].numpy()
    weights = sum(parameter.numel() for parameter in encoder.parameters())

    quantise(encoder.backbone, pixels[:3])
    files = export(encoder, {"whole": pixels.numpy()}, half=False)
    graph = Graph(files[".xml"], files[".bin"], threads=4, exact=False)
    found = graph({"whole": pixels[3:].numpy()})["whole_embedding"]
    assert len(files[".bin"]) < 1.5 * weights
    assert np.linalg.norm(found - expected) < 0.05 * np.linalg.norm(expected)
    assert np.array_equal(graph({"whole": pixels[4:5].numpy()})["whole_embedding"][0], found[1])
