"""What a baseline is given."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from ray_buddha.training.targets import sample

# An exact Gaussian process costs the cube of this.
MOST_KERNEL_ROWS = 2000


@dataclass(frozen=True)
class Problem:
    """Each tensor has a value for every photo, the test's included."""

    features: Tensor  # [N, D], from a frozen trunk
    # The middle of each training label, and NaN for every other photo.
    years: Tensor
    # The dated photos on which a baseline that has epochs chooses one.
    held_out: Tensor
    seed: int = 0
    # Another model's answer for each photo without a training label.
    pseudo_years: Tensor | None = None

    @property
    def dated(self) -> Tensor:
        return ~self.years.isnan()

    @property
    def standard_years(self) -> Tensor:
        return (self.years - self.years.nanmean()) / self.years[self.dated].std()

    @property
    def standard_features(self) -> Tensor:
        """Centred, and with an average variance of one."""
        centred = self.features - self.features[self.dated].mean(0)
        return centred / centred[self.dated].std().clamp_min(1e-6)

    def in_years(self, standard: Tensor) -> Tensor:
        return standard.float() * self.years[self.dated].std() + self.years.nanmean()


Baseline = Callable[[Problem], Tensor]


def kernel_rows(mask: Tensor) -> Tensor:
    return torch.tensor(sample(mask.nonzero()[:, 0].tolist(), MOST_KERNEL_ROWS))
