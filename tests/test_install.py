"""The wheel must work from an empty folder, with nothing of the checkout in reach."""

import ast
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import httpx
import pytest

ROOT = Path(__file__).parents[1]
QUICK = ["tasks=[dating]", "dating.schedule.epochs=2", "dating.schedule.min_steps=0"]


def test_the_wheel_holds_every_file_of_the_package(wheel):
    found = (path.relative_to(ROOT) for path in (ROOT / "ray_buddha").rglob("*.*"))
    files = {path.as_posix() for path in found if "__pycache__" not in path.parts}
    assert files <= set(zipfile.ZipFile(wheel).namelist())


def test_the_dependencies_are_what_the_source_imports():
    def plain(name):
        return re.match(r"[\w-]+", name)[0].lower().replace("_", "-")

    modules = set()
    for file in (ROOT / "ray_buddha").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module)
    outside = {name.partition(".")[0] for name in modules} - sys.stdlib_module_names
    providers = packages_distributions()
    imported = {plain(providers[module][0]) for module in outside - {"ray_buddha", "mlflow"}}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    # Starlette imports the last, and only when it reads a form.
    assert set(map(plain, project["dependencies"])) == imported | {"python-multipart"}


@pytest.mark.slow
def test_the_installed_copy_tunes_and_serves(installed, new_user, sample_catalogue, tmp_path):
    """The demo's test runs on this copy too."""
    where = {"cwd": tmp_path, "env": new_user, "text": True}
    tune = [installed, "tune", sample_catalogue, "--to", "search", "--preset", "tiny"]
    tune += ["--trials", "2", *(f"--set={setting}" for setting in QUICK)]
    search = subprocess.run(tune, capture_output=True, **where)
    assert search.returncode == 0, search.stderr
    assert "Search for dating, 2 trials" in search.stdout
    assert "length_scale" in (tmp_path / "search" / "search.html").read_text("utf-8")

    serve = [installed, "serve", "search/model", "--port", "0"]
    photo = next((sample_catalogue.parent / "images").iterdir()).read_bytes()
    with subprocess.Popen(serve, stderr=subprocess.PIPE, **where) as server:
        try:
            url = next(m[0] for line in server.stderr if (m := re.search(r"http://\S+", line)))
            with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
                assert "<script" in client.get("/").text
                assert "/v1/predict" in client.get("/docs").text
                assert client.post("/v1/predict", content=photo).json()["year"]
        finally:
            server.terminate()
            server.communicate()
    assert server.returncode == 0
