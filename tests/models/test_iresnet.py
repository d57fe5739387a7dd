"""The paper's dater: iResNet-50 as InsightFace's checkpoints name it."""

import numpy as np
import pytest
import torch

from ray_buddha.commands.train import train
from ray_buddha.config import load_config
from ray_buddha.errors import UserError
from ray_buddha.inference.torch_graph import load_weights
from ray_buddha.models.building import build_network
from ray_buddha.models.iresnet import IResNet50
from ray_buddha.models.settings import Blueprint, Schedule
from ray_buddha.pipelines.trunks import store_trunk
from ray_buddha.training.feeds import HeldFeed
from ray_buddha.training.loop import Journal, Stage, fit
from ray_buddha.training.objectives import DatingObjective
from ray_buddha.training.targets import Targets


def published_shapes():
    def norm(name, width):
        parts = ("weight", "bias", "running_mean", "running_var")
        return {f"{name}.{part}": (width,) for part in parts} | {f"{name}.num_batches_tracked": ()}

    shapes = {"conv1.weight": (64, 3, 3, 3), "prelu.weight": (64,), **norm("bn1", 64)}
    inputs = 64
    for layer, (blocks, width) in enumerate([(3, 64), (4, 128), (14, 256), (3, 512)], 1):
        for block in range(blocks):
            own = norm("bn1", inputs) | norm("bn2", width) | norm("bn3", width)
            own |= {"conv1.weight": (width, inputs, 3, 3), "conv2.weight": (width, width, 3, 3)}
            own |= {"prelu.weight": (width,)}
            if block == 0:
                own |= {"downsample.0.weight": (width, inputs, 1, 1), **norm("downsample.1", width)}
            shapes |= {f"layer{layer}.{block}.{name}": shape for name, shape in own.items()}
            inputs = width
    shapes |= {"fc.weight": (512, 25088), "fc.bias": (512,)}
    return shapes | norm("bn2", 512) | norm("features", 512)


def paper_config(weights, work):
    return load_config("paper", None, {"dating.trunk.weights": str(weights), "run.work": str(work)})


def test_it_has_the_published_names_and_shapes():
    with torch.device("meta"):
        state = IResNet50().state_dict()
    assert {name: tuple(value.shape) for name, value in state.items()} == published_shapes()


def test_it_loads_a_checkpoint_and_takes_a_training_step(tmp_path):
    torch.manual_seed(1)
    checkpoint = {
        name: torch.randn(shape) * 0.02 if len(shape) > 1 else torch.rand(shape) + 0.5
        for name, shape in published_shapes().items()
    }
    torch.save(checkpoint, tmp_path / "backbone.pth")
    config = paper_config(tmp_path / "backbone.pth", tmp_path)
    trunk = store_trunk(config.dating.trunk, config)
    dater = build_network(Blueprint(config.dating, trunk.shape, grid=8, folds=1))
    load_weights(dater.body.encoder, trunk.read(f"{trunk.name}.safetensors"))
    loaded = dater.body.encoder.backbone.net.state_dict()
    weights = [name for name in checkpoint if name.endswith("weight")]
    assert all(torch.equal(loaded[name], checkpoint[name]) for name in weights)

    years = np.array([800, 1300, 0], np.float32)
    targets = Targets([0, 1, 2], np.full(3, -1), years > 0, years, np.zeros(3, np.float32))
    objective = DatingObjective(dater.body, dater.head, targets, config.dating, noise=0)
    faces = torch.randint(256, (3, 112, 112, 3), dtype=torch.uint8)
    feed = HeldFeed({"row": torch.arange(3), "face": faces})
    one_step = Schedule(epochs=1, min_steps=0, weight_decay=0, trunk_rate=1, augment="flip")
    head = dater.head.linear.weight.clone()
    fit(Stage("dating", objective, feed, one_step), Journal(), torch.device("cpu"))
    assert not torch.equal(dater.head.linear.weight, head)
    assert all(loaded[name].isfinite().all() for name in weights)
    assert not any(torch.equal(loaded[name], checkpoint[name]) for name in weights)


def test_another_networks_checkpoint_is_refused(tmp_path):
    torch.save({"conv1.weight": torch.zeros(64, 3, 3, 3)}, tmp_path / "other.pth")
    config = paper_config(tmp_path / "other.pth", tmp_path)
    with pytest.raises(UserError, match="is not a checkpoint of iresnet50"):
        store_trunk(config.dating.trunk, config)


def test_the_paper_preset_without_arcface_names_the_ways_on(sample_catalogue, tmp_path):
    with pytest.raises(UserError) as refusal:
        train(sample_catalogue, tmp_path / "model", preset="paper", faces=False)
    for way in ("weights=backbone.pth", "weights=none", "--preset default"):
        assert way in str(refusal.value)
    assert not (tmp_path / "model").exists()
