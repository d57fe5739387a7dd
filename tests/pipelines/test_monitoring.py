import socket
from contextlib import ExitStack

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from ray_buddha import UserError
from ray_buddha.pipelines import monitoring, spread
from ray_buddha.pipelines.monitoring import RunMeters, expose
from ray_buddha.training.loop import Epoch


@pytest.fixture
def taken_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def test_epochs_and_trials_are_scraped_from_the_next_free_port_on_loopback(taken_port):
    run = RunMeters()
    for number, error in ((1, 80.0), (2, 60.0)):
        run.count_epoch(Epoch("dating", number, 8, {"E": 3 / number, "C": 0.5}, error, 100, 2.0))
    run.count_trial("dating", "pruned", done=0.25, best=None)
    run.count_trial("dating", "finished", done=0.5, best=55.0)
    with ExitStack() as stack:
        server = stack.enter_context(expose(run, str(taken_port)))
        stack.callback(server.shutdown)
        host, port = server.server_address
        text = httpx.get(f"http://{host}:{port}/metrics", trust_env=False).text
    assert host == "127.0.0.1" and port > taken_port
    scraped = {
        (sample.name.removeprefix("buddha_run_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    expected = {
        ("progress_ratio", "dating"): 0.25,
        ("photos_total", "dating"): 200,
        ("photos_per_second", "dating"): 50,
        ("loss", "dating", "E"): 1.5,
        ("loss", "dating", "C"): 0.5,
        ("validation_error", "dating"): 60,
        ("progress_ratio", "tuning dating"): 0.5,
        ("trials_total", "pruned"): 1,
        ("trials_total", "finished"): 1,
        ("best_trial_error", "dating"): 55,
    }
    assert {key: scraped[key] for key in expected} == expected


def test_work_on_photos_is_counted_under_its_verb(monkeypatch):
    run = RunMeters()
    monkeypatch.setattr(spread, "meters", lambda: run)
    stage = {"stage": "cropping"}
    progress = [
        run.registry.get_sample_value("buddha_run_progress_ratio", stage)
        for _ in spread.spread("Cropping 4 photos", lambda threads: len, ["abc", "d"])
    ]
    assert progress == [0.75, 1]
    assert run.registry.get_sample_value("buddha_run_photos_total", stage) == 4


def test_a_run_goes_on_when_every_port_is_taken(taken_port, monkeypatch, capsys):
    monkeypatch.setattr(monitoring, "PORTS", 1)
    assert expose(RunMeters(), str(taken_port)) is None
    assert "shows no metrics" in capsys.readouterr().err


@pytest.mark.parametrize("address", ["yes", "localhost", "0", "70000", "127.0.0.1:"])
def test_an_address_without_a_port_is_one_clear_message(address):
    with pytest.raises(UserError, match="names no port"):
        expose(RunMeters(), address)
