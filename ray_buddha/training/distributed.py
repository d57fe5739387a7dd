"""What the loop needs from DDP. With one worker, all of it is a no-op."""

from typing import Any

import torch
from torch import Tensor, distributed


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def workers() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


class _Gather(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, share: Tensor, dim: int) -> Tensor:
        ctx.dim = dim
        shares = [torch.empty_like(share) for _ in range(workers())]
        distributed.all_gather(shares, share)
        return torch.cat(shares, dim)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        # Every worker computes the same loss, so each already holds the whole gradient of its own
        # rows. DDP will average the workers where their sum is wanted.
        return gradient.chunk(workers(), ctx.dim)[rank()] * workers(), None


def gather(share: Tensor, dim: int = 0) -> Tensor:
    """The global batch, from equal shares. A loss on it has the gradients of one big worker."""
    if workers() == 1:
        return share
    whole: Tensor = _Gather.apply(share.contiguous(), dim)
    return whole
