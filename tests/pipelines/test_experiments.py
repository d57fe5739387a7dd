import json
import os
import shutil
import socket
import sys
from unittest import mock

import pytest
from tensorboard_logs import scalars

from ray_buddha import storage, train
from ray_buddha.config import load_config
from ray_buddha.pipelines.experiments import recording
from ray_buddha.pipelines.tune.trials import Trial
from ray_buddha.sample import write_sample
from ray_buddha.training.loop import Epoch

IDENTITY = "0123456789abcdef"


def epoch(number):
    return Epoch("dating", number, 3, {"loss": 1 / number}, None, 10, 1.0)


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch):
    """Starting MLflow sets variables, and its stores write beside the working folder."""
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture
def config(tmp_path):
    return load_config("tiny", overrides={"run.work": str(tmp_path / "work")})


@pytest.fixture
def store(tmp_path):
    os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{tmp_path}/mlflow.db"


def mlflow_runs():
    from mlflow import MlflowClient

    client = MlflowClient()
    experiment = client.get_experiment_by_name("ray-buddha").experiment_id
    return client, client.search_runs([experiment], order_by=["start_time ASC"])


def test_training_logs_each_loss_apart_to_tensorboard_and_mlflow(store, tmp_path, capsys):
    settings = {"tasks": ["dating"], "dating.schedule": {"epochs": 3, "min_steps": 0}}
    catalogue = write_sample(tmp_path / "sample", statues=40)
    train(catalogue, tmp_path / "model", preset="tiny", settings=settings)
    logged = scalars(capsys.readouterr().err)
    client, (run,) = mlflow_runs()

    for name in ("E", "C", "R", "loss", "validation_error"):
        steps, values = zip(*logged[f"dating/{name}"], strict=True)
        history = client.get_metric_history(run.info.run_id, f"dating/{name}")
        assert steps == tuple(metric.step for metric in history) == (1, 2, 3)
        assert values == pytest.approx([metric.value for metric in history])
    last, dating = run.data.metrics, load_config("tiny").dating
    weights = {"E": dating.alpha, "C": dating.beta, "R": dating.gamma}
    weighted = sum(weight * last[f"dating/{term}"] for term, weight in weights.items())
    assert last["dating/loss"] == pytest.approx(weighted, rel=1e-4)
    tested = json.loads((tmp_path / "model" / "metrics.json").read_text())["dating"]
    assert last["test/dating/mae"] == tested["mae"]
    assert (run.info.status, run.data.params["dating.schedule.epochs"]) == ("FINISHED", "3")
    assert os.environ["MLFLOW_DISABLE_TELEMETRY"] == "true"


def test_mlflow_tells_a_killed_attempt_from_a_failed_one(store, config):
    killed = recording(config, "model", IDENTITY)
    killed.__enter__()
    with pytest.raises(ZeroDivisionError), recording(config, "model", IDENTITY):
        raise ZeroDivisionError
    assert [run.info.status for run in mlflow_runs()[1]] == ["KILLED", "FAILED"]
    killed.__exit__(None, None, None)


def test_a_trial_is_logged_with_its_numeric_settings(config, capsys):
    point = {"dating.beta": 0.5, "dating.form": "paper"}
    trial = Trial(task="dating", number=7, point=point, state="finished", errors={1: 40, 2: 60})
    with recording(config, "search", IDENTITY) as record:
        record.add_trial(trial, 3)
    logged = {"number": 7, "error": 50, "seconds": 0, "dating.beta": 0.5}
    expected = {f"trials/dating/{name}": [(3, value)] for name, value in logged.items()}
    assert scalars(capsys.readouterr().err) == expected


def test_a_new_attempt_replaces_the_logs_of_the_last(config, capsys):
    for epochs in (3, 2):
        with recording(config, "model", IDENTITY) as record:
            for number in range(1, epochs + 1):
                record.add_epoch(epoch(number))
    assert scalars(capsys.readouterr().err)["dating/loss"] == [(1, 1), (2, 0.5)]


def test_what_cannot_be_written_now_is_written_later(config, tmp_path, capsys):
    with recording(config, "model", IDENTITY) as record:
        storage.write_bytes(record.folder, b"a file, where the folder should be")
        record.add_epoch(epoch(1))
        shutil.rmtree(tmp_path / "work")
        record.add_epoch(epoch(2))
    output = capsys.readouterr().err
    assert output.count("Cannot write TensorBoard's logs") == 1
    assert scalars(output)["dating/loss"] == [(1, 1), (2, 0.5)]


@pytest.mark.parametrize(("installed", "warning"), [(True, "Cannot log"), (False, "[mlflow]")])
def test_a_run_goes_on_without_mlflow(config, monkeypatch, capsys, installed, warning):
    if not installed:
        monkeypatch.setitem(sys.modules, "mlflow", None)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        os.environ["MLFLOW_TRACKING_URI"] = f"http://me:sesame@127.0.0.1:{deaf.getsockname()[1]}"
        os.environ["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] = "0"
        with recording(config, "model", IDENTITY) as record:
            record.add_epoch(epoch(1))
    output = capsys.readouterr().err
    assert output.count(warning) == 1 and "sesame" not in output
    assert scalars(output)["dating/loss"] == [(1, 1)]
