import asyncio

import pytest

from ray_buddha.inference.predictor import Predictor
from ray_buddha.service.engine import Engine, Upload


def test_an_answer_stands_in_for_one_health_check_and_no_more(tiny_model, photos):
    def failed_runtime(crops):
        raise RuntimeError("the device is lost")

    async def alone(statue):
        """Serve's queue works only inside a replica."""
        return engine._infer([statue])[0]

    engine = Engine(Predictor(tiny_model), threads=1)
    engine._join_batch = alone

    async def scene():
        await engine.answer([Upload(None, photos[0].read_bytes(), None)], evidence=False)
        engine.predictor.networks = failed_runtime
        await engine.check()
        with pytest.raises(RuntimeError, match="is lost"):
            await engine.check()

    asyncio.run(scene())
