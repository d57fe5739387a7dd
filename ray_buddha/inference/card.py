"""`model.json`: what a model is, and how its outputs are read."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict

from ray_buddha.inference.networks import NetworkCard
from ray_buddha.inference.years import Floats, YearScale, softmax
from ray_buddha.models.settings import Task

FORMAT = 1
LOGITS: dict[Task, str] = {"dating": "year_logits", "recognition": "class_logits"}
# The fold of a label that every head learned from.
SEEN_BY_ALL = -1


class Card(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    identity: str
    created: datetime
    made_by: str
    crops_version: int
    finds_faces: bool
    networks: dict[Task, NetworkCard]
    years: YearScale | None = None
    # Where the catalogue's statues have one culture, its periods are named beside each date.
    culture: str | None = None
    classes: list[str] = []
    class_temperature: float = 1.0
    # What one would answer without looking at the photo.
    median_year: int | None = None
    commonest_class: str | None = None
    # A photo that is less like its nearest statue than this is unfamiliar.
    familiar_from: float = -1.0
    # What a reader must know before any answer, such as that the model is no better than a guess.
    cautions: list[str] = []

    def chances(self, logits: Floats) -> Floats:
        return softmax(logits / self.class_temperature)


def pool(logits: Floats, fold: int | None) -> Floats:
    """One answer for a statue, from [photo, fold, ...].

    A statue whose label was learned gets the head that never saw it. Others get all the heads.
    """
    heads = logits.mean(0)
    pooled: Floats = heads.mean(0) if fold in (None, SEEN_BY_ALL) else heads[fold]
    return pooled
