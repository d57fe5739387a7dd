"""`train`: from a SOURCE to a model folder."""

from dataclasses import dataclass
from typing import Unpack

from ray_buddha import storage
from ray_buddha.commands.options import Options, configure
from ray_buddha.evaluation.metrics import Metrics
from ray_buddha.evaluation.summary import summarise
from ray_buddha.inference.folder import REPORT, check_destination
from ray_buddha.pipelines.prepare import load_dataset
from ray_buddha.pipelines.workspace import with_workspace


@dataclass(frozen=True)
class TrainedModel:
    """It stands for its folder, so that it can be passed to `predict`, `evaluate` and `serve`."""

    location: str
    metrics: Metrics
    cautions: list[str]

    def __fspath__(self) -> str:
        return self.location

    def __str__(self) -> str:
        places = f"Model:  {self.location}\nReport: {storage.join(self.location, REPORT)}"
        return f"{summarise(self.metrics, self.cautions)}\n\n{places}"


def train(
    source: storage.Location,
    to: storage.Location,
    *,
    overwrite: bool = False,
    **options: Unpack[Options],
) -> TrainedModel:
    """Train a dater, a recogniser or both, as the labels allow, and test them."""
    config, to = configure(options), storage.absolute(to)
    check_destination(to, overwrite=overwrite)
    config = with_workspace(config, to)
    dataset = load_dataset(source, config)
    # Mistakes are reported above, before the seconds that importing torch takes.
    from ray_buddha.pipelines.train import train_model

    model = train_model(dataset, config, to)
    return TrainedModel(to, model.metrics, model.card.cautions)
