"""The Predictor in threads of its own, so that the event loop only ever waits."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TypeVar

import numpy as np
from ray import serve

from ray_buddha.dataset.arrays import take
from ray_buddha.errors import UserError
from ray_buddha.images.crops import WHOLE_SIDE, Crops
from ray_buddha.images.limits import ImageTooLarge
from ray_buddha.images.pixels import to_jpeg
from ray_buddha.inference.answers import Answer, Evidence
from ray_buddha.inference.evidence import find_evidence
from ray_buddha.inference.predictor import Predictor, Query
from ray_buddha.service.meters import Meters
from ray_buddha.service.refusals import Refusal

MAX_BATCH = 16

Given = TypeVar("Given")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Upload:
    """Unlike a Query, it always has bytes, so its name can never be read as a path."""

    name: str | None
    data: bytes
    face: str | None


@dataclass(frozen=True)
class _Statue:
    name: str | None
    crops: Sequence[Crops]


class Engine:
    def __init__(self, predictor: Predictor, threads: int) -> None:
        self.predictor = predictor
        self.meters = Meters(predictor.card)
        # This pool's size also bounds how many photos are in memory at full size.
        self._cropping = ThreadPoolExecutor(threads, "crop")
        self._inferring = ThreadPoolExecutor(1, "infer")
        # Evidence takes dozens of passes, and plain answers should not wait behind it.
        self._explaining = ThreadPoolExecutor(1, "explain")
        blank = to_jpeg(np.zeros((WHOLE_SIDE, WHOLE_SIDE, 3), np.uint8))
        self._blank = predictor.crop(Query(data=blank))
        self._answered = False

    async def answer(self, uploads: Sequence[Upload], *, evidence: bool) -> Answer:
        """One answer for the photos of a statue. Only photos that could be read join a batch."""
        crops = [await _run(self._cropping, self._crop, upload) for upload in uploads]
        answer: Answer = await self._join_batch(_Statue(uploads[0].name, crops))
        if evidence:
            answer.evidence = await _run(self._explaining, self._explain, crops[0])
        self.meters.count_answer(answer)
        self._answered = True
        return answer

    async def check(self) -> None:
        """A real forward pass, which hangs or raises when the runtime or its GPU has failed.

        An answer since the last check has shown as much, and a busy replica has no time to spare.
        """
        answered, self._answered = self._answered, False
        if not answered:
            await _run(self._inferring, self.predictor.networks, [self._blank])

    # No request waits for company: a batch is whatever arrived while the last one ran.
    @serve.batch(max_batch_size=MAX_BATCH, batch_wait_timeout_s=0)
    async def _join_batch(self, statues: list[_Statue]) -> list[Answer]:
        return await _run(self._inferring, self._infer, statues)

    def _crop(self, upload: Upload) -> Crops:
        try:
            with self.meters.timing("crop"):
                return self.predictor.crop(Query(data=upload.data, face=upload.face))
        except UserError as error:
            status = 413 if isinstance(error, ImageTooLarge) else 422
            raise Refusal(status, str(error), image=upload.name) from None

    def _infer(self, statues: Sequence[_Statue]) -> list[Answer]:
        crops = [photo for statue in statues for photo in statue.crops]
        self.meters.count_batch(len(crops))
        with self.meters.timing("networks"):
            outputs = self.predictor.networks(crops)
        spans = pairwise(accumulate((len(statue.crops) for statue in statues), initial=0))
        with self.meters.timing("answer"):
            return [
                self.predictor.answer(statue.name, statue.crops, take(outputs, slice(*span)))
                for statue, span in zip(statues, spans, strict=True)
            ]

    def _explain(self, crops: Crops) -> Evidence:
        with self.meters.timing("evidence"):
            return find_evidence(self.predictor, crops)


async def _run(threads: Executor, work: Callable[[Given], Result], given: Given) -> Result:
    return await asyncio.get_running_loop().run_in_executor(threads, work, given)
