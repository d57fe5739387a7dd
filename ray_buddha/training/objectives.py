"""What each stage minimises. Every loss is taken over the global batch, in full precision."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ray_buddha.models.dater import YearHead
from ray_buddha.models.encoder import Batch
from ray_buddha.models.glsa import GLSA, on_photo
from ray_buddha.models.losses.closeness import closeness
from ray_buddha.models.losses.error import (
    distribution_error,
    label_masses,
    masked_mean,
    squared_error,
)
from ray_buddha.models.losses.smoothness import smoothness
from ray_buddha.models.settings import DatingSettings
from ray_buddha.training.distributed import gather
from ray_buddha.training.targets import Targets


def mixed_precision(device: torch.device) -> torch.autocast:
    # Before Ampere, bfloat16 is only emulated.
    native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


class HeadObjective(nn.Module):
    """A head on a body. With no body, batches bring its output as `vector`."""

    fold: Tensor
    known: Tensor
    value: Tensor

    def __init__(self, body: nn.Module | None, targets: Targets, noise: float) -> None:
        super().__init__()
        self.body, self.noise = body, noise
        self.keep(fold=targets.fold, known=targets.known, value=targets.value)

    def keep(self, **labels: object) -> None:
        for name, values in labels.items():
            self.register_buffer(name, torch.as_tensor(values), persistent=False)

    def vector(self, batch: Batch) -> Tensor:
        if self.body is None:
            return batch["vector"]
        with mixed_precision(batch["row"].device):
            vector: Tensor = self.body(batch)
        return vector.float()

    def noisy(self, vector: Tensor) -> Tensor:
        return vector + self.noise * torch.randn_like(vector) if self.noise else vector

    def visible(self, rows: Tensor, folds: int) -> Tensor:
        """Which labels each head may learn from, [M, B]."""
        heads = torch.arange(folds, device=rows.device)[:, None]
        return self.known[rows] & (self.fold[rows] != heads)

    def unseen(self, outputs: Tensor, rows: Tensor) -> Tensor:
        """Each row's output from the head that did not learn it."""
        return outputs[self.fold[rows], torch.arange(len(rows), device=rows.device)]

    def errors(self, batch: Batch) -> Tensor:
        """What `Stage.score` averages."""
        raise NotImplementedError


class DatingObjective(HeadObjective):
    """αE + βC + γR."""

    mean: Tensor
    sigma: Tensor
    exact: Tensor

    def __init__(
        self,
        body: nn.Module | None,
        head: YearHead,
        targets: Targets,
        settings: DatingSettings,
        noise: float,
    ) -> None:
        super().__init__(body, targets, noise)
        self.head, self.settings, self.as_printed = head, settings, settings.form == "paper"
        centre, self.spread = targets.year_scale
        sigma = torch.as_tensor(targets.sigma)
        # The paper gives C no units. Its weights only make sense with σ left in years.
        if not self.as_printed:
            # Like a kernel density's bandwidth, the blur shrinks with the fifth root of the count.
            blur = settings.label_blur * (1000 / len(targets.labelled)) ** 0.2
            sigma = ((sigma / self.spread).square() + blur**2).sqrt()
        self.keep(mean=(self.value - centre) / self.spread, sigma=sigma, exact=targets.span == 0)

    def forward(self, batch: Batch) -> Batch:
        settings, printed = self.settings, self.as_printed
        vector = self.vector(batch)
        year, logits = (gather(output, 1) for output in self.head(self.noisy(vector)))
        rows = gather(batch["row"])
        visible, dated = self.visible(rows, len(year)), self.known[rows]
        mean, sigma, seen = self.mean[rows[dated]], self.sigma[rows[dated]], visible[:, dated]

        if printed:
            terms = {"E": squared_error(year[:, dated], mean, seen & self.exact[rows[dated]])}
        else:
            terms = {"E": distribution_error(logits[:, dated], self.head.bins, mean, sigma, seen)}
        if settings.beta:
            terms["C"] = closeness(year[:, dated], mean, sigma, seen, as_printed=printed)
        if settings.gamma:
            terms["R"] = smoothness(
                gather(vector), year, visible, ~dated, settings.length_scale, as_printed=printed
            )
        weights = {"E": settings.alpha, "C": settings.beta, "R": settings.gamma}
        terms = {name: term.mean() for name, term in terms.items()}
        return terms | {"loss": torch.stack([weights[n] * t for n, t in terms.items()]).sum()}

    def log_prior(self, labelled: list[int], folds: int) -> Tensor:
        """The spread of the dates that each head may see, [M, 1, bins]."""
        rows = torch.as_tensor(labelled, device=self.mean.device)
        masses = label_masses(self.head.bins, self.mean[rows], self.sigma[rows])
        visible = self.visible(rows, folds).float()
        return (visible @ masses / visible.sum(1, keepdim=True).clamp_min(1) + 1e-4).log()[:, None]

    def errors(self, batch: Batch) -> Tensor:
        """Years between the median of each answer and the middle of its label."""
        rows, bins = batch["row"], self.head.bins
        mass = self.unseen(self.head(self.vector(batch))[1], rows).softmax(-1)
        # How much of each bin lies below the median.
        below = ((0.5 - mass.cumsum(-1) + mass) / mass.clamp_min(1e-12)).clamp(0, 1)
        median = bins[0] + (bins[1] - bins[0]) * (below.sum(-1) - 0.5)
        return (median - self.mean[rows]).abs() * self.spread


class ClassObjective(HeadObjective):
    weight: Tensor

    def __init__(
        self,
        body: nn.Module | None,
        head: nn.Module,
        targets: Targets,
        balance: float,
        noise: float,
    ) -> None:
        super().__init__(body, targets, noise)
        self.head = head
        labels = self.value[targets.labelled]
        weight = labels.bincount(minlength=int(self.value.max()) + 1).clamp_min(1) ** -float(
            balance
        )
        self.keep(weight=weight / weight[labels].mean())

    def forward(self, batch: Batch) -> Batch:
        logits, rows = gather(self.head(self.noisy(self.vector(batch))), 1), gather(batch["row"])
        label = self.value[rows]
        surprise = -logits.log_softmax(-1)[:, torch.arange(len(rows)), label] * self.weight[label]
        return {"loss": masked_mean(surprise, self.visible(rows, len(logits))).mean()}

    def errors(self, batch: Batch) -> Tensor:
        """The Brier score, which unlike a count of mistakes is steady on few photos."""
        rows = batch["row"]
        chances = self.unseen(self.head(self.vector(batch)), rows).softmax(-1)
        return (chances - functional.one_hot(self.value[rows], chances.shape[-1])).square().sum(-1)


class SaliencyObjective(nn.Module):
    """GLSA learns the teacher's marks (Qi and Zhao, equation 12). Padding does not count."""

    def __init__(self, glsa: GLSA, grid: int) -> None:
        super().__init__()
        self.glsa, self.grid = glsa, grid

    def forward(self, batch: Batch) -> Batch:
        misses = functional.binary_cross_entropy_with_logits(
            self.glsa(batch), batch["salient"], reduction="none"
        )
        return {"loss": gather(masked_mean(misses, on_photo(batch["extent"], self.grid))).mean()}
