"""Ctrl-C during DDP on a local Ray, in a program that lives on as a notebook does."""

import os
import signal
import sys

import pytest
from cluster.nodes import Program, until

from ray_buddha.sample import write_sample

pytestmark = pytest.mark.slow

NOTEBOOK = """
import signal
import ray_buddha

signal.signal(signal.SIGINT, signal.default_int_handler)
settings = {"tasks": ["dating"], "dating.schedule.epochs": 10_000}
try:
    ray_buddha.train("catalogue.csv", "model", preset="tiny", workers=2, settings=settings)
except KeyboardInterrupt:
    print("The cell was interrupted.", flush=True)
    while True:
        signal.pause()
"""


def test_ctrl_c_stops_the_workers_and_keeps_the_checkpoint(tmp_path):
    write_sample(tmp_path, statues=40)
    environment = os.environ | {"RAY_BUDDHA_CACHE": str(tmp_path / "work")}
    notebook = Program([sys.executable, "-c", NOTEBOOK], tmp_path, environment)
    try:
        until(lambda: notebook.says("Training the dater"), "training to start")
        checkpoint = until(
            lambda: next(tmp_path.glob("work/runs/*/*.checkpoint"), None), "an epoch"
        )
        assert len(notebook.named("ray::RayTrainWorker")) == 2
        notebook.process.send_signal(signal.SIGINT)
        until(lambda: notebook.says("The cell was interrupted."), "the interrupt")
        until(lambda: not notebook.named("ray::RayTrainWorker"), "the workers to stop")
        assert notebook.process.poll() is None, notebook.log
        assert checkpoint.exists() and not (tmp_path / "model").exists()
    finally:
        notebook.kill()
