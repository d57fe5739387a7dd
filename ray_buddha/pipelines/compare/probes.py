"""Looks inside a network while it is at hand, for the figures."""

from collections.abc import Callable

import torch
from sklearn.manifold import TSNE
from torch import Tensor
from torch.nn import functional

from ray_buddha.catalogue.entry import TEST
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.evaluation.outcomes import middle
from ray_buddha.models.dater import Dater, DistributionHead
from ray_buddha.models.encoder import Batch
from ray_buddha.models.glsa import on_photo
from ray_buddha.models.recogniser import Recogniser
from ray_buddha.pipelines.compare.results import Cells, FeatureMaps
from ray_buddha.pipelines.supply import LessonSupply
from ray_buddha.training.feeds import transformed
from ray_buddha.training.recipe import Recipe
from ray_buddha.training.recognition import RecognitionRecipe
from ray_buddha.training.saliency import mark_salient
from ray_buddha.training.targets import sample

MAPPED_PHOTOS = 400
SALIENCY_PHOTOS = 48
PERPLEXITY = 30


def vectors_of(recipe: Recipe, rows: list[int], read: Callable[[Batch], Tensor]) -> Tensor:
    """One vector for each row, in the order given."""
    data = transformed(
        recipe.supply.load(rows),
        lambda batch: {"row": batch["row"], "vector": read(batch).flatten(1)},
        recipe.device,
    ).data
    place = {row: index for index, row in enumerate(data["row"].tolist())}
    return data["vector"][[place[row] for row in rows]]


def feature_maps(dataset: Dataset, recipe: Recipe, dater: Dater) -> FeatureMaps:
    """Before is what the trunk gives at the start. After is what the head's last layer reads."""
    rows = sample([row for row in dataset.rows() if dataset.entries[row].is_dated], MAPPED_PHOTOS)
    start = recipe.new_network(recipe.blueprint.settings).body

    def last_input(batch: Batch) -> Tensor:
        vector: Tensor = dater.body(batch)
        if isinstance(dater.head, DistributionHead):
            return functional.gelu(dater.head.hidden(vector))[0]
        return vector

    def mapped(read: Callable[[Batch], Tensor]) -> list[tuple[float, float]]:
        tsne = TSNE(perplexity=min(PERPLEXITY, len(rows) / 4), max_iter=500, random_state=0)
        return [(x, y) for x, y in tsne.fit_transform(vectors_of(recipe, rows, read).numpy())]

    return FeatureMaps(
        years=[middle(dataset.entries[row]) for row in rows],
        tested=[dataset.entries[row].split == TEST for row in rows],
        before=mapped(lambda batch: start.blocks(start.features(batch))),
        after=mapped(last_input),
    )


def unseen_cells(dataset: Dataset, recipe: RecognitionRecipe, network: Recogniser) -> list[Cells]:
    """The teacher's saliency and GLSA's, on test photos."""
    supply, settings, glsa = recipe.supply, recipe.settings, network.body.glsa
    assert isinstance(supply, LessonSupply) and glsa
    rows = sample(dataset.rows(TEST), SALIENCY_PHOTOS)

    def read(batch: Batch) -> Batch:
        allowed, chosen = on_photo(batch["extent"], settings.grid), network.body.choose(batch)
        assert chosen is not None
        return {
            "row": batch["row"],
            "on_photo": allowed,
            "teacher": batch["saliency"],
            "marked": mark_salient(batch["saliency"], allowed, settings.salient_share).bool(),
            "glsa": torch.sigmoid(glsa(batch)),
            "chosen": chosen,
        }

    taught = recipe.saliency(supply.with_pixels(supply.lesson.parts, rows)).data
    found = transformed([taught], read, recipe.device).data
    photos = ({name: v[i].tolist() for name, v in found.items()} for i in range(len(rows)))
    return [Cells.model_validate(photo) for photo in photos]
