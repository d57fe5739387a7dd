"""The one Predictor behind the command line, bulk prediction, evaluation and the server."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ray_buddha import storage
from ray_buddha.catalogue.dates import periods_between
from ray_buddha.dataset.arrays import Arrays, take
from ray_buddha.errors import UserError
from ray_buddha.hardware import cores
from ray_buddha.images.crops import Crops, crop_photo
from ray_buddha.images.faces import FaceDetector
from ray_buddha.images.sources import read_image, split_page
from ray_buddha.inference.answers import Answer, Candidate, Distribution, Failure
from ray_buddha.inference.card import LOGITS, SEEN_BY_ALL, pool
from ray_buddha.inference.collection import PHOTOS_FILE, STATUES_FILE, Collection
from ray_buddha.inference.folder import DETECTOR, ModelFolder, open_model
from ray_buddha.inference.networks import Loader, Networks
from ray_buddha.inference.years import Floats

RUNNERS_UP = 3


@dataclass(frozen=True)
class Query:
    """A photo: its bytes, or else the location that `image` names."""

    image: str | None = None
    data: bytes | None = None
    face: str | None = None


class Predictor:
    """Loads a model once, and answers for photos. Several threads may call it at once."""

    def __init__(
        self, model: storage.Location | ModelFolder, threads: int | None = None, *, gpu: bool = True
    ) -> None:
        """It answers on a CUDA device where there is one, unless `gpu` is off."""
        folder = model if isinstance(model, ModelFolder) else open_model(model)
        self.card = folder.card
        self.networks = Networks(Loader(folder.read, threads or cores(), gpu), self.card.networks)
        self.collection = Collection(folder.read(PHOTOS_FILE), folder.read(STATUES_FILE))
        self._detector = FaceDetector(folder.read(DETECTOR)) if self.card.finds_faces else None

    def predict(self, *photos: storage.Location | bytes, face: str | int | None = None) -> Answer:
        """The answer for a photo, or one pooled answer for several photos of one statue."""
        if not photos:
            raise UserError("Give at least one photo.")
        choice = None if face is None else str(face)
        queries = [
            Query(None, photo, choice)
            if isinstance(photo, bytes)
            else Query(str(photo), None, choice)
            for photo in photos
        ]
        crops = [self.crop(query) for query in queries]
        return self.answer(queries[0].image, crops, self.networks(crops))

    def predict_statues(self, statues: Sequence[Sequence[Query]]) -> list[list[Answer | Failure]]:
        """A record for each photo. Those of one statue share its pooled answer, and a photo that
        cannot be read fails alone."""
        tried = [[self._try(query) for query in statue] for statue in statues]
        crops = [c for statue in tried for c in statue if isinstance(c, Crops)]
        outputs = self.networks(crops) if crops else {}
        records: list[list[Answer | Failure]] = []
        start = 0
        for queries, statue in zip(statues, tried, strict=True):
            read = [c for c in statue if isinstance(c, Crops)]
            own = take(outputs, slice(start, start := start + len(read)))
            pooled = self._pooled(read, own) if read else {}
            records.append(
                [
                    Answer(image=query.image, **_photo_fields(c), **pooled)
                    if isinstance(c, Crops)
                    else c
                    for query, c in zip(queries, statue, strict=True)
                ]
            )
        return records

    def crop(self, query: Query) -> Crops:
        if query.data is not None:
            return crop_photo(query.data, self._detector, face=query.face)
        assert query.image is not None
        page = split_page(query.image)[1]
        return crop_photo(read_image(query.image), self._detector, face=query.face, page=page)

    def answer(self, image: str | None, crops: Sequence[Crops], outputs: Arrays) -> Answer:
        """Read the networks' outputs for the photos of one statue."""
        return Answer(image=image, **_photo_fields(crops[0]), **self._pooled(crops, outputs))

    def _try(self, query: Query) -> Crops | Failure:
        try:
            return self.crop(query)
        except UserError as error:
            return Failure(image=query.image, error=str(error))

    def _pooled(self, crops: Sequence[Crops], outputs: Arrays) -> dict[str, Any]:
        known = [found for c in crops if (found := self.collection.find(c.phash))]
        learned = next((found for found in known if found.learned), None)
        fields: dict[str, Any] = {}
        for task in self.card.networks:
            logits = pool(outputs[LOGITS[task]], learned.folds[task] if learned else None)
            fields |= self._date_fields(logits) if task == "dating" else self._class_fields(logits)
        likeness, parallels = self.collection.compare(outputs["look"], {k.statue for k in known})
        return fields | {
            "unfamiliar": likeness < self.card.familiar_from,
            "learned": learned is not None,
            "out_of_fold": learned is not None and SEEN_BY_ALL not in learned.folds.values(),
            "parallels": parallels,
            "model": self.card.identity,
        }

    def _date_fields(self, logits: Floats) -> dict[str, Any]:
        scale, culture = self.card.years, self.card.culture
        assert scale
        masses = scale.masses(logits)
        year, first, last = scale.read(masses)
        return {
            "year": year,
            "year_from": first,
            "year_to": last,
            "calibrated": scale.calibrated,
            "periods": periods_between(first, last, culture) if culture else [],
            "distribution": Distribution(
                first_year=round(scale.first, 2),
                step=round(scale.step, 3),
                chances=masses.round(4).tolist(),
            ),
        }

    def _class_fields(self, logits: Floats) -> dict[str, Any]:
        chances = self.card.chances(logits)
        best, *others = (
            Candidate(label=self.card.classes[place], probability=round(float(chances[place]), 4))
            for place in np.argsort(-chances)[: 1 + RUNNERS_UP]
        )
        return {"label": best.label, "probability": best.probability, "runners_up": others}


def _photo_fields(crops: Crops) -> dict[str, Any]:
    return {"face": crops.face, "faces": crops.faces, "width": crops.width, "height": crops.height}
