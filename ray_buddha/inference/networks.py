"""From crops to the networks' raw outputs, on whichever runtime suits the machine."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ray_buddha.dataset.arrays import Arrays, pixel_arrays
from ray_buddha.hardware import cuda_devices
from ray_buddha.images.crops import Crops
from ray_buddha.inference.frozen_trunk import FrozenTrunk
from ray_buddha.models.settings import Blueprint, Task

Runtime = Callable[[Arrays], Arrays]
ReadFile = Callable[[str], bytes]


@dataclass(frozen=True)
class NetworkCard:
    blueprint: Blueprint
    # The name of the files of a frozen trunk. One that trained is inside the network.
    trunk: str | None
    started_from: str
    licence: str | None


def load_trunk(
    read: ReadFile, name: str, blueprint: Blueprint, threads: int, gpu: bool = True
) -> Runtime:
    graph = _load(read, name, blueprint, threads, gpu, is_trunk=True)
    return FrozenTrunk(graph, blueprint.settings.trunk)


def _load(
    read: ReadFile, name: str, blueprint: Blueprint, threads: int, gpu: bool, is_trunk: bool
) -> Runtime:
    heads_alone = blueprint.settings.trunk.frozen and not is_trunk
    if gpu and cuda_devices():
        from ray_buddha.inference.torch_graph import TorchGraph
        from ray_buddha.models.building import build_network, build_trunk

        trunk = blueprint.settings.trunk
        network = build_trunk(trunk, blueprint.grid) if is_trunk else build_network(blueprint)
        return TorchGraph(network, read(f"{name}.safetensors"), "cuda", exact=heads_alone)
    from ray_buddha.inference.openvino_graph import Graph

    xml, weights = read(f"{name}.xml"), read(f"{name}.bin")
    return Graph(xml, weights, 1 if heads_alone else threads, exact=heads_alone)


def load_network(
    read: ReadFile, task: Task, blueprint: Blueprint, threads: int, gpu: bool = True
) -> Runtime:
    return _load(read, task, blueprint, threads, gpu, is_trunk=False)


class Networks:
    """Both models. A frozen trunk that they share runs once."""

    def __init__(
        self, read: ReadFile, cards: Mapping[Task, NetworkCard], threads: int, gpu: bool = True
    ) -> None:
        self._cards = cards
        self._networks = {
            task: load_network(read, task, card.blueprint, threads, gpu)
            for task, card in cards.items()
        }
        shared = {card.trunk: card.blueprint for card in cards.values() if card.trunk}
        self._trunks = {
            name: load_trunk(read, name, plan, threads, gpu) for name, plan in shared.items()
        }

    def __call__(self, crops: Sequence[Crops]) -> Arrays:
        """`year_logits` and `class_logits` as [photo, fold, ...], `look` and `chosen_cells`."""
        inputs: dict[object, Arrays] = {}
        outputs: Arrays = {}
        for task, card in self._cards.items():
            trunk = card.blueprint.settings.trunk
            source = card.trunk or (trunk.views, trunk.size)
            if source not in inputs:
                pixels = pixel_arrays(crops, trunk)
                features = self._trunks[card.trunk](pixels) if card.trunk else None
                inputs[source] = features | {"extent": pixels["extent"]} if features else pixels
            outputs |= self._networks[task](inputs[source])
        return outputs
