"""`evaluate`: how good a model is on a labelled collection."""

from collections.abc import Sequence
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
from ray_buddha.inference.folder import ModelFolder, open_model
from ray_buddha.pipelines.predict import Source, predict_sources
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
    cropped = is_dataset(source) or not folder.card.finds_faces
    outcomes = _outcomes(
        folder, dataset, Source(source, dataset.entries, dataset if cropped else None)
    )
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
    classes = {fold(name): name for name in card.classes}

    def respelled(entry: Entry) -> Entry:
        if not entry.label:
            return entry
        name = classes.get(fold(entry.label)) or classes.get(
            fold(deity_of_label(entry.label) or "")
        )
        return replace(entry, label=name or entry.label)

    def tests(entry: Entry) -> bool:
        return bool((card.years and entry.is_dated) or (card.classes and entry.label))

    statues = dataset.statues(dataset.rows())
    rows = [row for statue in statues if tests(dataset.entry_of(statue)) for row in statue]
    entries = [respelled(dataset.entries[row]) for row in rows]
    return replace(dataset, entries=entries, photos=[dataset.photos[row] for row in rows])


def _outcomes(model: ModelFolder, dataset: Dataset, source: Source) -> Sequence[Outcome]:
    statues = {row: statue for statue in source.statues() for row in statue}
    outcomes: dict[int, Outcome] = {}
    learned, unfamiliar = set(), set()
    for row, record in enumerate(predict_sources(model, [source])):
        rows = statues[row]
        if isinstance(record, Failure):
            warn(f"row {dataset.entries[row].row}: {record.error}")
        elif record.learned:
            learned.add(rows[0])
        else:
            answer = record.model_dump(include={"year", "year_from", "year_to", "label"})
            outcomes[rows[0]] = Outcome(dataset.entry_of(rows), rows, **answer)
            unfamiliar |= {rows[0]} if record.unfamiliar else set()
    if learned:
        say(f"Left out {counted(len(learned), 'statue')} that the model learned from.")
    if unfamiliar:
        say(f"The figures include {counted(len(unfamiliar), 'unfamiliar statue')}.")
    return list(outcomes.values())
