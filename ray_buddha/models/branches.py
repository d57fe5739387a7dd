"""What both models are made of: a global branch, and heads that come one a fold."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ray_buddha.models.encoder import Batch, Encoder, embedding_name
from ray_buddha.models.projection import LENGTH, Projection
from ray_buddha.models.settings import TrunkSettings, TrunkShape


class GlobalBranch(nn.Module):
    """One vector for a photo. With a frozen trunk it has no encoder, and takes features."""

    def __init__(self, trunk: TrunkSettings, shape: TrunkShape, encoder: Encoder | None) -> None:
        super().__init__()
        self.views, self.encoder = trunk.views, encoder
        self.width = len(trunk.views) * shape.blocks * shape.channels
        self.projection = None if trunk.train == "all" else Projection(self.width)
        if self.projection:
            self.width = self.projection.matrix.shape[1]

    def features(self, batch: Batch) -> Batch:
        return batch | self.encoder(batch) if self.encoder else batch

    def blocks(self, features: Batch) -> Tensor:
        return torch.cat([features[embedding_name(view)] for view in self.views], 1)

    def join(self, features: Batch) -> Tensor:
        blocks = self.blocks(features)
        return self.projection(blocks) if self.projection else blocks.flatten(1)

    def look(self, features: Batch) -> Tensor:
        """A unit vector that is alike for photos that look alike."""
        summaries = [features[embedding_name(view)][:, 0].float() for view in self.views]
        units = [functional.normalize(summary, dim=-1) for summary in summaries]
        return torch.cat(units, -1) / math.sqrt(len(units))

    def forward(self, batch: Batch) -> Tensor:
        return self.join(self.features(batch))

    def noise(self, ridge: float, labelled: int) -> float:
        """Input noise of this size acts as a ridge penalty, and so fades as the labels grow."""
        return LENGTH * math.sqrt(ridge / labelled) if self.projection else 0.0


class FoldLinear(nn.Module):
    """One linear layer for each fold, side by side: [B, in] or [M, B, in] to [M, B, out]."""

    def __init__(self, folds: int, inputs: int, outputs: int, std: float = 0.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(folds, inputs, outputs) * std)
        self.bias = nn.Parameter(torch.zeros(folds, outputs))

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.weight + self.bias[:, None]
