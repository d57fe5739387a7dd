"""What `serve` refuses before it starts anything."""

import pytest

from ray_buddha import UserError
from ray_buddha.commands.serve import serve
from ray_buddha.service.deployment import Arguments, build


@pytest.mark.parametrize("key", ["", " \n"])
def test_beyond_loopback_a_key_is_needed(tmp_path, monkeypatch, key):
    monkeypatch.setenv("RAY_BUDDHA_API_KEY", key)
    with pytest.raises(UserError, match="needs a key"):
        serve(tmp_path, host="0.0.0.0")
    with pytest.raises(UserError, match="needs a key"):
        build(Arguments(model=str(tmp_path)))


def test_a_key_must_fit_a_header(tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_BUDDHA_API_KEY", "鍵")
    with pytest.raises(UserError, match="plain ASCII"):
        serve(tmp_path)


def test_a_folder_that_is_no_model_and_a_port_that_is_none(tmp_path, tiny_model):
    with pytest.raises(UserError, match="is not a model"):
        serve(tmp_path)
    with pytest.raises(UserError, match="no port 70000"):
        serve(tiny_model, port=70000)
