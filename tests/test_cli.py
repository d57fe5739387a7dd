import errno
import json
import signal
import sys

import pytest

from ray_buddha import storage
from ray_buddha.cli import main


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Run the command line beside `in.csv`, and give what it exits with."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RAY_BUDDHA_VERBOSE", raising=False)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    (tmp_path / "in.csv").write_text("image,Made in\nlost.jpg,Three Kingdoms\n")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ray-buddha", *map(str, arguments)])
        with pytest.raises(SystemExit) as leaving:
            main()
        return leaving.value.code

    return run


def test_the_shared_options_reach_the_command(run, capsys):
    options = ["--column", "date=Made in", "--set", "catalogue.culture=Korea", "--no-faces"]
    assert run("check", "in.csv", "--json", *options) == 0
    assert json.loads(capsys.readouterr().out)["year_to"] == 668


def test_a_mistake_is_one_message(run):
    assert run("check", "in.cvs").startswith("Error: There is no file or folder")
    assert "has no '='" in run("check", "in.csv", "--set", "seed")


def test_a_full_disk_is_one_message(run, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(storage, "write_bytes", full)
    assert "Free some room" in run("check", "in.csv")


def test_predict_fails_when_no_photo_is_answered(run, tiny_model, tmp_path):
    (tmp_path / "empty.jpg").touch()
    assert run("predict", tiny_model, "empty.jpg") == 1
