import copy

import pytest
import torch
from torch import nn

from ray_buddha.models.settings import Schedule
from ray_buddha.training.augment import augment
from ray_buddha.training.feeds import HeldFeed
from ray_buddha.training.loop import Diverged, Journal, Stage, fit
from ray_buddha.training.saliency import mark_salient

CPU = torch.device("cpu")
SCHEDULE = Schedule(epochs=4, min_steps=80, batch_size=8, learning_rate=0.1, weight_decay=0)


class Line(nn.Linear):
    def __init__(self):
        super().__init__(1, 1)
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)

    def forward(self, batch):
        return {"loss": (super().forward(batch["x"]) - batch["y"]).square().mean()}


class Memory(Journal):
    def __init__(self, killed_after=None):
        self.epochs, self.state, self.killed_after = [], None, killed_after

    def report(self, epoch):
        self.epochs.append(epoch)
        if epoch.number == self.killed_after:
            raise KeyboardInterrupt

    def save(self, stage, state):
        self.state = copy.deepcopy(state)

    def load(self, stage):
        return self.state


def stage(score=None, slope=2.0):
    x = torch.linspace(-1, 1, 20)[:, None]
    feed = HeldFeed({"row": torch.arange(20), "x": x, "y": slope * x})
    return Stage("line", Line(), feed, SCHEDULE, score)


def test_a_small_feed_repeats_until_it_gives_the_steps_asked_for():
    journal, line = Memory(), stage()
    fit(line, journal, CPU)
    assert sum(epoch.photos for epoch in journal.epochs) == 80 * 8
    assert line.objective.weight.item() == pytest.approx(2, abs=0.15)


def test_a_resumed_stage_ends_exactly_as_an_unbroken_one():
    unbroken, resumed, journal = stage(), stage(), Memory(killed_after=2)
    fit(unbroken, Journal(), CPU)
    with pytest.raises(KeyboardInterrupt):
        fit(stage(), journal, CPU)
    fit(resumed, journal, CPU)
    assert [epoch.number for epoch in journal.epochs] == [1, 2, 3, 4]
    assert torch.equal(resumed.objective.weight, unbroken.objective.weight)


def test_the_best_epoch_is_kept():
    scores, weights = iter([3.0, 1.0, 2.0, 4.0]), []

    def score():
        weights.append(line.objective.weight.item())
        return next(scores)

    line = stage(score)
    assert fit(line, Journal(), CPU) == 1
    assert line.objective.weight.item() == weights[1] != weights[3]


def test_a_first_score_that_is_no_number_does_not_stay_the_best():
    scores = iter([float("nan"), 2.0, 1.0, 3.0])
    assert fit(stage(lambda: next(scores)), Memory(), CPU) == 1


def test_a_loss_that_is_no_number_stops_the_stage():
    with pytest.raises(Diverged, match="epoch 1"):
        fit(stage(slope=float("nan")), Journal(), CPU)


def test_plates_are_sometimes_monochrome_and_stay_pictures():
    torch.manual_seed(0)
    red = torch.tensor([200, 30, 30], dtype=torch.uint8).expand(64, 16, 16, 3)
    plates = augment({"whole": red}, "plates")["whole"]
    monochrome = (plates[..., 0] == plates[..., 1]).all(-1).all(-1)
    assert plates.shape == red.shape and plates.min() >= 0 and plates.max() <= 255
    assert 0 < monochrome.sum() < 32


def test_padding_is_never_marked_salient():
    saliency = torch.tensor([[9.0, 1, 4, 3, 2, 8]])
    allowed = torch.tensor([[False, True, True, True, True, False]])
    assert mark_salient(saliency, allowed, 0.5).tolist() == [[0, 0, 1, 1, 0, 0]]
