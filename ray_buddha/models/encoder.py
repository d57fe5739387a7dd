"""The trunk: from a photo's views to its features."""

from typing import Self

from torch import Tensor, nn
from torch.nn import functional

from ray_buddha.models.backbones import Backbone
from ray_buddha.models.settings import TrunkSettings, View

Batch = dict[str, Tensor]


def embedding_name(view: View) -> str:
    return f"{view}_embedding"


class Encoder(nn.Module):
    """Gives an embedding for each view in the batch, and the whole view's `cells`."""

    def __init__(self, backbone: Backbone, trunk: TrunkSettings, grid: int) -> None:
        super().__init__()
        self.backbone, self.views, self.grid = backbone, trunk.views, grid
        backbone.requires_grad_(trunk.train == "all")
        if trunk.train == "top":
            for parameter in backbone.top():
                parameter.requires_grad_()
        self.keeps_statistics = trunk.train != "all"

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self.keeps_statistics)

    def forward(self, batch: Batch) -> Batch:
        features = {}
        for view in self.views:
            if view not in batch:
                continue
            embedding, feature_map = self.backbone(batch[view])
            features[embedding_name(view)] = embedding
            if view == "whole":
                cells = functional.adaptive_avg_pool2d(feature_map, self.grid)
                features["cells"] = cells.flatten(2).transpose(1, 2)  # [B, N², token_width]
        return features
