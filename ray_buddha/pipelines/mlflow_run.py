"""A run in MLflow, where MLFLOW_TRACKING_URI is set. No fault of MLflow's ends the run."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ray_buddha.console import say, warn

EXPERIMENT = "ray-buddha"
IDENTITY_TAG = "ray_buddha.identity"
MLFLOW_DEFAULTS = {
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # Left to itself, the client holds training up for minutes when its server is away.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
}


def start_mlflow(name: str, identity: str, settings: Mapping[str, Any]) -> "MlflowRun | None":
    if not os.environ.get("MLFLOW_TRACKING_URI"):
        return None
    # MLflow reads these when it is imported.
    os.environ.update(MLFLOW_DEFAULTS | os.environ, MLFLOW_DISABLE_TELEMETRY="true")
    try:
        import mlflow
    except ImportError:
        warn(
            "MLFLOW_TRACKING_URI is set, but MLflow is not installed, so nothing is logged there. "
            "Install ray-buddha with its extra: pip install '.[mlflow]'"
        )
        return None
    with _tolerating_mlflow():
        return MlflowRun(mlflow.MlflowClient(), name, identity, settings)
    return None


class MlflowRun:
    def __init__(self, client: Any, name: str, identity: str, settings: Mapping[str, Any]) -> None:
        from mlflow.entities import Param

        title = os.environ.get("MLFLOW_EXPERIMENT_NAME") or EXPERIMENT
        found = client.get_experiment_by_name(title)
        experiment = found.experiment_id if found else client.create_experiment(title)
        cut_short = f"tags.`{IDENTITY_TAG}` = '{identity}' and attributes.status = 'RUNNING'"
        for run in client.search_runs([experiment], cut_short):
            client.set_terminated(run.info.run_id, "KILLED")
        run = client.create_run(experiment, tags={IDENTITY_TAG: identity}, run_name=name)
        self._client, self._id, self._reachable = client, run.info.run_id, True
        self._unsent: list[Any] = []
        client.log_batch(self._id, params=[Param(k, str(v)) for k, v in settings.items()])
        say(f"MLflow's run is {name}, in the experiment {title}.")

    def add(self, numbers: Mapping[str, float], step: int) -> None:
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        self._unsent += [Metric(name, value, now, step) for name, value in numbers.items()]
        # After one failure the rest waits for the end, so that no other epoch waits for a timeout.
        if self._reachable:
            self._reachable = False
            with _tolerating_mlflow():
                self._send()
                self._reachable = True

    def end(self, status: str) -> None:
        with _tolerating_mlflow():
            self._send()
            self._client.set_terminated(self._id, status)

    def _send(self) -> None:
        self._client.log_batch(self._id, metrics=self._unsent)
        self._unsent = []


@contextmanager
def _tolerating_mlflow() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each of MLflow's stores raises its own kinds
        # They quote the address, with any password that it holds.
        reason = re.sub(r"://\S*@", "://", str(error))
        warn(f"Cannot log to MLflow at MLFLOW_TRACKING_URI, and the run goes on: {reason}")
