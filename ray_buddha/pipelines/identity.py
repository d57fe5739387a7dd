"""Digests of what a run learns from, so that it takes up earlier work only where that is the same.

None depends on the cache, which may have been deleted in between.
"""

from ray_buddha import storage
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.dataset.shards import digest
from ray_buddha.models.settings import RecognitionSettings
from ray_buddha.pipelines.planning import Lesson


def photos_and_labels(dataset: Dataset) -> str:
    return digest(dataset.entries, [photo and photo.key for photo in dataset.photos])


def outside_inputs(lesson: Lesson) -> str:
    """What settings name only by address: the starting weights, and GLSA's general set."""
    settings, general = lesson.blueprint.settings, []
    if isinstance(settings, RecognitionSettings) and settings.general_set:
        for part in lesson.teacher_parts:
            general += (
                storage.read_table(part.shard, ["key"])["key"].take(part.positions).to_pylist()
            )
    return digest(lesson.inputs.trunk.name, sorted(general))
