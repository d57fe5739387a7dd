"""From trained weights to a whole model: exported, run on every photo, calibrated and tested."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

import numpy as np

from ray_buddha import __version__
from ray_buddha.catalogue.entry import TEST
from ray_buddha.config import Config
from ray_buddha.dataset.arrays import Arrays, concatenate
from ray_buddha.dataset.dataset import Dataset, Part
from ray_buddha.dataset.shards import digest
from ray_buddha.evaluation.finishing import Statue, calibrate, outcomes
from ray_buddha.evaluation.metrics import Metrics, cautions, measure
from ray_buddha.evaluation.outcomes import Outcome
from ray_buddha.images.crops import CROPS_VERSION
from ray_buddha.inference.card import LOGITS, Card, pool
from ray_buddha.inference.networks import Loader, NetworkCard
from ray_buddha.inference.years import YearScale
from ray_buddha.models.settings import YEAR_BINS, Task
from ray_buddha.pipelines.inputs import Inputs
from ray_buddha.pipelines.planning import Lesson
from ray_buddha.pipelines.spread import spread


@dataclass(frozen=True)
class Assembled:
    card: Card
    networks: dict[str, bytes]
    statues: list[Statue]
    # Of every statue. Those that were learned have out-of-fold answers, or none.
    outcomes: list[Outcome]
    metrics: Metrics


def assemble(
    dataset: Dataset, config: Config, lessons: Sequence[Lesson], weights: Mapping[str, bytes]
) -> Assembled:
    files: dict[str, bytes] = {}
    for lesson in lessons:
        files |= _exported(lesson, weights[lesson.task])
    statues = _statues(dataset, lessons, files, gpu=bool(config.run.gpus))
    card = calibrate(_card(config, lessons, digest(*weights.values())), statues)
    judged = outcomes(card, statues)
    metrics = measure(card, [outcome for outcome in judged if outcome.entry.split == TEST])
    card = card.model_copy(update={"cautions": cautions(card, metrics)})
    return Assembled(card, files, statues, judged, metrics)


def _exported(lesson: Lesson, weights: bytes) -> dict[str, bytes]:
    from ray_buddha.inference.openvino_graph import export
    from ray_buddha.inference.torch_graph import load_weights
    from ray_buddha.models.building import build_network

    network = build_network(lesson.blueprint)
    load_weights(network, weights)
    example = lesson.inputs.read(lesson.parts_of(lesson.targets.rows[:1])[0])
    del example["row"]
    example = {n: a.astype(np.float32) if a.dtype == np.float16 else a for n, a in example.items()}
    files = {".safetensors": weights, **export(network, example, half=False)}
    return {lesson.task + suffix: data for suffix, data in files.items()}


def _card(config: Config, lessons: Sequence[Lesson], identity: str) -> Card:
    networks, years, classes = {}, None, []
    for lesson in lessons:
        trunk = lesson.inputs.trunk
        name = trunk.name if lesson.blueprint.settings.trunk.frozen else None
        networks[lesson.task] = NetworkCard(
            lesson.blueprint, name, trunk.started_from, trunk.licence
        )
        if lesson.task == "dating":
            bins = lesson.targets.year_bins(YEAR_BINS)
            # Until calibration knows better, one number is as vague as the collection's dates.
            width = lesson.targets.year_scale[1] / float(bins[1] - bins[0])
            blur = width if config.dating.form == "paper" else 0
            years = YearScale(float(bins[0]), float(bins[-1]), YEAR_BINS, blur=blur)
        else:
            classes = lesson.classes
    return Card(
        identity=identity,
        created=datetime.now(UTC).replace(microsecond=0),
        made_by=f"ray-buddha {__version__}",
        crops_version=CROPS_VERSION,
        finds_faces=config.faces,
        networks=networks,
        years=years,
        classes=classes,
    )


class _Scorer:
    """Runs the graphs that will be served, so that calibration and metrics describe them."""

    def __init__(
        self, inputs: Mapping[Task, Inputs], files: Mapping[str, bytes], gpu: bool, threads: int
    ) -> None:
        self.inputs = inputs
        load = Loader(files.__getitem__, threads, gpu)
        self.networks = {task: load.network(task, x.blueprint) for task, x in inputs.items()}

    def __call__(self, part: Part) -> Arrays:
        outputs: Arrays = {"row": np.array(part.rows)}
        for task, network in self.networks.items():
            outputs |= network(self.inputs[task].read(part))
        return outputs | {"look": outputs["look"].astype(np.float16)}


def _statues(
    dataset: Dataset, lessons: Sequence[Lesson], files: Mapping[str, bytes], *, gpu: bool
) -> list[Statue]:
    scorer = partial(_Scorer, {lesson.task: lesson.inputs for lesson in lessons}, files, gpu)
    heads_alone = all(lesson.blueprint.settings.trunk.frozen for lesson in lessons)
    results = spread(
        "Calibrating and testing", scorer, lessons[0].parts, gpu=gpu, light=heads_alone
    )
    outputs = concatenate(list(results))
    place = {row: index for index, row in enumerate(outputs["row"].tolist())}
    statues = []
    for rows in dataset.statues(dataset.rows()):
        own = [place[row] for row in rows]
        folds = {
            lesson.task: int(lesson.targets.fold[row])
            for lesson in lessons
            for row in rows
            if lesson.targets.known[row]
        }
        logits = {x.task: pool(outputs[LOGITS[x.task]][own], folds.get(x.task)) for x in lessons}
        statues.append(Statue(dataset.entry_of(rows), rows, folds, logits, outputs["look"][own[0]]))
    return statues
