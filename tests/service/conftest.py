import json
import shutil
from pathlib import Path

import pytest

from ray_buddha.inference.predictor import Predictor


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    monkeypatch.delenv("RAY_BUDDHA_API_KEY", raising=False)


@pytest.fixture(scope="session")
def photos(sample_catalogue):
    return sorted(Path(sample_catalogue).parent.glob("images/*.jpg"))[:24]


@pytest.fixture(scope="session")
def predictor(tiny_model):
    return Predictor(tiny_model)


@pytest.fixture(scope="session")
def altered_model(tiny_model, tmp_path_factory):
    """Makes a copy of the tiny model, with some of its card changed."""

    def alter(**changes):
        folder = tmp_path_factory.mktemp("altered") / "model"
        shutil.copytree(tiny_model, folder)
        card = json.loads((folder / "model.json").read_text())
        if "identity" in changes:
            (folder / card["identity"]).rename(folder / changes["identity"])
        (folder / "model.json").write_text(json.dumps(card | changes))
        return folder

    return alter
