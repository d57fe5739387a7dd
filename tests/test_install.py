"""The wheel must work from an empty folder, with nothing of the checkout in reach."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(folder)
    return folder


def test_the_wheel_holds_every_file_of_the_package(installed):
    def files(root):
        found = (root / "ray_buddha").rglob("*.*")
        return {path.relative_to(root) for path in found if "__pycache__" not in path.parts}

    assert files(ROOT) <= files(installed)


def test_the_wheel_reads_dates_and_search_spaces_from_an_empty_folder(installed, tmp_path):
    code = (
        "import ray_buddha; from ray_buddha.config import Config; "
        "from ray_buddha.pipelines.tune.space import read_space; "
        "print(ray_buddha.__file__, ray_buddha.read_date('鎌倉時代'), read_space('both', Config()))"
    )
    environment = os.environ | {"PYTHONPATH": str(installed)}
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)
    assert all(part in output.decode() for part in (str(installed), "1333", "proximity"))
