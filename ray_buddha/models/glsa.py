"""GLSA, the grid-wise local self-attention of Qi and Zhao, "Saliency-Aware: Automatic Buddha
Statue Recognition". It scores how salient each cell of an N×N grid is."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from ray_buddha.models.settings import RecognitionSettings

HEADS = 4


class PixelCells(nn.Module):
    """Slices a picture into 3N² channels, and convolves each cell alone."""

    def __init__(self, grid: int, width: int) -> None:
        super().__init__()
        self.grid = grid
        cells = grid * grid
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise([3, width // 16, width // 4, width]):
            channels = cells * inputs
            layers += [
                nn.Conv2d(channels, channels, 3, stride=2, padding=1, groups=channels),
                nn.Conv2d(channels, cells * outputs, 1, groups=cells, bias=False),
                nn.BatchNorm2d(cells * outputs),
                nn.ReLU(),
            ]
        self.layers = nn.Sequential(*layers)

    def forward(self, pixels: Tensor) -> Tensor:  # [B, S, S, 3], uint8
        side = pixels.shape[1] // self.grid
        sliced = (pixels / 127.5 - 1).reshape(-1, self.grid, side, self.grid, side, 3)
        features: Tensor = self.layers(sliced.permute(0, 1, 3, 5, 2, 4).flatten(1, 3))
        return torch.unflatten(features.mean((2, 3)), 1, (self.grid**2, -1))  # [B, N², width]


def token_cells(channels: int, width: int) -> nn.Module:
    """The trunk has pooled each cell's tokens, channel by channel. This is the pointwise half."""
    return nn.Sequential(nn.LayerNorm(channels), nn.Linear(channels, width), nn.GELU())


class GroupedAttention(nn.Module):
    """Self-attention within squares of neighbouring cells (equations 4 to 8)."""

    def __init__(self, grid: int, side: int, width: int) -> None:
        super().__init__()
        self.groups, self.side = grid // side, side
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)

    def forward(self, cells: Tensor) -> Tensor:  # [B, N², width]
        groups, side, width = self.groups, self.side, cells.shape[-1]
        squares = self.qkv(self.norm(cells)).reshape(-1, groups, side, groups, side, 3 * width)
        heads = squares.transpose(2, 3).reshape(-1, side * side, 3, HEADS, width // HEADS)
        mixed = functional.scaled_dot_product_attention(*heads.permute(2, 0, 3, 1, 4).unbind())
        mixed = mixed.transpose(1, 2).reshape(-1, groups, groups, side, side, width)
        exchanged: Tensor = cells + self.out(mixed.transpose(2, 3).reshape(cells.shape))
        return exchanged


class GLSA(nn.Module):
    def __init__(self, settings: RecognitionSettings, token_width: int) -> None:
        super().__init__()
        grid, width = settings.grid, settings.glsa_width
        on_pixels = settings.local == "crops"
        self.reads = "whole" if on_pixels else "cells"
        self.stem = PixelCells(grid, width) if on_pixels else token_cells(token_width, width)
        self.position = nn.Parameter(torch.zeros(grid * grid, width))
        self.attention = GroupedAttention(grid, settings.group_side, width)
        self.score = nn.Sequential(nn.LayerNorm(width), nn.GELU(), nn.Linear(width, 1))

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        logits: Tensor = self.score(self.attention(self.stem(batch[self.reads]) + self.position))
        return logits.squeeze(-1)  # [B, N²]


def cell_centres(grid: int, device: torch.device) -> Tensor:
    """Each cell's x and y, from -1 to 1, row by row."""
    steps = (torch.arange(grid, device=device) * 2 + 1) / grid - 1
    return torch.stack([steps.repeat(grid), steps[:, None].expand(grid, grid).flatten()], -1)


def on_photo(extent: Tensor, grid: int) -> Tensor:
    """Which cells show the photo and not its padding. `extent` is its share of each side."""
    reach = extent.clamp_min(1.5 / grid)[:, None]  # the middle cells count, however thin the photo
    inside = cell_centres(grid, extent.device).abs() <= reach
    return inside[..., 0] & inside[..., 1]  # [B, N²]
