"""Images a second in training the paper's dater: our loop against plain float32 torch.

python benchmarks/step.py [--batch N] [--steps N]

It needs only torch, torchvision and timm, and uses a GPU if there is one.
"""

import argparse
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

sys.path.insert(0, str(Path(__file__).parents[1]))
from ray_buddha.models.building import build_network
from ray_buddha.models.settings import (
    Blueprint,
    DatingSettings,
    Schedule,
    TrunkSettings,
    TrunkShape,
)
from ray_buddha.training.feeds import HeldFeed
from ray_buddha.training.loop import Journal, Stage, fit
from ray_buddha.training.objectives import DatingObjective
from ray_buddha.training.targets import Targets

TRUNK = TrunkSettings("iresnet50", "none", 112, ("face",), "all")
PAPER = DatingSettings(form="paper", beta=15, trunk=TRUNK)


def objective(rows):
    years = np.linspace(600, 1700, rows, dtype=np.float32)
    known = np.arange(rows) % 2 == 0
    targets = Targets(list(range(rows)), np.full(rows, -1), known, years, np.zeros_like(years))
    dater = build_network(Blueprint(PAPER, TrunkShape(1, 512, 512), 8, 1))
    return DatingObjective(dater.body, dater.head, targets, PAPER, noise=0)


class Clock(Journal):
    def report(self, epoch):
        self.rate = epoch.photos_per_second


def ours(feed, batch, device):
    """The second epoch counts, on both sides."""
    schedule = replace(Schedule(), epochs=2, min_steps=0, batch_size=batch, augment="flip")
    fit(Stage("step", objective(len(feed)), feed, schedule), clock := Clock(), device)
    return clock.rate


def plain(feed, batch, device):
    network = objective(len(feed)).to(device)
    backbone = network.body.encoder.backbone
    # Float32 in the usual memory layout, in place of autocast and channels-last.
    network.vector = lambda batch: backbone.net.forward_head(
        backbone.net.forward_features(batch["face"].permute(0, 3, 1, 2).contiguous() / 127.5 - 1)
    )
    optimizer = torch.optim.Adam(network.parameters(), 3e-3)
    torch.backends.cudnn.benchmark = True
    for _ in range(2):
        began = time.perf_counter()
        for data in feed.batches(batch):
            optimizer.zero_grad()
            loss = network({name: values.to(device) for name, values in data.items()})["loss"]
            loss.backward()
            optimizer.step()
        loss.item()
    return len(feed) / (time.perf_counter() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--steps", type=int, default=40)
    arguments = parser.parse_args()
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    rows = arguments.batch * arguments.steps
    faces = torch.randint(256, (rows, 112, 112, 3), dtype=torch.uint8)
    feed = HeldFeed({"row": torch.arange(rows), "face": faces})
    fast, slow = (side(feed, arguments.batch, device) for side in (ours, plain))
    cells = f"{fast:.4g} images/s | {slow:.4g} images/s, plain float32 | {fast / slow:.1f}×"
    print(f"| a training step on {device.type} | {cells} |")


if __name__ == "__main__":
    main()
