"""From crops to the networks' raw outputs, on whichever runtime suits the machine."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ray_buddha.dataset.arrays import Arrays, pixel_arrays
from ray_buddha.hardware import cuda_devices
from ray_buddha.images.crops import Crops
from ray_buddha.inference.frozen_trunk import FrozenTrunk
from ray_buddha.models.settings import Blueprint, Task

Runtime = Callable[[Arrays], Arrays]


@dataclass(frozen=True)
class NetworkCard:
    blueprint: Blueprint
    # The name of the files of a frozen trunk. One that trained is inside the network.
    trunk: str | None
    started_from: str
    licence: str | None


@dataclass(frozen=True)
class Loader:
    """Loads stored networks: onto a CUDA device if `gpu` allows it and there is one."""

    read: Callable[[str], bytes]
    threads: int
    gpu: bool

    def trunk(self, name: str, blueprint: Blueprint) -> Runtime:
        return FrozenTrunk(self._graph(name, blueprint, is_trunk=True), blueprint.settings.trunk)

    def network(self, task: Task, blueprint: Blueprint) -> Runtime:
        return self._graph(task, blueprint, is_trunk=False)

    def _graph(self, name: str, blueprint: Blueprint, *, is_trunk: bool) -> Runtime:
        trunk = blueprint.settings.trunk
        heads_alone = trunk.frozen and not is_trunk
        if self.gpu and cuda_devices():
            from ray_buddha.inference.torch_graph import TorchGraph
            from ray_buddha.models.building import build_network, build_trunk

            network = build_trunk(trunk, blueprint.grid) if is_trunk else build_network(blueprint)
            return TorchGraph(network, self.read(f"{name}.safetensors"), "cuda", exact=heads_alone)
        from ray_buddha.inference.openvino_graph import Graph

        xml, weights = self.read(f"{name}.xml"), self.read(f"{name}.bin")
        return Graph(xml, weights, 1 if heads_alone else self.threads, exact=heads_alone)


class Networks:
    """Both models. A frozen trunk that they share runs once."""

    def __init__(self, load: Loader, cards: Mapping[Task, NetworkCard]) -> None:
        self._cards = cards
        self._networks = {task: load.network(task, card.blueprint) for task, card in cards.items()}
        shared = {card.trunk: card.blueprint for card in cards.values() if card.trunk}
        self._trunks = {name: load.trunk(name, blueprint) for name, blueprint in shared.items()}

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
