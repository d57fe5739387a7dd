from pathlib import Path

import pytest

from ray_buddha.config import Config, load_config
from ray_buddha.errors import UserError
from ray_buddha.pipelines.tune.dimensions import Choice, Span, contains
from ray_buddha.pipelines.tune.space import SHIPPED, read_space, values_of


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "space.yaml").write_text(text, encoding=encoding)
    return read_space(tmp_path / "space.yaml", Config())


def test_the_shipped_spaces_search_the_papers_parameters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dater, recogniser = read_space("dater", Config()), read_space("tune/recogniser.yaml", Config())
    assert set(dater) == {f"dating.{key}" for key in ("alpha", "beta", "gamma", "length_scale")}
    assert recogniser == {"recognition.proximity": Choice([1, 4, 16, 64])}
    assert read_space("both", Config()) == read_space(None, Config()) == dater | recogniser


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_shipped_space_holds_the_presets(preset):
    assert contains(read_space("both", Config()), values_of(load_config(preset)))


def test_the_repository_shows_the_packages_own_files():
    shown = (Path(__file__).parents[3] / "tune").glob("*.yaml")
    assert {file.stem: file.read_text() for file in shown} == {
        name: file.read_text() for name, file in SHIPPED.items()
    }


def test_with_no_space_the_proximities_follow_the_grid():
    config = Config().changed({"recognition.grid": 4})
    assert read_space(None, config)["recognition.proximity"] == Choice([1, 4, 16])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_space_as_people_type_it(tmp_path, encoding):
    text = """
dating:
  schedule:
    learning_rate: {low: 1e-4, high: 1e-2, log: yes}  # α and β stay
  beta: [0, 1e-2, 0.01]
  trunk.views: [[head], [head, whole]]
recognition.glsa_width: {low: 16, high: 64, step: 16}
"""
    assert read(tmp_path, text, encoding) == {
        "dating.schedule.learning_rate": Span(1e-4, 1e-2, log=True),
        "dating.beta": Choice([0, 0.01]),
        "dating.trunk.views": Choice([["head"], ["head", "whole"]]),
        "recognition.glsa_width": Span(16, 64, step=16),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dating.alpa: [1, 2]", "Is it dating.alpha"),
        ("beta: {low: 1, high: 2}", "Is it dating.beta"),
        ("dating.schedule: [1, 2]", "dating.schedule"),
        ("recognition.proximity: [4, 9]", "proximity 9 does not fit a grid of 8×8"),
        ("recognition.proximity: {low: 1, high: 64}", "proximity 2 does not fit"),
        ("{recognition.grid: [6, 8], recognition.proximity: [4, 16]}", "16 does not fit"),
        ("dating.beta: {low: -1, high: 1}", "dating.beta: .*greater than or equal to 0"),
        ("dating.beta: [1, much]", "dating.beta: .*valid number"),
        ("dating.beta: {min: 1, max: 2}", "range of dating.beta is wrong .*low: field required"),
        ("dating.beta: {low: 2, high: 1}", "below `high`"),
        ("dating.beta: {low: 0, high: 1, log: true}", "above zero"),
        ("dating.beta: {low: 0, high: .inf}", "finite"),
        ("dating.hidden: {low: 1.5, high: 8}", "whole numbers"),
        ("dating.form: {low: 1, high: 2}", "not a number"),
        ("dating.beta: 3", "goes in --set"),
        ("dating.beta: []", "nothing to search"),
        ("# nothing yet", "is empty"),
        ("seed: [1, 2]", "seed cannot be searched"),
        ("folds: [3, 5]", "folds cannot be searched"),
        ("catalogue.test_share: {low: 0.1, high: 0.3}", "test_share cannot be searched"),
    ],
)
def test_a_mistake_is_refused_by_name(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, text)


def test_a_missing_file_lists_the_shipped_spaces():
    with pytest.raises(UserError, match="both, dater, recogniser"):
        read_space("datter", Config())
