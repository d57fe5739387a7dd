"""The one training loop. The dater, the teacher, GLSA and the recogniser all pass through it."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from ray_buddha.errors import UserError
from ray_buddha.models.encoder import Batch
from ray_buddha.models.settings import Schedule
from ray_buddha.training.augment import augment
from ray_buddha.training.distributed import rank, workers
from ray_buddha.training.feeds import Feed, to_device

WARM_UP = 0.1
State = dict[str, Any]


class Diverged(UserError):
    """The loss is no longer a number."""


@dataclass(frozen=True)
class Epoch:
    stage: str
    number: int
    of: int
    losses: dict[str, float]
    score: float | None
    photos: int
    seconds: float

    @property
    def photos_per_second(self) -> float:
        return self.photos / max(self.seconds, 1e-6)


class Journal:
    """Hears of each epoch, and keeps checkpoints. This one forgets both."""

    def report(self, epoch: Epoch) -> None:
        pass

    def save(self, stage: str, state: State) -> None:
        pass

    def load(self, stage: str) -> State | None:
        return None


@dataclass(frozen=True)
class Stage:
    """`objective` maps a batch to named losses, and the one named `loss` is minimised.

    `score` rates the model on rows that it does not learn from, lower being better. The weights of
    the best epoch are kept. Without it, the last are.
    """

    name: str
    objective: nn.Module
    feed: Feed
    schedule: Schedule
    score: Callable[[], float] | None = None


def fit(stage: Stage, journal: Journal, device: torch.device, seed: int = 0) -> float | None:
    """Train a stage, or go on from its checkpoint. Returns its best score."""
    objective, schedule = stage.objective.to(device), stage.schedule
    # Every batch has the same shape, so cuDNN's search for kernels is paid for once.
    torch.backends.cudnn.benchmark = True
    size = min(max(1, schedule.batch_size // workers()), len(stage.feed))
    steps_a_pass = len(stage.feed) // size
    passes = max(1, math.ceil(schedule.min_steps / schedule.epochs / steps_a_pass))
    steps = passes * steps_a_pass

    optimizer = _optimizer(objective, schedule)
    state = journal.load(stage.name) or {"epoch": 0, "score": None}
    if state["epoch"]:
        objective.load_state_dict(state["weights"])
        optimizer.load_state_dict(state["optimizer"])
    network: nn.Module = objective
    if workers() > 1:
        # The buffers hold every label, and are not worth sending again at each step.
        network = DistributedDataParallel(objective, forward_sync_buffers=False)

    for epoch in range(state["epoch"], schedule.epochs):
        started = time.monotonic()
        torch.manual_seed(hash((seed, epoch, rank())))
        objective.train()
        sums: dict[str, Tensor] = defaultdict(lambda: torch.zeros((), device=device))
        for step, batch in enumerate(_full_batches(stage.feed, size, passes), epoch * steps):
            rate = _rate(schedule, (step + 0.5) / (steps * schedule.epochs))
            for group in optimizer.param_groups:
                group["lr"] = rate * group["share"]
            losses = network(augment(to_device(batch, device), schedule.augment))
            optimizer.zero_grad()
            losses["loss"].backward()
            optimizer.step()
            for name, value in losses.items():
                sums[name] += value.detach()

        means = {name: float(total) / steps for name, total in sums.items()}
        if not math.isfinite(means["loss"]):
            raise Diverged(f"{stage.name} diverged in epoch {epoch + 1}. Lower its learning rate.")
        objective.eval()
        with torch.no_grad():
            score = stage.score() if stage.score else None
        # No later score would ever compare as better than one that is no number.
        score = math.inf if score is not None and math.isnan(score) else score
        weights = {name: value.cpu().clone() for name, value in objective.state_dict().items()}
        if score is None or state["score"] is None or score <= state["score"]:
            state |= {"score": score, "best": weights}
        state |= {"epoch": epoch + 1, "weights": weights, "optimizer": optimizer.state_dict()}
        photos, seconds = steps * size * workers(), time.monotonic() - started
        if rank() == 0:
            journal.save(stage.name, state)
            journal.report(
                Epoch(stage.name, epoch + 1, schedule.epochs, means, score, photos, seconds)
            )

    objective.load_state_dict(state["best"])
    objective.eval()
    # Batch norm's statistics differ a little by worker, and so may the epoch that each kept.
    if workers() > 1:
        for value in objective.state_dict().values():
            torch.distributed.broadcast(value, 0)
    best: float | None = state["score"]
    return best


def _full_batches(feed: Feed, size: int, passes: int) -> Iterator[Batch]:
    for _ in range(passes):
        yield from (batch for batch in feed.batches(size) if len(batch["row"]) == size)


def _optimizer(objective: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[nn.Parameter]] = defaultdict(list)
    for name, parameter in objective.named_parameters():
        if parameter.requires_grad:
            share = schedule.trunk_rate if "backbone." in name else 1.0
            decays = name.endswith("weight") and parameter.ndim > 1
            groups[share, schedule.weight_decay * decays].append(parameter)
    return torch.optim.AdamW(
        [{"params": p, "share": share, "weight_decay": wd} for (share, wd), p in groups.items()],
        fused=True,
    )


def _rate(schedule: Schedule, done: float) -> float:
    if not schedule.anneal:
        return schedule.learning_rate
    cooled = max(0.0, done - WARM_UP) / (1 - WARM_UP)
    return schedule.learning_rate * min(1, done / WARM_UP) * (1 + math.cos(math.pi * cooled)) / 2
