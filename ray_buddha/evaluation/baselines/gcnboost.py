"""GCNBoost, by El Vaigh et al., as Qian et al. adapt it: a graph convolutional network on a graph
that joins photos of the same year. A photo without a training label joins by its pseudo-label."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ray_buddha.evaluation.baselines.problem import Problem
from ray_buddha.models.encoder import Batch
from ray_buddha.models.settings import Schedule
from ray_buddha.training.feeds import HeldFeed
from ray_buddha.training.loop import Journal, Stage, fit

HIDDEN = 16
SCHEDULE = Schedule(epochs=30, min_steps=300, batch_size=256, learning_rate=3e-3, augment="none")


def propagate(features: Tensor, years: Tensor) -> Tensor:
    """One step along the normalised graph. It is a union of cliques, so that is a clique's mean."""
    _, clique, sizes = years.round().unique(return_inverse=True, return_counts=True)
    sums = features.new_zeros(len(sizes), features.shape[1]).index_add(0, clique, features)
    means: Tensor = (sums / sizes[:, None])[clique]
    return means


class Network(nn.Module):
    """Two graph convolutions. After the first step a clique's nodes are equal, so that the
    second step changes nothing and is left out."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(inputs, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1))

    def forward(self, batch: Batch) -> Batch:
        return {"loss": functional.mse_loss(self.layers(batch["vector"])[:, 0], batch["year"])}


def gcnboost(problem: Problem) -> Tensor:
    assert problem.pseudo_years is not None
    links = torch.where(problem.dated, problem.years, problem.pseudo_years)
    nodes = {
        "row": torch.arange(len(links)),
        "vector": propagate(problem.standard_features, links),
        "year": problem.standard_years,
    }
    learned, held = (
        {name: values[mask] for name, values in nodes.items()}
        for mask in (problem.dated & ~problem.held_out, problem.held_out)
    )
    torch.manual_seed(problem.seed)
    network = Network(problem.features.shape[1])
    stage = Stage(
        "GCNBoost", network, HeldFeed(learned), SCHEDULE, lambda: float(network(held)["loss"])
    )
    fit(stage, Journal(), torch.device("cpu"), problem.seed)
    return problem.in_years(network.layers(nodes["vector"])[:, 0].detach())
