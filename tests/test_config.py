import re
from pathlib import Path

import pytest

from ray_buddha import UserError
from ray_buddha.config import PRESETS, flatten, load_config


def test_overrides_beat_the_file_which_beats_the_preset(tmp_path):
    file = tmp_path / "settings.yaml"
    file.write_text("dating:\n  beta: 2\n  gamma: 3\nrecognition.proximity: 16\n")
    config = load_config("paper", file, {"dating.gamma": "1e-2"})
    assert (config.dating.form, config.dating.beta, config.dating.gamma) == ("paper", 2, 0.01)
    assert config.recognition.proximity == 16


@pytest.mark.parametrize("preset", PRESETS)
def test_a_config_survives_being_written_out(preset):
    config = load_config(preset)
    assert load_config(overrides=config.model_dump(mode="json")) == config


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"dating.aplha": 1}, "Is it dating.alpha"),
        ({"gamma": 1}, "Is it dating.gamma"),
        ({"dating.alpha": -1}, "dating.alpha"),
        ({"dating.beta": "nan"}, "finite"),
        ({"recognition.proximity": 9}, "choose from 1, 4, 16, 64"),
        ({"dating.alpha": -1, "folds": 1}, r"(?s)folds.*dating.alpha"),
    ],
)
def test_mistakes_are_named(overrides, message):
    with pytest.raises(UserError, match=message):
        load_config(overrides=overrides)


def test_the_manual_lists_every_setting_with_its_default():
    manual = (Path(__file__).parents[1] / "docs" / "configuration.md").read_text("utf-8")
    for key, value in flatten(load_config().model_dump()):
        name = re.sub(r".*\.(trunk|schedule)\.", "", key)
        shown = f"`{value}`" if type(value) in (int, float, str) else ""
        assert f"| `{name}` | {shown}" in manual or re.match("recognition.*schedule", key)
