"""Semi-supervised deep kernel learning, by Jean, Xie and Ermon: a Gaussian process on a small
network's output. It makes the labels likely, and is sure of itself on the unlabelled photos."""

import torch
from torch import Tensor, nn

from ray_buddha.evaluation.baselines.problem import Problem, kernel_rows
from ray_buddha.models.encoder import Batch
from ray_buddha.models.settings import Schedule
from ray_buddha.training.feeds import HeldFeed
from ray_buddha.training.loop import Journal, Stage, fit

VARIANCE_WEIGHT = 1.0
SCHEDULE = Schedule(epochs=15, min_steps=150, batch_size=256, learning_rate=1e-3, augment="none")


class DeepKernel(nn.Module):
    def __init__(self, unlabelled: Tensor) -> None:
        super().__init__()
        self.unlabelled = unlabelled
        self.embed = nn.Sequential(
            nn.Linear(unlabelled.shape[1], 100),
            nn.ReLU(),
            nn.Linear(100, 50),
            nn.ReLU(),
            nn.Linear(50, 2),
        )
        self.log_signal = nn.Parameter(torch.tensor(0.0))
        self.log_noise = nn.Parameter(torch.tensor(-1.0))

    def kernel(self, a: Tensor, b: Tensor) -> Tensor:
        gaps: Tensor = self.embed(a).double()[:, None] - self.embed(b).double()
        return (self.log_signal - 0.5 * gaps.square().sum(-1)).exp()

    def posterior(self, seen: Tensor, years: Tensor, new: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The labels' mean surprise, and the mean and variance at each new photo."""
        noise = (self.log_noise.exp() + 1e-4) * torch.eye(len(seen))
        root = torch.linalg.cholesky(self.kernel(seen, seen) + noise)
        columns = torch.cat([years[:, None], self.kernel(seen, new)], 1)
        whitened = torch.linalg.solve_triangular(root, columns, upper=False)
        labels, links = whitened[:, 0], whitened[:, 1:]
        surprise = (0.5 * labels.square() + root.diagonal().log()).mean()
        return surprise, labels @ links, self.log_signal.exp() - links.square().sum(0)

    def forward(self, batch: Batch) -> Batch:
        drawn = self.unlabelled[torch.randint(len(self.unlabelled), (len(batch["row"]),))]
        surprise, _, variance = self.posterior(batch["vector"], batch["year"], drawn)
        return {"loss": (surprise + VARIANCE_WEIGHT * variance.mean()).float()}


def ssdkl(problem: Problem) -> Tensor:
    """It is transductive: the test's photos are among the unlabelled ones."""
    features, years = problem.standard_features, problem.standard_years
    learned = problem.dated & ~problem.held_out
    torch.manual_seed(problem.seed)
    model = DeepKernel(features[~problem.dated])

    @torch.no_grad()
    def predict(seen: Tensor, new: Tensor) -> Tensor:
        rows = kernel_rows(seen)
        parts = new.split(len(rows) * 4)
        return torch.cat([model.posterior(features[rows], years[rows], p)[1] for p in parts])

    def held_out_error() -> float:
        held = kernel_rows(problem.held_out)
        return float((predict(learned, features[held]) - years[held]).abs().mean())

    feed = HeldFeed({"row": learned.nonzero(), "vector": features[learned], "year": years[learned]})
    stage = Stage("SSDKL", model, feed, SCHEDULE, held_out_error)
    fit(stage, Journal(), torch.device("cpu"), problem.seed)
    return problem.in_years(predict(problem.dated, features))
