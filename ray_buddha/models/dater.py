"""The dater: a global branch, and a head that answers with a distribution over years.

Inside the network years are standardised. The model's card holds the real year of each bin.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ray_buddha.models.branches import FoldLinear, GlobalBranch
from ray_buddha.models.encoder import Batch
from ray_buddha.models.settings import YEAR_BINS, DatingSettings


class YearHead(nn.Module):
    """The paper's head: one linear layer, one number."""

    bins: Tensor

    def __init__(self, folds: int, inputs: int) -> None:
        super().__init__()
        self.register_buffer("bins", torch.linspace(-3, 3, YEAR_BINS))
        self.linear = FoldLinear(folds, inputs, 1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The year, [M, B], and logits over the bins, [M, B, bins]."""
        year = self.linear(x)
        step = self.bins[1] - self.bins[0]
        return year[..., 0], -0.5 * ((self.bins - year) / step).square()


class DistributionHead(YearHead):
    """Starts from the collection's own spread of dates. The linear layer slides that earlier or
    later, which a few statues are enough to learn, and a small network then reshapes it."""

    prior: Tensor

    def __init__(self, folds: int, inputs: int, hidden: int) -> None:
        super().__init__(folds, inputs)
        self.register_buffer("prior", torch.zeros(folds, 1, YEAR_BINS))
        self.narrowing = nn.Parameter(torch.zeros(folds, 1))
        self.hidden = FoldLinear(folds, inputs, hidden, std=0.04)
        self.reshaping = FoldLinear(folds, hidden, YEAR_BINS)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        gaussian = self.linear(x) * self.bins - 3 * self.narrowing[:, None] * self.bins.square()
        logits = self.prior + gaussian + self.reshaping(functional.gelu(self.hidden(x)))
        return logits.softmax(-1) @ self.bins, logits


class Dater(nn.Module):
    def __init__(self, settings: DatingSettings, body: GlobalBranch, folds: int) -> None:
        super().__init__()
        self.body = body
        self.head = (
            YearHead(folds, body.width)
            if settings.form == "paper"
            else DistributionHead(folds, body.width, settings.hidden)
        )
        if settings.form == "paper":
            # While all answers are equal C has no gradient, so from zero C alone would not train.
            nn.init.normal_(self.head.linear.weight, std=0.01)

    def forward(self, batch: Batch) -> Batch:
        features = self.body.features(batch)
        _, logits = self.head(self.body.join(features))
        return {"year_logits": logits.transpose(0, 1), "look": self.body.look(features)}
