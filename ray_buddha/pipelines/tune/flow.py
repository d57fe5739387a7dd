"""From a dataset and a space to the best settings, and a model trained with them."""

from ray_buddha import __version__
from ray_buddha.config import Config
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.dataset.shards import digest
from ray_buddha.pipelines.identity import outside_inputs, photos_and_labels
from ray_buddha.pipelines.planning import settle
from ray_buddha.pipelines.train import train_model
from ray_buddha.pipelines.tune.dimensions import Point, Space
from ray_buddha.pipelines.tune.ledger import MODEL, Ledger
from ray_buddha.pipelines.tune.results import best_settings, write_results
from ray_buddha.pipelines.tune.search import run_study
from ray_buddha.pipelines.tune.space import values_of
from ray_buddha.pipelines.tune.study import Study, plan_studies
from ray_buddha.pipelines.tune.trials import Verdict, judge


def tune_model(
    dataset: Dataset, config: Config, space: Space, ledger: Ledger, trials: int, *, overwrite: bool
) -> tuple[Point, list[Verdict]]:
    """The content of best.yaml, and each study's verdict. Running it again resumes it."""
    # Unless told otherwise, a search spreads over its trials, and only the final model over GPUs.
    settled = settle(config.changed({"run.workers": config.run.workers or 1}), dataset)
    studies = plan_studies(dataset, settled, space)
    ledger.begin(_subject(dataset, settled, studies), overwrite=overwrite)

    statues = [entry.object for entry in dataset.entries]
    verdicts = [judge(s.space, run_study(s, ledger, trials), statues) for s in studies]
    settings = best_settings(config, settled, verdicts)
    write_results(ledger, settings, verdicts)

    best = config.changed(settings)
    if not ledger.holds_model(best):
        train_model(dataset, best, ledger.path(MODEL))
        ledger.note_model(best)
    return settings, verdicts


def _subject(dataset: Dataset, config: Config, studies: list[Study]) -> dict[str, str]:
    lessons = [lesson for study in studies for lesson in study.lessons.values()]
    settings = {key: v for key, v in values_of(config).items() if not key.startswith("run.")}
    return {
        "another version of ray-buddha": __version__,
        **{f"another value of {key}": repr(value) for key, value in settings.items()},
        "other photos or labels": photos_and_labels(dataset),
        "another space": digest([study.space for study in studies]),
        "other starting weights or another general set": digest(*map(outside_inputs, lessons)),
    }
