"""From a dataset to a saved model."""

import yaml

from ray_buddha import __version__, storage
from ray_buddha.config import Config
from ray_buddha.console import progress, say
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.dataset.shards import digest
from ray_buddha.evaluation.finishing import collection_files
from ray_buddha.evaluation.report import render_report
from ray_buddha.inference.folder import CONFIG, DETECTOR, METRICS, REPORT, save_model
from ray_buddha.pipelines.assembly import Assembled, assemble
from ray_buddha.pipelines.experiments import recording
from ray_buddha.pipelines.fitting import fit_lessons
from ray_buddha.pipelines.identity import outside_inputs, photos_and_labels
from ray_buddha.pipelines.journal import StoredJournal
from ray_buddha.pipelines.planning import Lesson, obstacle, plan_lessons, settle
from ray_buddha.pipelines.tracking import tracking
from ray_buddha.pipelines.workspace import work_folder

MODEL_NAMES = {"dating": "dater", "recognition": "recogniser"}


def train_model(dataset: Dataset, config: Config, to: str) -> Assembled:
    """Train whichever models the labels allow. Running it again after a kill resumes it."""
    for task in config.tasks:
        if reason := obstacle(dataset, task):
            say(f"No {MODEL_NAMES[task]} is trained: {reason}.")
    config = settle(config, dataset)
    lessons = plan_lessons(dataset, config)
    for lesson in lessons:
        say(_introduction(lesson))

    identity = _run_identity(dataset, config, lessons, to)
    folder = work_folder(config, "runs", identity)
    with recording(config, to, identity) as record:
        if history := StoredJournal(folder).history():
            say(f"Resuming after epoch {history[-1].number} of {history[-1].stage}.")
        for epoch in history:
            record.add_epoch(epoch)
        with tracking(record.add_epoch) as listener:
            weights = fit_lessons(lessons, config, folder, listener)
        model = assemble(dataset, config, lessons, weights)
        with progress("Saving the model"):
            _save(model, dataset, config, lessons, to)
        record.add_test(model.metrics)
    storage.remove(folder)
    return model


def _run_identity(dataset: Dataset, config: Config, lessons: list[Lesson], to: str) -> str:
    """Differs for any two runs that would learn differently, so that neither resumes the other."""
    settings, outside = config.model_dump_json(exclude={"run"}), map(outside_inputs, lessons)
    return digest(settings, photos_and_labels(dataset), *outside, to, __version__)


def _introduction(lesson: Lesson) -> str:
    targets, trunk = lesson.targets, lesson.blueprint.settings.trunk
    labelled = len(targets.labelled)
    if lesson.task == "dating":
        photos = f"{labelled:,} dated and {len(targets.rows) - labelled:,} undated photos"
    else:
        photos = f"{labelled:,} photos of {len(lesson.classes)} classes"
    how = "heads on a frozen trunk" if trunk.frozen else "the trunk trains from pixels"
    return f"Training the {MODEL_NAMES[lesson.task]} on {photos} ({how})."


def _save(
    model: Assembled, dataset: Dataset, config: Config, lessons: list[Lesson], to: str
) -> None:
    files = model.networks | collection_files(dataset, model.statues, config.parallels)
    for trunk in {x.inputs.trunk for x in lessons if x.blueprint.settings.trunk.frozen}:
        names = (trunk.name + suffix for suffix in (".xml", ".bin", ".safetensors"))
        files |= {name: trunk.read(name) for name in names}
    if config.faces and dataset.detector:
        files[DETECTOR] = dataset.detector
    settings = config.model_dump(mode="json", exclude={"run"})
    documents = {
        METRICS: model.metrics.model_dump_json(indent=2),
        REPORT: render_report(
            model.card, model.metrics, model.outcomes, dataset, pictures=config.parallels > 0
        ),
        CONFIG: yaml.safe_dump(settings, sort_keys=False, allow_unicode=True),
    }
    save_model(to, model.card, files, documents)
