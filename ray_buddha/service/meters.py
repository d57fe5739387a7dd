"""What a replica counts. Ray exports each name with `ray_` before it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from ray.serve import metrics

from ray_buddha.inference.answers import Answer
from ray_buddha.inference.card import Card

SECONDS = [0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30]


def _labels(*names: str) -> tuple[str]:
    # Ray's annotation allows one label, and its code any number.
    return cast(tuple[str], ("model", *names))


class Meters:
    def __init__(self, card: Card) -> None:
        self._finds_faces = card.finds_faces
        self._requests = metrics.Counter(
            "buddha_requests", "Requests for a prediction.", _labels("status")
        )
        # Labels and not counters of their own, since Ray exports no counter until it has counted.
        self._answers = metrics.Counter(
            "buddha_answers", "Answers given.", _labels("no_face", "unfamiliar")
        )
        self._seconds = metrics.Histogram(
            "buddha_stage_seconds", "Time in each stage.", SECONDS, _labels("stage")
        )
        self._batches = metrics.Histogram(
            "buddha_batch_size", "Photos in a batch.", [1, 2, 4, 8, 16, 32], _labels()
        )
        self._years = metrics.Histogram(
            "buddha_predicted_year", "Years answered.", list(range(100, 2101, 100)), _labels()
        )
        self._tags = {"model": card.identity}

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._seconds.observe(time.perf_counter() - started, self._tags | {"stage": stage})

    def count_request(self, status: int) -> None:
        self._requests.inc(tags=self._tags | {"status": str(status)})

    def count_batch(self, photos: int) -> None:
        self._batches.observe(photos, self._tags)

    def count_answer(self, answer: Answer) -> None:
        marks = {"no_face": self._finds_faces and not answer.faces, "unfamiliar": answer.unfamiliar}
        self._answers.inc(tags=self._tags | {name: str(on).lower() for name, on in marks.items()})
        if answer.year is not None and not answer.unfamiliar:
            # Ray's histograms hold nothing below zero.
            self._years.observe(max(answer.year, 0), self._tags)
