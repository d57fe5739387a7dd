"""`tune`: from a SOURCE to the best settings, and a model trained with them."""

from dataclasses import dataclass
from typing import Any, Unpack

from ray_buddha import storage
from ray_buddha.commands import TRIALS
from ray_buddha.commands.options import Options, configure
from ray_buddha.commands.train import TrainedModel
from ray_buddha.config import Overrides
from ray_buddha.errors import UserError
from ray_buddha.evaluation.metrics import Metrics
from ray_buddha.inference.folder import METRICS, open_model
from ray_buddha.models.settings import Task
from ray_buddha.pipelines.prepare import load_dataset
from ray_buddha.pipelines.tune.ledger import BEST, MODEL, PAGE, Ledger
from ray_buddha.pipelines.tune.space import read_space
from ray_buddha.pipelines.tune.trials import Verdict, shown
from ray_buddha.pipelines.workspace import with_workspace


@dataclass(frozen=True)
class Search:
    """`best` is the content of best.yaml, and can be passed to `train` as `settings`."""

    location: str
    best: dict[str, Any]
    verdicts: dict[Task, Verdict]
    model: TrainedModel

    def __str__(self) -> str:
        parts = []
        for task, verdict in self.verdicts.items():
            lines = [f"  {key}: {shown(value)}" for key, value in verdict.chosen.point.items()]
            title = f"Search for {task}, {len(verdict.trials)} trials. {verdict.explanation()}"
            parts.append("\n".join([title, *lines]))
        best, page = (storage.join(self.location, name) for name in (BEST, PAGE))
        return "\n\n".join([*parts, f"{self.model}\nConfig: {best}\nSearch: {page}"])


def tune(
    source: storage.Location,
    to: storage.Location,
    *,
    space: storage.Location | Overrides | None = None,
    trials: int = TRIALS,
    overwrite: bool = False,
    **options: Unpack[Options],
) -> Search:
    """Search each model's settings in at most `trials` trials, then train and test the best.

    `space` is a YAML file, a mapping of the same form, `dater`, `recogniser` or `both`. The same
    call resumes a search that was stopped, and one with more trials extends it.
    """
    if trials < 1:
        raise UserError(f"A search takes at least one trial, not {trials}.")
    config, ledger = configure(options), Ledger(storage.absolute(to))
    searched = read_space(space, config)
    ledger.check_destination()
    config = with_workspace(config, ledger.folder)
    dataset = load_dataset(source, config)
    # Mistakes are reported above, before the seconds that importing torch and Tune takes.
    from ray_buddha.pipelines.tune.flow import tune_model

    best, verdicts = tune_model(dataset, config, searched, ledger, trials, overwrite=overwrite)
    model = open_model(ledger.path(MODEL))
    metrics = Metrics.model_validate_json(storage.read_bytes(ledger.path(MODEL, METRICS)))
    trained = TrainedModel(model.location, metrics, model.card.cautions)
    return Search(ledger.folder, best, {verdict.task: verdict for verdict in verdicts}, trained)
