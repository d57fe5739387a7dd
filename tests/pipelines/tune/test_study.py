from dataclasses import replace

import pytest
import torch

from ray_buddha.errors import UserError
from ray_buddha.pipelines.fitting import recipe_for
from ray_buddha.pipelines.planning import plan_lessons
from ray_buddha.pipelines.tune.running import MEMO_ENTRIES, RecentMemo
from ray_buddha.training.loop import Journal


class Stages(Journal):
    def __init__(self):
        self.seen = set()

    def report(self, epoch):
        self.seen.add(epoch.stage)


def errors(study, point, memo=None, journal=None):
    return recipe_for(*study.at(point), journal or Journal(), memo).train().errors


def keys(studies):
    return [key for study in studies for key in study.space]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("dating.alpha", 0.1),
        ("dating.beta", 10),
        ("dating.gamma", 10),
        ("dating.length_scale", 3),
        ("recognition.proximity", 64),
    ],
)
def test_each_of_the_papers_parameters_changes_what_is_trained(plan, key, value):
    (study,), memo = plan({key: [value]}), RecentMemo()
    default = errors(study, study.default, memo)
    assert not torch.equal(errors(study, {key: value}, memo), default)
    assert torch.equal(errors(study, study.default, memo), default)


@pytest.mark.parametrize(
    "point",
    [
        {"dating.gamma": 0, "dating.hidden": 8},
        {"dating.trunk.size": 32},
        {"recognition.local": "none"},
        {"recognition.grid": 4, "recognition.balance": 1},
    ],
    ids=str,
)
def test_a_trial_trains_what_train_would(plan, sample_dataset, point):
    (study,), memo = plan({key: [value] for key, value in point.items()}), RecentMemo()
    errors(study, study.default, memo)
    config = study.config.changed(point)
    (lesson,) = plan_lessons(sample_dataset, config)
    alone = recipe_for(lesson, config, Journal()).train().errors
    assert torch.equal(errors(study, point, memo), alone)


def test_the_teacher_is_trained_once_for_all_proximities(plan):
    (study,), memo, first, second = plan("recogniser"), RecentMemo(), Stages(), Stages()
    errors(study, {"recognition.proximity": 1}, memo, first)
    held = dict(memo.items())
    errors(study, {"recognition.proximity": 16}, memo, second)
    assert first.seen - second.seen == {"teacher"}
    assert all(memo[key] is value for key, value in held.items()) and len(memo) == len(held)


def test_the_memo_keeps_what_is_in_use():
    memo = RecentMemo(projection="kept")
    for number in range(3 * MEMO_ENTRIES):
        memo[number] = memo["projection"]
    assert len(memo) == MEMO_ENTRIES and "projection" in memo and 0 not in memo


def test_gamma_and_l_are_dropped_when_every_photo_is_dated(plan, sample_dataset, capsys):
    pairs = zip(sample_dataset.entries, sample_dataset.photos, strict=True)
    dated = replace(sample_dataset, photos=[p if entry.is_dated else None for entry, p in pairs])
    assert keys(plan("dater", dataset=dated)) == ["dating.alpha", "dating.beta"]
    assert "Not searching dating.gamma: no training photo is undated." in capsys.readouterr().err


def test_only_the_models_that_the_labels_allow_are_searched(plan, sample_dataset, capsys):
    entries = [replace(entry, label=None) for entry in sample_dataset.entries]
    studies = plan(None, dataset=replace(sample_dataset, entries=entries))
    assert [study.task for study in studies] == ["dating"]
    assert "recognition.proximity: 0 training statues have a label" in capsys.readouterr().err


def test_a_key_stays_when_another_searched_key_can_wake_it(plan):
    space = {"dating.beta": [0, 1], "dating.length_scale": [1, 2], "run.restarts": [1, 2]}
    assert keys(plan(space, {"dating.gamma": 0})) == ["dating.beta"]
    woken = plan(space | {"dating.gamma": [0, 1]}, {"dating.gamma": 0})
    assert "dating.length_scale" in keys(woken)


@pytest.mark.parametrize(
    ("space", "settings", "message"),
    [
        ("recogniser", {"recognition.local": "none"}, "No key of the search space"),
        ({"dating.trunk.train": ["none", "top"]}, {}, "cannot mix"),
        ({"dating.trunk.train": ["auto"]}, {}, "over `auto`"),
        ({"dating.trunk.size": {"low": 32, "high": 512}}, {}, "481 trunks"),
    ],
)
def test_a_search_that_makes_no_sense_is_refused(plan, space, settings, message):
    with pytest.raises(UserError, match=message):
        plan(space, settings)
