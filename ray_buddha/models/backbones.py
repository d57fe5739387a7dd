"""The networks that a trunk can be, behind one face: pixels in, an embedding and a map out."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ray_buddha.errors import UserError
from ray_buddha.models.iresnet import IResNet50
from ray_buddha.models.settings import TrunkSettings, TrunkShape


class Backbone(nn.Module):
    """Block 0 of an embedding is the network's own summary of the picture."""

    shape: TrunkShape
    mean: Tensor
    std: Tensor

    def __init__(self, net: nn.Module, channels: int) -> None:
        super().__init__()
        self.net: Any = net
        # Saliency is the gradient that reaches this module's output.
        self.tap = nn.Identity()
        published = getattr(net, "pretrained_cfg", {})
        for name in ("mean", "std"):
            values = torch.tensor(published.get(name, (0.5, 0.5, 0.5))) * 255
            self.register_buffer(name, values.repeat(channels // 3), persistent=False)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """[B, S, S, channels] from 0 to 255, to [B, blocks, C] and [B, token_width, H, W]."""
        # The permutation leaves the memory channels-last, which convolutions prefer.
        return self.embed(((pixels.float() - self.mean) / self.std).permute(0, 3, 1, 2))

    def embed(self, x: Tensor) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def gradient_map(self, gradient: Tensor) -> Tensor:
        """The size of the tap's gradient at each place, [B, H, W]."""
        return gradient.abs().amax(1)

    def top(self) -> list[nn.Parameter]:
        parameters = list(self.parameters())
        return parameters[-len(parameters) // 3 :]


class Transformer(Backbone):
    """A ViT. Style shows in its middle layers too, so four layers each give two blocks: the class
    token, and the mean of the central patches, where the face or the hands are."""

    def __init__(self, net: Any, channels: int) -> None:
        super().__init__(net, channels)
        depth = len(net.blocks)
        self.layers = {depth * sixths // 6 - 1 for sixths in (3, 4, 5, 6)}
        self.shape = TrunkShape(2 * len(self.layers), net.embed_dim, net.embed_dim)

    def embed(self, x: Tensor) -> tuple[Tensor, Tensor]:
        net = self.net
        tokens = net.norm_pre(net._pos_embed(net.patch_embed(x)))
        blocks: list[Tensor] = []
        for layer, block in enumerate(net.blocks):
            tokens = block(self.tap(tokens) if layer == len(net.blocks) - 2 else tokens)
            if layer in self.layers:
                normed = net.norm(tokens)
                patches = self._patches(normed)
                rim = net.patch_embed.grid_size[0] // 4
                centre = patches[:, rim : -rim or None, rim : -rim or None].mean((1, 2))
                summary = normed[:, 0] if net.has_class_token else patches.mean((1, 2))
                blocks = [summary, centre, *blocks]
        return torch.stack(blocks, 1), patches.permute(0, 3, 1, 2)

    def gradient_map(self, gradient: Tensor) -> Tensor:
        sizes: Tensor = self._patches(gradient).norm(dim=-1)
        return sizes

    def _patches(self, tokens: Tensor) -> Tensor:
        patches = tokens[:, self.net.num_prefix_tokens :]
        return torch.unflatten(patches, 1, self.net.patch_embed.grid_size)  # [B, H, W, C]


class ConvNet(Backbone):
    def __init__(self, net: Any, channels: int) -> None:
        super().__init__(net, channels)
        self.shape = TrunkShape(1, net.head_hidden_size, net.num_features)

    def embed(self, x: Tensor) -> tuple[Tensor, Tensor]:
        feature_map = self.net.forward_features(self.tap(x))
        return self.net.forward_head(feature_map)[:, None], feature_map

    def gradient_map(self, gradient: Tensor) -> Tensor:
        """Strided shortcuts favour a lattice of pixels, whatever the picture shows. A mean over
        one period of that lattice takes it away."""
        stages = getattr(self.net, "feature_info", None)
        period = stages[-1]["reduction"] if stages else 1
        sizes = super().gradient_map(gradient)
        for window in ((period, 1), (1, period)):
            sizes = functional.avg_pool2d(sizes, window, stride=1)
        # Zeros here would make every edge look less salient than the middle.
        return functional.pad(sizes, (period // 2, (period - 1) // 2) * 2, mode="replicate")


class TinyNet(nn.Sequential):
    """Learns the built-in sample in seconds. It pools by quarters, since a gesture is a place."""

    num_features = 64
    head_hidden_size = 4 * num_features

    def __init__(self, channels: int) -> None:
        super().__init__()
        widths = pairwise([channels, 16, 32, 64, 64, self.num_features])
        for (inputs, outputs), stride in zip(widths, (2, 2, 2, 1, 1), strict=True):
            self.append(nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False))
            self.append(nn.BatchNorm2d(outputs))
            self.append(nn.ReLU(inplace=True))

    def forward_features(self, x: Tensor) -> Tensor:
        feature_map: Tensor = self(x)
        return feature_map

    def forward_head(self, feature_map: Tensor) -> Tensor:
        return functional.adaptive_avg_pool2d(feature_map, 2).flatten(1)


def create_backbone(trunk: TrunkSettings, *, channels: int = 3, download: bool = False) -> Backbone:
    """A backbone with random weights, or with the hub's."""
    if trunk.name == "tiny":
        return ConvNet(TinyNet(channels), channels)
    if trunk.name == "iresnet50":
        if trunk.size != IResNet50.SIZE:
            raise UserError(f"iresnet50 takes {IResNet50.SIZE} pixels, not {trunk.size}.")
        return ConvNet(IResNet50(), channels)
    import timm

    if not timm.is_model(trunk.name):
        raise UserError(f"{trunk.name!r} is not `tiny`, `iresnet50` or the name of a timm model.")
    options: dict[str, Any] = {"pretrained": download, "num_classes": 0, "in_chans": channels}
    if trunk.is_transformer:
        if not timm.models.is_model_in_modules(trunk.name, "vision_transformer"):
            raise UserError(f"{trunk.name} is not one of timm's plain vision transformers.")
        return Transformer(timm.create_model(trunk.name, img_size=trunk.size, **options), channels)
    return ConvNet(timm.create_model(trunk.name, **options), channels)
