"""A transformer's linear layers in 8 bits, in a form that OpenVINO turns into integer kernels.

Each token is scaled by its own largest value, so no picture can overflow the range, and none
affects another. Channels are first evened out as in Xiao et al., "SmoothQuant: Accurate and
Efficient Post-Training Quantization for Large Language Models".
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

# Without VNNI, a processor adds pairs of products in 16 bits, which 8-bit weights would overflow.
LARGEST_WEIGHT = 63


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear, examples: Tensor) -> None:  # [tokens, channels]
        super().__init__()
        weight, mean = layer.weight, examples.mean(0)
        reach = (examples - mean).abs().amax(0)
        strength = weight.square().mean(0).sqrt()
        scale = ((reach + 0.1 * reach.mean() + 1e-6) / strength.clamp_min(1e-5)).sqrt()
        self.gain, self.shift = 1 / scale, -mean / scale
        self.weight = (weight * scale)[..., None, None]
        self.steps = self.weight.abs().amax((1, 2, 3)).clamp_min(1e-8) / LARGEST_WEIGHT
        self.zeros = torch.zeros_like(self.steps, dtype=torch.int32)
        self.bias = layer(mean)

    def forward(self, tokens: Tensor) -> Tensor:  # [B, tokens, channels]
        tokens = tokens * self.gain + self.shift
        peak = tokens.abs().amax(-1, keepdim=True) + 1e-6
        row = (tokens * (1 / peak))[:, None].permute(0, 3, 1, 2)
        # On AVX2, OpenVINO's integer convolution is twice as fast as its integer matrix product.
        product = functional.conv2d(
            torch.fake_quantize_per_tensor_affine(row, 1 / 127, 0, -128, 127),
            torch.fake_quantize_per_channel_affine(
                self.weight, self.steps, self.zeros, 0, -128, 127
            ),
        )
        outputs: Tensor = product.permute(0, 2, 3, 1)[:, 0] * peak + self.bias
        return outputs


@torch.no_grad()
def quantise(network: nn.Module, pixels: Tensor) -> None:
    """Replace the linear layers. The pictures only show how large each channel usually is."""
    replacements: dict[str, Int8Linear] = {}

    def watch(name: str, layer: nn.Linear) -> torch.utils.hooks.RemovableHandle:
        def replace(_: nn.Module, inputs: tuple[Tensor]) -> None:
            hooks.pop(name).remove()
            if inputs[0].ndim == 3:
                replacements[name] = Int8Linear(layer, inputs[0].flatten(0, 1))

        return layer.register_forward_pre_hook(replace)

    hooks = {n: watch(n, m) for n, m in network.named_modules() if isinstance(m, nn.Linear)}
    network.eval()(pixels)
    for name, layer in replacements.items():
        network.set_submodule(name, layer)
