"""Runs rows on one split. A result is saved under a name that its data and settings decide, so that
a second run repeats nothing, and never takes up the work of a different one."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import torch

from ray_buddha import __version__, storage
from ray_buddha.catalogue.entry import TEST, TRAIN, VALIDATION
from ray_buddha.config import Config
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.dataset.shards import digest
from ray_buddha.evaluation.baselines.classical import gaussian_process, nearest_neighbour
from ray_buddha.evaluation.baselines.gcnboost import gcnboost
from ray_buddha.evaluation.baselines.problem import Baseline, Problem
from ray_buddha.evaluation.baselines.ssdkl import ssdkl
from ray_buddha.evaluation.outcomes import Outcome, middle
from ray_buddha.inference.torch_graph import dump_weights, load_weights
from ray_buddha.models.building import build_network
from ray_buddha.models.dater import Dater
from ray_buddha.pipelines import cluster
from ray_buddha.pipelines.assembly import assemble
from ray_buddha.pipelines.compare.cost import cost_of
from ray_buddha.pipelines.compare.probes import feature_maps, unseen_cells, vectors_of
from ray_buddha.pipelines.compare.results import Result
from ray_buddha.pipelines.compare.rows import DEFAULT, FULL_DATER, Row, choose_rows
from ray_buddha.pipelines.compare.setups import Setups
from ray_buddha.pipelines.fitting import fit_lessons, recipe_for
from ray_buddha.pipelines.journal import StoredJournal
from ray_buddha.pipelines.planning import Lesson, has_label, plan_lessons, settle
from ray_buddha.pipelines.tracking import tracking
from ray_buddha.pipelines.workspace import work_folder
from ray_buddha.training.loop import Journal
from ray_buddha.training.recipe import Memo
from ray_buddha.training.recognition import RecognitionRecipe

BASELINES: dict[str, Baseline] = {
    "nearest": nearest_neighbour,
    "gaussian-process": gaussian_process,
    "gcnboost": gcnboost,
    "ssdkl": ssdkl,
}


@dataclass
class Bench:
    dataset: Dataset
    setups: Setups
    folder: str
    # The figures and the costs come from one split.
    probed: bool
    memo: Memo = field(default_factory=dict)

    def config(self, row: Row) -> Config:
        gpus = bool(settle(self.setups.ours, self.dataset).run.gpus)
        # Settled for both tasks, as `train` would, since they choose their trunk together.
        return settle(self.setups.of(row, gpus=gpus), self.dataset).changed({"tasks": [row.task]})

    def run(self, row: Row) -> Result:
        if row.method == "guess":
            return self._guess(row)
        config = self.config(row)
        (lesson,) = plan_lessons(self.dataset, config)
        identity = digest(
            (row.method, lesson.blueprint, lesson.inputs.trunk.name, config.seed, __version__),
            (self.dataset.entries, [photo and photo.key for photo in self.dataset.photos]),
            lesson.teacher_parts,
        )
        if row.method == "network":
            return self._saved(identity, lambda: self._network(row, lesson, config, identity))
        guide = self.run(*choose_rows(FULL_DATER)) if row.method == "gcnboost" else None
        return self._saved(
            digest(identity, guide and guide.outcomes),
            lambda: self._baseline(row, lesson, config, guide),
        )

    def _saved(self, identity: str, compute: Callable[[], Result]) -> Result:
        location = storage.join(self.folder, f"{identity}.json")
        if not storage.exists(location):
            storage.write_bytes(location, compute().model_dump_json().encode())
            storage.remove(self._checkpoints(identity))
        return Result.model_validate_json(storage.read_bytes(location))

    def _checkpoints(self, identity: str) -> str:
        return work_folder(self.setups.ours, "runs", digest(identity, self.folder))

    def _network(self, row: Row, lesson: Lesson, config: Config, identity: str) -> Result:
        folder = self._checkpoints(identity)
        alone = config.run.workers == 1 and not cluster.on_cluster()
        here = config if alone else config.changed({"run.gpus": False})
        with tracking() as listener:
            recipe = recipe_for(lesson, here, StoredJournal(folder, listener), self.memo)
            if alone:
                weights = dump_weights(recipe.train().network)
            else:
                weights = fit_lessons([lesson], config, folder, listener)[row.task]
        outcomes = assemble(self.dataset, config, [lesson], {row.task: weights}).outcomes
        result = Result(
            outcomes=[
                o for o in outcomes if o.entry.split == TEST or not has_label(o.entry, row.task)
            ]
        )
        if not self.probed:
            return result

        network = build_network(lesson.blueprint).to(recipe.device).eval()
        load_weights(network, weights)
        if isinstance(network, Dater):
            if row.name in (DEFAULT, FULL_DATER):
                result.maps = feature_maps(self.dataset, recipe, network)
            return result
        assert isinstance(recipe, RecognitionRecipe)
        result.cost = cost_of(lesson.blueprint)
        if network.body.glsa:
            result.cells = unseen_cells(self.dataset, recipe, network)
        return result

    def _baseline(self, row: Row, lesson: Lesson, config: Config, guide: Result | None) -> Result:
        rows, targets = self.dataset.rows(), lesson.targets
        recipe = recipe_for(lesson, config.changed({"run.gpus": False}), Journal(), self.memo)
        body = recipe.new_network(config.dating).body
        if lesson.blueprint.shape.blocks == 1:
            features = vectors_of(recipe, rows, body.blocks)
        else:
            # Many blocks are joined as they are for the heads, so that all rows see the same.
            recipe.fit_projection(body, torch.as_tensor(targets.value)[:, None])
            features = vectors_of(recipe, rows, body)
        problem = Problem(
            features,
            torch.as_tensor(np.where(targets.known, targets.value, np.nan)[rows]).float(),
            torch.as_tensor(targets.fold[rows] == 0),
            config.seed,
        )
        if guide:
            problem = replace(problem, pseudo_years=self._pseudo_years(guide))
        year_of = dict(zip(rows, BASELINES[row.method](problem).tolist(), strict=True))
        return self._answers(lambda statue: round(np.mean([year_of[r] for r in statue])))

    def _pseudo_years(self, guide: Result) -> torch.Tensor:
        """A dated training statue has no answer, so all its photos take its year."""
        answered = {row: o.year for o in guide.outcomes for row in o.rows}
        years = {
            row: answered[row] if row in answered else middle(self.dataset.entry_of(statue))
            for statue in self.dataset.statues(self.dataset.rows())
            for row in statue
        }
        return torch.tensor([years[row] for row in self.dataset.rows()], dtype=torch.float32)

    def _guess(self, row: Row) -> Result:
        statues = self.dataset.statues(self.dataset.rows(TRAIN, VALIDATION))
        entries = [e for e in map(self.dataset.entry_of, statues) if has_label(e, row.task)]
        if row.task == "dating":
            median = round(np.median([middle(entry) for entry in entries]))
            return self._answers(lambda statue: median)
        return self._answers(label=Counter(entry.label for entry in entries).most_common(1)[0][0])

    def _answers(
        self, date: Callable[[list[int]], int] | None = None, label: str | None = None
    ) -> Result:
        outcomes = []
        for statue in self.dataset.statues(self.dataset.rows(TEST)):
            year = date(statue) if date else None
            entry = self.dataset.entry_of(statue)
            outcomes.append(Outcome(entry, statue, year, year, year, label=label))
        return Result(outcomes=outcomes)
