"""GLSA, and the paper's local branch."""

from dataclasses import replace

import pytest
import torch

from ray_buddha.config import load_config
from ray_buddha.errors import UserError
from ray_buddha.models.backbones import create_backbone
from ray_buddha.models.building import build_network
from ray_buddha.models.glsa import GLSA
from ray_buddha.models.recogniser import Crops
from ray_buddha.models.settings import Blueprint, RecognitionSettings, TrunkSettings, TrunkShape
from ray_buddha.pipelines.compare.cost import cost_of

TINY = TrunkSettings(name="tiny", weights="none", size=64, views=("whole",), train="all")


def on_pixels(**changes):
    return RecognitionSettings(local="crops", trunk=TINY, grid=8, **changes)


@pytest.mark.parametrize("local", ["crops", "tokens"])
@pytest.mark.parametrize(
    ("proximity", "rows", "columns"),
    [(1, [2], [5]), (4, [2, 3], [4, 5]), (16, range(4), range(4, 8)), (64, range(8), range(8))],
)
def test_a_cell_reaches_its_own_group_and_no_other(local, proximity, rows, columns):
    torch.manual_seed(0)
    glsa = GLSA(replace(on_pixels(proximity=proximity), local=local), token_width=16)
    batch = {"whole": torch.rand(1, 64, 64, 3) * 255, "cells": torch.randn(1, 64, 16)}
    changed = {name: values.clone() for name, values in batch.items()}
    changed["whole"][0, 16:24, 40:48] = 255
    changed["cells"][0, 2 * 8 + 5] = torch.randn(16)
    glsa.double().eval()
    before, after = (glsa({name: v.double() for name, v in b.items()}) for b in (batch, changed))
    moved = (before != after).reshape(8, 8).nonzero().tolist()
    assert moved == [[row, column] for row in rows for column in columns]


def test_a_proximity_that_does_not_tile_the_grid_is_refused():
    with pytest.raises(UserError, match="choose from 1, 4, 16, 64"):
        load_config(overrides={"recognition.grid": 8, "recognition.proximity": 9})


def test_crops_are_the_pixels_about_each_cell_stacked_as_channels():
    pixels = torch.rand(1, 64, 64, 3) * 255
    crops = Crops(on_pixels(cells=2)).crop(pixels, torch.tensor([[2 * 8 + 5, 0]]))
    assert torch.allclose(crops[..., :3], pixels[:, 12:28, 36:52], atol=0.01)
    # A corner's crop is moved inwards, so that it stays whole.
    assert torch.allclose(crops[..., 3:], pixels[:, :16, :16], atol=0.01)


@pytest.mark.parametrize("choice", ["glsa", "random"])
def test_no_cell_is_chosen_from_the_padding(choice):
    blueprint = Blueprint(on_pixels(choice=choice), TrunkShape(1, 256, 64), 8, folds=1, classes=3)
    tall = {"whole": torch.rand(4, 64, 64, 3) * 255, "extent": torch.tensor([[0.5, 1]] * 4)}
    columns = build_network(blueprint).eval()(tall)["chosen_cells"] % 8
    assert set(columns.flatten().tolist()) <= {2, 3, 4, 5}


def test_a_resnets_saliency_does_not_show_the_lattice_of_its_strides():
    gradient = torch.zeros(1, 3, 96, 96)
    gradient[..., ::32, ::32] = 1
    gradient[..., 20, 70] = 1
    sizes = create_backbone(replace(TINY, name="resnet18")).gradient_map(gradient)[0] * 32**2
    assert sizes.shape == (96, 96)
    assert sizes[20, 70] == 2
    assert sizes[40:].unique().tolist() == [1]


def test_the_papers_glsa_and_local_branch_add_at_most_15_percent_to_a_resnet18():
    settings = load_config("paper").recognition
    assert (settings.trunk.name, settings.trunk.size) == ("resnet18", 224)
    alone, dbn, dbn_glsa = (
        cost_of(Blueprint(replace(settings, local=local), TrunkShape(1, 512, 512), 8, 1, classes=6))
        for local in ("none", "whole", settings.local)
    )
    # He et al. give 1.8 billion for ResNet-18.
    assert alone.multiply_adds == pytest.approx(1.8e9, rel=0.01)
    assert dbn.multiply_adds == 2 * alone.multiply_adds
    assert 1.02 < dbn_glsa.multiply_adds / alone.multiply_adds <= 1.15
    assert alone.frozen == dbn.frozen == 0 < dbn_glsa.frozen
