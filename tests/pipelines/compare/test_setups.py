"""Which rows run, and which settings reach them."""

import pytest

from ray_buddha.config import load_config
from ray_buddha.errors import UserError
from ray_buddha.pipelines.compare.rows import ROWS, choose_rows
from ray_buddha.pipelines.compare.setups import Setups, share_out


def configs(row, given=None, preset="default", gpus=False):
    ours, paper = share_out(preset, given or {})
    setups = Setups(load_config("default" if preset == "paper" else preset, None, ours), paper)
    return setups.ours, setups.of(choose_rows(row)[0], gpus=gpus)


def test_rows_are_read_as_people_type_them():
    expected = [("median", "dating"), ("default", "dating"), ("default", "recognition")]
    for typed in ("default,median", "Median, default,", ["median", "default"]):
        assert [(row.name, row.task) for row in choose_rows(typed)] == expected
    with pytest.raises(UserError, match=r"no row 'resnet'.*resnet18"):
        choose_rows("resnet")


@pytest.mark.parametrize("preset", ["default", "tiny", "paper"])
def test_every_row_is_a_valid_config(preset):
    assert all(configs(row.name, preset=preset)[1].tasks for row in ROWS)


def test_with_a_gpu_and_arcface_the_papers_rows_are_the_paper_preset():
    ours, row = configs("dbn-glsa", {"dating.trunk.weights": "backbone.pth"}, gpus=True)
    published = {"dating.trunk.weights": "backbone.pth", "dating.trunk.mirror": False}
    assert row == load_config("paper", None, published)
    assert ours == load_config()


def test_without_arcface_our_trunk_stands_in_frozen():
    ours, row = configs("mse+kl")
    assert (row.dating.trunk.name, row.dating.trunk.frozen) == (ours.dating.trunk.name, True)
    assert (row.dating.form, row.dating.beta, row.dating.gamma) == ("paper", 15, 0)


def test_a_size_reaches_all_rows_and_a_paper_setting_only_the_papers():
    given = {"recognition.trunk.size": 112, "paper.recognition.cells": 2, "dating.beta": 3}
    ours, row = configs("dbn-glsa", given)
    assert ours.recognition.trunk.size == row.recognition.trunk.size == 112
    assert ours.recognition.cells != row.recognition.cells == 2
    assert (ours.dating.beta, row.dating.beta) == (3, 15)


def test_with_the_paper_preset_settings_change_the_papers_rows():
    ours, row = configs("mse+kl", {"dating.beta": 3, "seed": 7}, preset="paper")
    assert (row.dating.beta, row.seed, ours.seed) == (3, 7, 7)
    assert ours.dating == load_config().dating


def test_a_misspelt_paper_setting_is_refused_at_once():
    with pytest.raises(UserError, match=r"Is it recognition\.schedule\.epochs"):
        share_out("default", {"paper.recognition.schedule.epoch": 3})
