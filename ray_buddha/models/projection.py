"""How the views of a pretrained trunk are joined.

Which view and which layer matter differs by collection: for some it is the head's last layer, for
others the middle layers of the whole figure. So each block of features is weighted by the evidence
that a Gaussian process finds for it, and principal components then shorten the whole.
"""

import torch
from torch import Tensor, nn

COMPONENTS = 384
# The typical length of a projected row. With it, one learning rate suits every trunk.
LENGTH = 8.0
EVIDENCE_ROWS = 800
EVIDENCE_STEPS = 30
# The prior's standard deviation on each block's log weight.
WEIGHT_PRIOR = 1.5


class Projection(nn.Module):
    mean: Tensor
    matrix: Tensor

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("matrix", torch.zeros(inputs, min(inputs, COMPONENTS)))

    def forward(self, blocks: Tensor) -> Tensor:  # [B, blocks, C]
        return (blocks.flatten(1).float() - self.mean) @ self.matrix

    def fit(self, blocks: Tensor, targets: Tensor, known: Tensor) -> None:
        """Unlabelled rows shape the components too. `targets` is [B, K], and counts where known."""
        blocks = blocks.float()
        mean, std = blocks.mean(0), blocks.std(0, correction=0) + 1e-4
        standard = (blocks - mean) / std
        labelled = known.nonzero()[:EVIDENCE_ROWS, 0]
        scale = block_weights(standard[labelled], targets[labelled]).sqrt()[:, None]
        weighted = (standard * scale).flatten(1)
        count = min(self.matrix.shape[1], len(weighted))
        # A fixed sketch, so that all workers find the same components.
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            axes = torch.svd_lowrank(weighted, min(count + 32, *weighted.shape))[2][:, :count]
            # Adam moves all coordinates equally fast, so on the components themselves it would
            # trust the faintest as much as the strongest. Mixed, each keeps its own weight.
            axes = axes @ torch.linalg.qr(torch.randn(count, count))[0]
        length = (weighted @ axes).square().sum(1).mean().sqrt().clamp_min(1e-6)
        self.mean.copy_(mean.flatten())
        self.matrix[:, :count] = (scale / std).reshape(-1, 1) * axes * LENGTH / length


@torch.enable_grad()
def block_weights(blocks: Tensor, targets: Tensor) -> Tensor:
    """Automatic relevance determination, with a linear kernel for each block."""
    rows, count, width = blocks.shape
    if count == 1:
        return blocks.new_ones(1)
    kernels = torch.einsum("nbc,mbc->bnm", blocks, blocks) / (width * count)
    targets = targets - targets.mean(0)
    targets = targets / targets.square().mean().sqrt().clamp_min(1e-6)
    logs = blocks.new_zeros(count + 2, requires_grad=True)
    optimizer = torch.optim.Adam([logs], lr=0.25)
    identity = torch.eye(rows, device=blocks.device)
    for _ in range(EVIDENCE_STEPS):
        weights, signal, noise = logs[:count], logs[count], logs[count + 1]
        kernel = torch.tensordot((weights + signal).exp(), kernels, 1)
        kernel = kernel + (0.5 * noise.exp() + 1e-3) * identity
        # The likelihood's gradient with respect to the kernel is known, and far cheaper than
        # differentiating through the factorisation.
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(kernel.detach()))
        solved = inverse @ targets
        slope = 0.5 * (targets.shape[1] * inverse - solved @ solved.T)
        optimizer.zero_grad()
        ((slope * kernel).sum() + 0.5 * (weights / WEIGHT_PRIOR).square().sum()).backward()
        optimizer.step()
    return logs[:count].detach().softmax(0) * count
