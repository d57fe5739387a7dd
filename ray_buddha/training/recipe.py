"""What the recipes of both models have in common."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from ray_buddha.models.branches import GlobalBranch
from ray_buddha.models.building import build_network
from ray_buddha.models.encoder import Batch, Encoder
from ray_buddha.models.settings import Blueprint, DatingSettings, RecognitionSettings, Schedule
from ray_buddha.training.feeds import Feed, HeldFeed, Supply, hold, split, to_device, transformed
from ray_buddha.training.loop import Journal, Stage, fit
from ray_buddha.training.objectives import HeadObjective
from ray_buddha.training.targets import Targets, sample

Result = TypeVar("Result")
Memo = dict[object, Any]
Vectors = tuple[Feed, HeldFeed]

# These bound the memory of everything but the training feed.
PROJECTION_ROWS = 4096
SCORED_VECTORS, SCORED_PICTURES = 8192, 1024
READ_BATCH = 128


@dataclass(frozen=True)
class Trained:
    network: nn.Module
    # For each of `rows`, the error of a head that did not learn it. Lower is better.
    rows: Tensor
    errors: Tensor


@dataclass
class Recipe:
    """The stages that make one model. Runs on one dataset may share a `memo`, and then do not
    repeat work that their settings have in common."""

    blueprint: Blueprint
    targets: Targets
    supply: Supply
    journal: Journal = field(default_factory=Journal)
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    seed: int = 0
    memo: Memo = field(default_factory=dict)

    def train(self) -> Trained:
        raise NotImplementedError

    def run(self, stage: Stage) -> None:
        fit(stage, self.journal, self.device, self.seed)

    def once(self, name: Hashable, compute: Callable[[], Result]) -> Result:
        blueprint, targets = self.blueprint, self.targets
        data = (hash(tuple(targets.rows)), hash(targets.fold.tobytes()), blueprint.grid, self.seed)
        key = (name, type(self), blueprint.settings.trunk, data)
        if key not in self.memo:
            self.memo[key] = compute()
        result: Result = self.memo[key]
        return result

    def new_network(self, settings: DatingSettings | RecognitionSettings) -> Any:
        torch.manual_seed(self.seed)
        network = build_network(replace(self.blueprint, settings=settings))
        for module in network.modules():
            if isinstance(module, Encoder):
                self.supply.load_weights(module)
        return network.to(self.device).eval()

    def fit_projection(self, branch: GlobalBranch, values: Tensor) -> None:
        """`values` holds what each row should predict, [rows, K]."""
        projection = branch.projection
        if projection is None:
            return

        def blocks(batch: Batch) -> Batch:
            return {"row": batch["row"], "blocks": branch.blocks(branch.features(batch))}

        def fitted() -> dict[str, Any]:
            # Labelled rows come first, so that a mostly unlabelled collection still has enough.
            labelled = sample(self.targets.labelled, PROJECTION_ROWS // 2)
            others = sorted(set(self.targets.rows) - set(labelled))
            chosen = labelled + sample(others, PROJECTION_ROWS - len(labelled))
            data = transformed(self.supply.load(chosen), blocks, self.device).data
            known = torch.as_tensor(self.targets.known)[data["row"]]
            projection.cpu().fit(data["blocks"], values[data["row"]], known)
            return projection.state_dict()

        projection.load_state_dict(self.once("projection", fitted))
        projection.to(self.device)

    def vectors(self, body: nn.Module) -> Vectors:
        """A body that does not train runs once, and the head then learns from its outputs."""

        def vector(batch: Batch) -> Batch:
            return {"row": batch["row"], "vector": body(batch)}

        torch.manual_seed(self.seed)
        feed = transformed(self.supply.feed().batches(READ_BATCH), vector, self.device)
        scored = self.supply.load(sample(self.targets.scored, SCORED_VECTORS))
        return feed, transformed(scored, vector, self.device)

    def fit_head(
        self,
        name: str,
        network: nn.Module,
        objective: HeadObjective,
        schedule: Schedule,
        vectors: Vectors | None,
    ) -> Trained:
        feed, scored = vectors or (
            self.supply.feed(),
            hold(self.supply.load(sample(self.targets.scored, SCORED_PICTURES))),
        )

        @torch.no_grad()
        def errors() -> Tensor:
            batches = (to_device(batch, self.device) for batch in split(scored.data, READ_BATCH))
            return torch.cat([objective.errors(batch) for batch in batches]).cpu()

        self.run(Stage(name, objective, feed, schedule, lambda: float(errors().mean())))
        return Trained(network.eval(), scored.data["row"], errors())
