"""`evaluate`: how good a model is on a labelled collection."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Unpack

from ray_buddha import storage
from ray_buddha.catalogue.deities import deity_of_label
from ray_buddha.catalogue.entry import Entry
from ray_buddha.catalogue.problems import problem_lines, stop_if_mostly_unreadable
from ray_buddha.catalogue.text import counted, fold, listed
from ray_buddha.commands.options import Options, configure
from ray_buddha.commands.predict import open_first_as_model
from ray_buddha.console import say, warn
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.dataset.folder import is_dataset
from ray_buddha.errors import UserError
from ray_buddha.evaluation.metrics import Metrics, cautions, measure
from ray_buddha.evaluation.outcomes import Outcome
from ray_buddha.evaluation.summary import summarise
from ray_buddha.inference.answers import Failure
from ray_buddha.inference.card import Card
from ray_buddha.inference.collection import PHOTOS_FILE, STATUES_FILE, Collection
from ray_buddha.inference.folder import ModelFolder, open_model
from ray_buddha.pipelines.predict import Record, Source, predict_sources
from ray_buddha.pipelines.prepare import survey
from ray_buddha.pipelines.workspace import with_workspace


def evaluate(
    model: storage.Location, source: storage.Location, **options: Unpack[Options]
) -> Metrics:
    """Test a model on every statue that has a date or a label, except those that it learned from.

    So on the catalogue that it was trained on, this gives the figures of its `metrics.json`.
    """
    folder, source = open_first_as_model(model, source), storage.absolute(source)
    # This pass finds the copies of one photo. Faces are left to the model's own detector.
    config = with_workspace(configure(options).changed({"faces": False}), source)
    dataset = survey(source, config, fetch=True)
    for line in problem_lines(dataset.entries):
        warn(line)
    stop_if_mostly_unreadable(dataset.entries)
    dataset = _labelled(dataset, folder.card)
    if not dataset.entries:
        wanted = ["a date"] * bool(folder.card.years) + ["a label"] * bool(folder.card.classes)
        raise UserError(
            f"No statue of {source} has {' or '.join(wanted)} to test against. "
            "`ray-buddha check` shows how each row is read."
        )
    dataset = _unlearned(dataset, folder)
    cropped = is_dataset(source) or not folder.card.finds_faces
    photos = Source(source, dataset.entries, dataset if cropped else None)
    outcomes = _outcomes(dataset, predict_sources(folder, [photos], config.run))
    if not outcomes:
        raise UserError(f"No statue of {source} is new to the model. Test it on other statues.")
    strangers = {o.entry.label for o in outcomes if o.label} - {None, *folder.card.classes}
    if strangers:
        say(f"Labels that the model lacks count as wrong: {listed(sorted(map(str, strangers)))}.")
    return measure(folder.card, outcomes)


def print_evaluation(
    model: storage.Location,
    source: storage.Location,
    *,
    json: bool = False,
    **options: Unpack[Options],
) -> None:
    """`evaluate` as the command line shows it."""
    metrics = evaluate(model, source, **options)
    found = cautions(open_model(model).card, metrics)
    if json:
        for caution in found:
            warn(caution)
    print(metrics.model_dump_json(indent=2) if json else summarise(metrics, found))


def _labelled(dataset: Dataset, card: Card) -> Dataset:
    """The statues that can test the model, with their labels spelled as its classes are."""
    labels = {entry.label for entry in dataset.entries if entry.label}
    classes: dict[str | None, str] = {label: _class_of(label, card.classes) for label in labels}

    def tests(entry: Entry) -> bool:
        return bool((card.years and entry.is_dated) or (card.classes and entry.label))

    statues = dataset.statues(dataset.rows())
    rows = [row for statue in statues if tests(dataset.entry_of(statue)) for row in statue]
    entries = [replace(entry, label=classes.get(entry.label)) for entry in dataset.entries]
    return replace(dataset, entries=entries).only(rows)


def _unlearned(dataset: Dataset, model: ModelFolder) -> Dataset:
    """A model knows its statues by their photos' hashes, so no network need run on them."""
    collection = Collection(model.read(PHOTOS_FILE), model.read(STATUES_FILE))

    def is_learned(row: int) -> bool:
        known = collection.find(dataset.photo(row).phash)
        return known is not None and known.learned

    statues = dataset.statues(dataset.rows())
    new = [statue for statue in statues if not any(map(is_learned, statue))]
    if learned := len(statues) - len(new):
        say(f"Left out {counted(learned, 'statue')} that the model learned from.")
    return dataset.only([row for statue in new for row in statue])


def _class_of(label: str, classes: Sequence[str]) -> str:
    """The class that is spelled alike, or else the only one of that deity, or else the label."""
    deity = deity_of_label(label)
    alike = [name for name in classes if fold(name) == fold(label)]
    alike = alike or [name for name in classes if deity and deity_of_label(name) == deity]
    return alike[0] if len(alike) == 1 else label


def _outcomes(dataset: Dataset, records: Iterable[Record]) -> Sequence[Outcome]:
    statues = {row: statue for statue in dataset.statues(dataset.rows()) for row in statue}
    outcomes: dict[int, Outcome] = {}
    unfamiliar = set()
    for row, record in enumerate(records):
        rows = statues[row]
        if isinstance(record, Failure):
            warn(f"row {dataset.entries[row].row}: {record.error}")
        else:
            answer = record.model_dump(include={"year", "year_from", "year_to", "label"})
            outcomes[rows[0]] = Outcome(dataset.entry_of(rows), rows, **answer)
            unfamiliar |= {rows[0]} if record.unfamiliar else set()
    if unfamiliar:
        say(f"The figures include {counted(len(unfamiliar), 'unfamiliar statue')}.")
    return list(outcomes.values())
