import pytest
import torch

from ray_buddha.errors import UserError
from ray_buddha.models.backbones import create_backbone
from ray_buddha.models.settings import TrunkSettings


def test_a_transformer_with_no_class_token_sums_up_all_its_patches():
    backbone = create_backbone(TrunkSettings("vit_medium_patch16_gap_240", size=32)).eval()
    embedding, patches = backbone(torch.rand(1, 32, 32, 3) * 255)
    assert torch.allclose(embedding[:, 0], patches.mean((2, 3)), atol=1e-5)


@pytest.mark.parametrize("name", ["vit_relpos_small_patch16_224", "no_such_network"])
def test_a_network_that_cannot_be_a_trunk_is_refused_by_name(name):
    with pytest.raises(UserError, match=name):
        create_backbone(TrunkSettings(name))
