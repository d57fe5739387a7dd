from ray_buddha.config import load_config
from ray_buddha.pipelines import fidelity
from ray_buddha.pipelines.planning import settle
from ray_buddha.pipelines.prepare import survey

TRUNK = {"name": "vit_tiny_patch16_224", "size": 32, "train": "none"}


def test_a_trunk_stays_in_floating_point_when_its_features_stray(
    sample_catalogue, monkeypatch, capsys
):
    config = load_config("tiny", overrides={"tasks": ["dating"], "dating.trunk": TRUNK})
    dataset = survey(sample_catalogue, config)
    assert settle(config, dataset).dating.trunk.quantised

    monkeypatch.setattr(fidelity, "LEAST_COSINE", 1.0)
    assert not settle(config, dataset).dating.trunk.quantised
    assert "stays in floating point" in capsys.readouterr().err
