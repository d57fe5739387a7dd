"""What an earlier release stored must open whole. Never make these fixtures again: add new ones."""

import json
from pathlib import Path

import pytest

from ray_buddha import predict, train
from ray_buddha.config import load_config
from ray_buddha.inference.folder import open_model
from ray_buddha.inference.torch_graph import load_weights
from ray_buddha.models.building import build_network

FORMATS = sorted((Path(__file__).parent / "fixtures").glob("format-*"))
pytestmark = pytest.mark.parametrize("stored", FORMATS, ids=lambda folder: folder.name)


def test_a_stored_model_gives_the_answers_that_it_gave(stored):
    answers = predict(stored / "model", stored / "dataset")
    expected = json.loads((stored / "answers.json").read_text())
    # Processors that compute in 16 bits round a little differently.
    assert [a.year for a in answers] == pytest.approx([year for year, _, _ in expected], abs=15)
    assert [a.probability for a in answers] == pytest.approx([p for _, _, p in expected], abs=0.05)
    assert all(
        a.label == label for a, (_, label, p) in zip(answers, expected, strict=True) if p > 0.6
    )
    assert all(len(answer.parallels) == 5 for answer in answers)


def test_a_stored_model_loads_into_torch_as_it_does_on_a_gpu(stored):
    model = open_model(stored / "model")
    assert set(model.card.networks) == {"dating", "recognition"}
    for task, network in model.card.networks.items():
        load_weights(build_network(network.blueprint), model.read(f"{task}.safetensors"))


def test_a_stored_dataset_trains_with_a_stored_config(stored, tmp_path):
    config = stored / "model" / "config.yaml"
    assert load_config(file=config).dating.trunk.name == "tiny"
    brief = {"tasks": ["dating"], "dating.schedule": {"epochs": 1, "min_steps": 0}}
    model = train(stored / "dataset", tmp_path / "model", config=config, settings=brief)
    before = json.loads((stored / "model" / "metrics.json").read_text())
    assert model.metrics.dating.median_guess_mae == before["dating"]["median_guess_mae"]
