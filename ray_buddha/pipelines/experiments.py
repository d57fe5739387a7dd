"""A run's lasting record: always for TensorBoard, and in MLflow where a server is named."""

import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ray_buddha import storage
from ray_buddha.config import Config, flatten
from ray_buddha.console import say, warn
from ray_buddha.evaluation.metrics import Metrics
from ray_buddha.pipelines.workspace import work_folder
from ray_buddha.training.loop import Epoch

if TYPE_CHECKING:
    from ray_buddha.pipelines.tune.trials import Trial

EXPERIMENT = "ray-buddha"
IDENTITY_TAG = "ray_buddha.identity"
MLFLOW_DEFAULTS = {
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # Left to itself, the client holds training up for minutes when its server is away.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
}


class Record:
    """Numbers by step. A record that cannot be written is a warning, and never ends a run."""

    def __init__(self, folder: str, mlflow: "_MlflowRun | None") -> None:
        self.folder, self._mlflow, self._files = folder, mlflow, 0
        self._unwritten: list[Any] = []

    def add_epoch(self, epoch: Epoch) -> None:
        values = epoch.losses | {"photos_per_second": epoch.photos_per_second}
        if epoch.score is not None:
            values["validation_error"] = epoch.score
        self.add(epoch.stage, values, epoch.number)

    def add_trial(self, trial: "Trial", place: int) -> None:
        """Its step is its place among those that ended: TensorBoard drops steps that go back."""
        values = {"number": trial.number, "error": trial.score, "seconds": trial.seconds}
        self.add(f"trials/{trial.task}", values | trial.point, place)

    def add_test(self, metrics: Metrics) -> None:
        for task, figures in metrics.model_dump(exclude={"model"}, exclude_none=True).items():
            self.add(f"test/{task}", figures, 0)

    def add(self, group: str, values: Mapping[str, Any], step: int) -> None:
        """What is not a number is left out."""
        from tensorboardX.proto.event_pb2 import Event

        numbers = {f"{group}/{k}": float(v) for k, v in values.items() if isinstance(v, Real)}
        summary = {"value": [{"tag": tag, "simple_value": v} for tag, v in numbers.items()]}
        self._unwritten.append(Event(wall_time=time.time(), step=step, summary=summary))
        try:
            self._write_events()
        except OSError as error:
            if len(self._unwritten) == 1:
                warn(f"Cannot write TensorBoard's logs for now: {error}")
        if self._mlflow:
            self._mlflow.add(numbers, step)

    def _write_events(self) -> None:
        from tensorboardX import RecordWriter
        from tensorboardX.proto.event_pb2 import Event

        # S3 cannot append, so each write is a file. TensorBoard reads them in order of name.
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, f"events.out.tfevents.{self._files:010}")
            writer = RecordWriter(str(file))
            version = Event(wall_time=time.time(), file_version="brain.Event:2")
            for event in (version, *self._unwritten):
                writer.write(event.SerializeToString())
            writer.close()
            storage.write_bytes(storage.join(self.folder, file.name), file.read_bytes())
        self._files += 1
        self._unwritten.clear()


@contextmanager
def recording(config: Config, destination: str, identity: str) -> Iterator[Record]:
    """A new record, in place of that of an earlier attempt with the same identity."""
    name = f"{storage.name(destination)}-{identity[:8]}"
    folder = work_folder(config, "tensorboard", name)
    storage.remove(folder)
    say(f"TensorBoard's logs go to {folder}.")
    settings = dict(flatten(config.model_dump(mode="json"))) | {"to": destination}
    mlflow = _start_mlflow(name, identity, settings)
    status = "FAILED"
    try:
        yield Record(folder, mlflow)
        status = "FINISHED"
    finally:
        if mlflow:
            mlflow.end(status)


def _start_mlflow(name: str, identity: str, settings: Mapping[str, Any]) -> "_MlflowRun | None":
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
        return _MlflowRun(mlflow.MlflowClient(), name, identity, settings)
    return None


class _MlflowRun:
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
        warn(f"Cannot log to MLflow at MLFLOW_TRACKING_URI, and the run goes on: {error}")
