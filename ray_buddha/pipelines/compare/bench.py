"""Runs rows on one split. A result is saved under a name that its data and settings decide, so that
a second run repeats nothing, and never takes up the work of a different one."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ray_buddha import __version__, storage
from ray_buddha.catalogue.entry import TEST
from ray_buddha.config import Config
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.dataset.shards import digest
from ray_buddha.inference.torch_graph import dump_weights, load_weights
from ray_buddha.models.building import build_network
from ray_buddha.models.dater import Dater
from ray_buddha.pipelines import cluster
from ray_buddha.pipelines.assembly import assemble
from ray_buddha.pipelines.compare.baselines import guess, run_baseline
from ray_buddha.pipelines.compare.cost import cost_of
from ray_buddha.pipelines.compare.probes import feature_maps, unseen_cells
from ray_buddha.pipelines.compare.results import Result
from ray_buddha.pipelines.compare.rows import DEFAULT, FULL_DATER, Row, choose_rows
from ray_buddha.pipelines.compare.setups import Setups
from ray_buddha.pipelines.fitting import fit_lessons, recipe_for
from ray_buddha.pipelines.identity import outside_inputs, photos_and_labels
from ray_buddha.pipelines.journal import StoredJournal
from ray_buddha.pipelines.planning import Lesson, has_label, plan_lessons, settle
from ray_buddha.pipelines.tracking import tracking
from ray_buddha.pipelines.workspace import work_folder
from ray_buddha.training.loop import Journal
from ray_buddha.training.recipe import Memo
from ray_buddha.training.recognition import RecognitionRecipe

ON_CPU = {"run.gpus": False}


@dataclass
class Bench:
    dataset: Dataset
    setups: Setups
    folder: str
    # The figures and the costs come from one split.
    probed: bool
    memo: Memo = field(default_factory=dict)

    def config(self, row: Row) -> Config:
        config = self.setups.of(row, gpus=cluster.uses_gpus(self.setups.ours.run.gpus))
        alone = {"tasks": [row.task]}
        if row.from_paper:
            return settle(config.changed(alone), self.dataset)
        # Settled for both tasks, as `train` would, since they choose their trunk together.
        return settle(config, self.dataset).changed(alone)

    def run(self, row: Row) -> Result:
        if row.method == "guess":
            return guess(self.dataset, row.task)
        config = self.config(row)
        (lesson,) = plan_lessons(self.dataset, config)
        identity = digest(
            (row.method, lesson.blueprint, config.seed, config.folds, __version__),
            photos_and_labels(self.dataset),
            outside_inputs(lesson),
        )
        if row.method == "network":
            return self._saved(identity, lambda: self._network(row, lesson, config, identity))
        guide = self.run(*choose_rows(FULL_DATER)) if row.method == "gcnboost" else None
        recipe = recipe_for(lesson, config.changed(ON_CPU), Journal(), self.memo)
        return self._saved(
            digest(identity, guide and guide.outcomes),
            lambda: run_baseline(self.dataset, row.method, recipe, guide),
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
        here = config if alone else config.changed(ON_CPU)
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
