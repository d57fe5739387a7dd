"""Two workers must give the loss and the gradients of one, since C and R compare pairs."""

import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import distributed, nn
from torch.multiprocessing import start_processes
from torch.nn.parallel import DistributedDataParallel

from ray_buddha.models.branches import FoldLinear
from ray_buddha.models.dater import DistributionHead, YearHead
from ray_buddha.models.settings import DatingSettings
from ray_buddha.training.objectives import ClassObjective, DatingObjective
from ray_buddha.training.targets import Targets

ROWS, WIDTH, FOLDS = 12, 6, 2
KNOWN = {
    "mixed": [1, 0, 1, 1, 0, 1, 1, 1, 0, 1, 0, 1],
    "one share unlabelled": [1, 1, 0, 1, 1, 1, 0, 0, 0, 0, 0, 0],
}
CASES = [(kind, labels) for kind in ("distribution", "paper", "classes") for labels in KNOWN]


class Body(nn.Linear):
    def forward(self, batch):
        return super().forward(batch["pixels"])


def make_objective(kind, labels):
    torch.manual_seed(0)
    known = np.array(KNOWN[labels], bool)
    value = np.arange(ROWS) % 3 if kind == "classes" else np.linspace(700, 1500, ROWS, dtype="f4")
    span = np.array([0, 0, 99] * 4, "f4")
    targets = Targets(list(range(ROWS)), np.arange(ROWS) % FOLDS, known, value, span)
    body = Body(WIDTH, WIDTH)
    if kind == "classes":
        objective = ClassObjective(body, FoldLinear(FOLDS, WIDTH, 3), targets, 0.5, noise=0)
    else:
        head = YearHead(FOLDS, WIDTH) if kind == "paper" else DistributionHead(FOLDS, WIDTH, 4)
        settings = DatingSettings(form=kind, beta=2, gamma=3)
        objective = DatingObjective(body, head, targets, settings, noise=0)
    for parameter in objective.parameters():
        nn.init.normal_(parameter, std=0.3)
    return objective


def step(objective, network, share):
    batch = {"row": torch.arange(ROWS), "pixels": torch.arange(ROWS * WIDTH).view(ROWS, -1).sin()}
    losses = network({name: values[share] for name, values in batch.items()})
    losses["loss"].backward()
    gradients = {name: parameter.grad for name, parameter in objective.named_parameters()}
    return {name: loss.detach() for name, loss in losses.items()} | gradients


def worker(rank, folder):
    distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
    share = slice(rank * ROWS // 2, (rank + 1) * ROWS // 2)
    objectives = {case: make_objective(*case) for case in CASES}
    results = {case: step(o, DistributedDataParallel(o), share) for case, o in objectives.items()}
    torch.save(results, folder / f"{rank}.pt")
    distributed.destroy_process_group()


@pytest.fixture(scope="module")
def on_two_workers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ddp")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
        # A new interpreter finds this module by its path below the repository's root.
        patch.syspath_prepend(Path(__file__).parents[2])
        start_processes(worker, (folder,), nprocs=2)
    return [torch.load(folder / f"{rank}.pt") for rank in range(2)]


@pytest.mark.parametrize("case", CASES, ids=" - ".join)
def test_two_workers_give_the_loss_and_gradients_of_one(on_two_workers, case):
    objective = make_objective(*case)
    alone = step(objective, objective, slice(None))
    assert alone["body.weight"].abs().sum() > 0
    if case[0] != "classes":
        assert alone["R"] > 0 and alone["C"] > 0
    for results in on_two_workers:
        torch.testing.assert_close(results[case], alone, rtol=1e-4, atol=1e-5)
