"""C: pairs of answers are as close as their labels (Qian et al., equations 2 to 4)."""

import torch
from torch import Tensor

from ray_buddha.models.losses.error import masked_mean

# Finite, so that a row with no partner gives zeros where minus infinity would give NaN.
_NEVER = -1e9


def log_neighbours(years: Tensor, sigma: Tensor, pairs: Tensor) -> Tensor:
    """Row i holds log p(j | i): a Gaussian about year i, normalised over the allowed j."""
    gaps = (years[..., None, :] - years[..., :, None]) / sigma[:, None]
    return torch.where(pairs, -0.5 * gaps.square(), _NEVER).log_softmax(-1)


def closeness(
    year: Tensor,  # [M, B]
    mean: Tensor,  # [B]
    sigma: Tensor,  # [B]
    dated: Tensor,  # [M, B]
    *,
    as_printed: bool,
) -> Tensor:
    """KL(p ‖ q) over the dated rows.

    As printed it is a sum, and each row pairs with itself too. Otherwise it is a mean, so that β
    does not depend on the batch's size, and the own pair is left out, as in t-SNE.
    """
    pairs = dated[:, :, None] & dated[:, None, :]
    if not as_printed:
        pairs = pairs & ~torch.eye(len(mean), dtype=torch.bool, device=mean.device)
    log_p, log_q = log_neighbours(mean, sigma, pairs), log_neighbours(year, sigma, pairs)
    divergence = (log_p.exp() * (log_p - log_q) * pairs).sum(-1)  # [M, B]
    return divergence.sum(-1) if as_printed else masked_mean(divergence, dated)
