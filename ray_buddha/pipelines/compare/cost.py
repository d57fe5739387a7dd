"""What a network costs for one photo, its trunk included."""

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from ray_buddha.models.building import build_encoder, build_network
from ray_buddha.models.glsa import GLSA
from ray_buddha.models.settings import Blueprint
from ray_buddha.pipelines.compare.results import Cost


def cost_of(blueprint: Blueprint) -> Cost:
    """Convolutions and matrix products count. GLSA counts as frozen, as in the paper."""
    trunk = blueprint.settings.trunk
    blank = torch.zeros(1, trunk.size, trunk.size, 3, dtype=torch.uint8)
    batch = dict.fromkeys(trunk.views, blank) | {"extent": torch.ones(1, 2)}
    stages = nn.ModuleList([build_encoder(blueprint)] if trunk.frozen else [])
    stages.append(build_network(blueprint)).eval()
    for module in stages.modules():
        if isinstance(module, GLSA):
            module.requires_grad_(False)
    trainable = sum(p.numel() for p in stages.parameters() if p.requires_grad)
    frozen = sum(p.numel() for p in stages.parameters()) - trainable

    stages.requires_grad_(False)
    # The counter does not see inside the CPU's fused attention.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        for stage in stages:
            batch |= stage(batch)
        if trunk.frozen and trunk.mirror:
            stages[0]({view: blank for view in trunk.views if view != "whole"})
    return Cost(multiply_adds=counter.get_total_flops() // 2, trainable=trainable, frozen=frozen)
