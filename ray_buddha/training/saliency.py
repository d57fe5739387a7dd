"""The teacher's gradient saliency, as targets for GLSA (Qi and Zhao, equations 2 and 9 to 11)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ray_buddha.models.encoder import Batch, Encoder, embedding_name
from ray_buddha.models.recogniser import Recogniser


@torch.enable_grad()
def cell_saliency(teacher: Recogniser, encoder: Encoder, batch: Batch) -> Tensor:
    """How much each cell of the whole view moves the score of the teacher's own answer, [B, N²].

    The true class is not used: the choice of cells would then give the label away.
    """
    tapped: list[Tensor] = []

    def tap(_module: nn.Module, _inputs: object, output: Tensor) -> Tensor:
        tapped.append(output.detach().requires_grad_())
        return tapped[0]

    with encoder.backbone.tap.register_forward_hook(tap):
        summary = encoder.backbone(batch["whole"])[0][:, :1]
    # Only the summary passes a gradient. The other blocks are plain means over a fixed area.
    name = embedding_name("whole")
    features = batch | {name: torch.cat([summary, batch[name][:, 1:]], 1)}
    logits = teacher.head(teacher.body.main.join(features)).mean(0)
    (gradient,) = torch.autograd.grad((logits.amax(-1) - logits.mean(-1)).sum(), tapped)
    sizes = encoder.backbone.gradient_map(gradient)
    return functional.adaptive_avg_pool2d(sizes, encoder.grid).flatten(1)


def mark_salient(saliency: Tensor, allowed: Tensor, share: float) -> Tensor:
    """Each photo's most salient cells. A fixed threshold would drift with the gradients' scale."""
    places = saliency.masked_fill(~allowed, -1).argsort(-1, descending=True).argsort(-1)
    return (places < (allowed.sum(-1, keepdim=True) * share).ceil()).float()
