"""A run's lasting record: always for TensorBoard, and in MLflow where a server is named."""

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
from ray_buddha.pipelines.mlflow_run import MlflowRun, start_mlflow
from ray_buddha.pipelines.workspace import work_folder
from ray_buddha.training.loop import Epoch

if TYPE_CHECKING:
    from ray_buddha.pipelines.tune.trials import Trial


class Record:
    """Numbers by step. A record that cannot be written is a warning, and never ends a run."""

    def __init__(self, folder: str, mlflow: MlflowRun | None) -> None:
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
    mlflow = start_mlflow(name, identity, settings)
    status = "FAILED"
    try:
        yield Record(folder, mlflow)
        status = "FINISHED"
    finally:
        if mlflow:
            mlflow.end(status)
