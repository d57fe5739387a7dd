"""E: how far each answer lies from its own label (Qian et al., equation 1)."""

from torch import Tensor


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """The mean over the last axis where the mask holds. With no such row it is zero, not NaN."""
    return (values * mask).sum(-1) / mask.sum(-1).clamp_min(1)


def squared_error(year: Tensor, mean: Tensor, exact: Tensor) -> Tensor:
    """The paper's form, on exact years alone. Its text says squared; its equation is not."""
    return masked_mean((year - mean).square(), exact)


def label_masses(bins: Tensor, mean: Tensor, sigma: Tensor) -> Tensor:
    """Each label's Gaussian on the bins, [B, bins]."""
    return (-0.5 * ((bins - mean[:, None]) / sigma[:, None]).square()).softmax(-1)


def distribution_error(
    logits: Tensor,  # [M, B, bins]
    bins: Tensor,  # [bins]
    mean: Tensor,  # [B]
    sigma: Tensor,  # [B]
    dated: Tensor,  # [M, B]
) -> Tensor:
    """Cross-entropy against each label's Gaussian, so that a century teaches as well as a year."""
    return masked_mean(-(label_masses(bins, mean, sigma) * logits.log_softmax(-1)).sum(-1), dated)
