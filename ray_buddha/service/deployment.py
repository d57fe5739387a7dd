"""The Serve application: one deployment that holds both the API and the model."""

import ray
from fastapi import FastAPI
from pydantic import BaseModel, ConfigDict
from ray import serve
from ray.serve.config import BackpressureConfig

from ray_buddha.hardware import cores
from ray_buddha.inference.folder import open_model
from ray_buddha.inference.predictor import Predictor
from ray_buddha.service.access import Key, required_key
from ray_buddha.service.api import create_api
from ray_buddha.service.engine import MAX_BATCH, Engine
from ray_buddha.service.refusals import RETRY_AFTER_SECONDS


@serve.ingress()
class Replica:
    async def __init__(self, model: str, key: Key | None) -> None:  # type: ignore[misc]
        # A replica that reserved no CPU is the only one on its machine.
        reserved = ray.get_runtime_context().get_assigned_resources().get("CPU")
        threads = max(1, int(reserved)) if reserved else cores()
        self._engine, self._key = Engine(Predictor(model, threads), threads), key
        await self._engine.check()

    def __serve_build_asgi_app__(self) -> FastAPI:
        return create_api(self._engine, self._key)

    async def check_health(self) -> None:
        await self._engine.check()


Buddha = serve.deployment(
    Replica,
    name="Buddha",
    # One batch runs while the next is decoded.
    max_ongoing_requests=2 * MAX_BATCH,
    max_queued_requests=256,
    backpressure_config=BackpressureConfig(retry_after_s=RETRY_AFTER_SECONDS),
    logging_config={"enable_access_log": False},
)


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: str


def build(arguments: Arguments) -> serve.Application:
    """The `import_path` of a Serve config. It cannot see where Serve listens, so it needs a key."""
    key = required_key()
    # A wrong location fails here, before any replica of the last model is stopped.
    return Buddha.bind(open_model(arguments.model).location, key)
