"""Augmentation of whole batches, on the device that holds them."""

import torch
from torch import Tensor
from torch.nn import functional

from ray_buddha.models.encoder import Batch

VIEWS = ("head", "face", "whole")
SHIFT, ZOOM = 0.08, 0.1
MONOCHROME_SHARE = 0.25
CONTRAST, BRIGHTNESS, GRAIN = 0.25, 20.0, 6.0


def augment(batch: Batch, kind: str) -> Batch:
    if kind == "none":
        return batch
    views = {view: batch[view] for view in VIEWS if view in batch}
    if kind == "flip":
        return batch | {view: flip(pixels) for view, pixels in views.items()}
    # Only a head is symmetric: which hand is raised tells the deity.
    return batch | {
        view: as_plate(nudge(pixels if view == "whole" else flip(pixels)))
        for view, pixels in views.items()
    }


def _uniform(pixels: Tensor) -> Tensor:
    """One number from -1 to 1 for each picture."""
    return torch.rand(len(pixels), 1, 1, 1, device=pixels.device) * 2 - 1


def flip(pixels: Tensor) -> Tensor:  # [B, S, S, 3]
    return torch.where(_uniform(pixels) < 0, pixels.flip(2), pixels)


def nudge(pixels: Tensor) -> Tensor:
    """Shift and zoom a little, as another photographer would."""
    count, side = pixels.shape[:2]
    zoom = torch.eye(2, device=pixels.device) * (1 + ZOOM * _uniform(pixels)[:, 0])
    shift = (torch.rand(count, 2, 1, device=pixels.device) * 2 - 1) * SHIFT
    places = functional.affine_grid(torch.cat([zoom, shift], 2), [count, 3, side, side], False)
    moved = functional.grid_sample(
        pixels.permute(0, 3, 1, 2).float(), places, padding_mode="border", align_corners=False
    )
    return moved.permute(0, 2, 3, 1)


def as_plate(pixels: Tensor) -> Tensor:
    """Imitate a scanned book plate: often monochrome, with its own contrast and grain."""
    grey = pixels.mean(-1, keepdim=True)
    pixels = torch.where(_uniform(pixels).abs() < MONOCHROME_SHARE, grey, pixels)
    toned = (pixels - 128) * (1 + CONTRAST * _uniform(pixels)) + 128 + BRIGHTNESS * _uniform(pixels)
    return (toned + GRAIN * _uniform(pixels) * torch.randn_like(grey)).clamp(0, 255)
