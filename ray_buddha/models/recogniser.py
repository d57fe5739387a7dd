"""The recogniser, DBN-GLSA: a global and a local branch, joined by one linear layer."""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from ray_buddha.models.backbones import create_backbone
from ray_buddha.models.branches import FoldLinear, GlobalBranch
from ray_buddha.models.encoder import Batch
from ray_buddha.models.glsa import GLSA, cell_centres, on_photo
from ray_buddha.models.projection import LENGTH
from ray_buddha.models.settings import RecognitionSettings, TrunkShape

# A crop's side as a share of the picture's.
CROP_SHARE = 0.25
# The local vector's length beside the global one's.
LOCAL_WEIGHT = 0.5


class PooledTokens(nn.Module):
    """The mean of the chosen cells' tokens, so that no crop passes through the trunk again."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))

    def forward(self, features: Batch, chosen: Tensor) -> Tensor:
        tokens = features["cells"].gather(1, chosen[..., None].expand(-1, -1, self.width))
        return (tokens.float().mean(1) - self.mean) * self.scale

    def fit(self, pooled: Tensor) -> None:
        std = pooled.std(0, correction=0)
        self.mean.copy_(pooled.mean(0))
        self.scale.copy_(LOCAL_WEIGHT * LENGTH / self.width**0.5 / (std + 0.1 * std.mean() + 1e-6))


class Crops(nn.Module):
    """The paper's local branch: a crop about each chosen cell, stacked as channels."""

    def __init__(self, settings: RecognitionSettings) -> None:
        super().__init__()
        self.grid, self.side = settings.grid, round(settings.trunk.size * CROP_SHARE)
        self.backbone = create_backbone(settings.trunk, channels=3 * settings.cells)
        self.width = self.backbone.shape.blocks * self.backbone.shape.channels

    def crop(self, pixels: Tensor, chosen: Tensor) -> Tensor:
        centres = cell_centres(self.grid, pixels.device).clamp(CROP_SHARE - 1, 1 - CROP_SHARE)
        offsets = cell_centres(self.side, pixels.device) * CROP_SHARE  # [side², 2]
        places = centres[chosen][:, :, None] + offsets  # [B, cells, side², 2]
        crops = functional.grid_sample(
            pixels.permute(0, 3, 1, 2).float(), places, align_corners=False
        )  # [B, 3, cells, side²]
        return torch.unflatten(crops.permute(0, 3, 2, 1).flatten(2), 1, (self.side, self.side))

    def forward(self, features: Batch, chosen: Tensor) -> Tensor:
        embedding: Tensor = self.backbone(self.crop(features["whole"], chosen))[0]
        return embedding.flatten(1)


class WholeAgain(nn.Module):
    """The paper's DBN baseline: a second network on the whole picture."""

    def __init__(self, settings: RecognitionSettings) -> None:
        super().__init__()
        self.backbone = create_backbone(settings.trunk)
        self.width = self.backbone.shape.blocks * self.backbone.shape.channels

    def forward(self, features: Batch, chosen: None) -> Tensor:
        embedding: Tensor = self.backbone(features["whole"])[0]
        return embedding.flatten(1)


class Branches(nn.Module):
    def __init__(
        self, settings: RecognitionSettings, shape: TrunkShape, main: GlobalBranch
    ) -> None:
        super().__init__()
        self.settings, self.main = settings, main
        self.glsa = GLSA(settings, shape.token_width) if settings.has_glsa else None
        self.local: PooledTokens | Crops | WholeAgain | None = None
        if settings.local == "tokens":
            self.local = PooledTokens(shape.token_width)
        elif settings.local != "none":
            self.local = Crops(settings) if settings.local == "crops" else WholeAgain(settings)
        self.width = main.width + (self.local.width if self.local else 0)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self.glsa:
            self.glsa.eval()
        return self

    def choose(self, features: Batch) -> Tensor | None:
        """The best cells that lie on the photo, [B, cells]."""
        if not self.settings.has_cells:
            return None
        allowed = on_photo(features["extent"], self.settings.grid)
        scores = (
            self.glsa(features).float() if self.glsa else self._random_scores(features, allowed)
        )
        return torch.where(allowed, scores, -1e9).topk(self.settings.cells).indices

    def _random_scores(self, features: Batch, allowed: Tensor) -> Tensor:
        """Drawn from the photo itself, so that the same photo gets the same answer."""
        source = features["whole" if self.settings.local == "crops" else "cells"]
        seed = source.flatten(1).float().mean(1, keepdim=True)
        return (1e3 * (seed + 1) * torch.arange(1, allowed.shape[1] + 1, device=seed.device)).sin()

    def join(self, features: Batch, chosen: Tensor | None) -> Tensor:
        whole = self.main.join(features)
        return torch.cat([whole, self.local(features, chosen)], -1) if self.local else whole

    def forward(self, batch: Batch) -> Tensor:
        features = self.main.features(batch)
        return self.join(features, self.choose(features))


class Recogniser(nn.Module):
    def __init__(self, body: Branches, classes: int, folds: int) -> None:
        super().__init__()
        self.body = body
        self.head = FoldLinear(folds, body.width, classes)

    def forward(self, batch: Batch) -> Batch:
        features = self.body.main.features(batch)
        chosen = self.body.choose(features)
        outputs = {
            "class_logits": self.head(self.body.join(features, chosen)).transpose(0, 1),
            "look": self.body.main.look(features),
        }
        return outputs if chosen is None else outputs | {"chosen_cells": chosen}
