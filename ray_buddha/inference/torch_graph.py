"""Networks on a GPU, through torch."""

import safetensors.torch
import torch
from torch import nn

from ray_buddha.dataset.arrays import Arrays
from ray_buddha.training.feeds import to_device


def dump_weights(network: nn.Module) -> bytes:
    state = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    return safetensors.torch.save(state)


def load_weights(network: nn.Module, weights: bytes) -> None:
    network.load_state_dict(safetensors.torch.load(weights))


class TorchGraph:
    def __init__(self, network: nn.Module, weights: bytes, device: str, *, exact: bool) -> None:
        load_weights(network, weights)
        self._device, self._exact = torch.device(device), exact
        self._network = network.to(self._device).eval()

    def __call__(self, batch: Arrays) -> Arrays:
        inputs = to_device({name: torch.tensor(a) for name, a in batch.items()}, self._device)
        half = self._device.type == "cuda" and not self._exact
        with torch.inference_mode(), torch.autocast(self._device.type, torch.float16, enabled=half):
            outputs = self._network(inputs)
        return {name: t.numpy() for name, t in to_device(outputs, torch.device("cpu")).items()}
