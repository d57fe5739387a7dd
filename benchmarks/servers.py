"""The servers that `serving.py` measures ours against: python servers.py KIND MODEL PORT."""

import asyncio
import sys
import threading

import litserve
from eager import answer_batch, eager_predictor

from ray_buddha import Predictor
from ray_buddha.inference.predictor import Query
from ray_buddha.pipelines import cluster

BATCH, WAIT_SECONDS, PATH = 8, 0.005, "/v1/predict"


class Api(litserve.LitAPI):
    def __init__(self, load, model):
        super().__init__(max_batch_size=BATCH, batch_timeout=WAIT_SECONDS, api_path=PATH)
        self.load, self.model = load, model

    def setup(self, device):
        self.predictor = self.load(self.model)

    def decode_request(self, request):
        return self.predictor.crop(Query(data=request["image"].file.read()))

    def predict(self, batch):
        return answer_batch(self.predictor, batch)


def on_litserve(load, model, port):
    server = litserve.LitServer(Api(load, model), accelerator="cpu", timeout=False)
    server.run("127.0.0.1", port, log_level="error", generate_client_file=False)


def on_ray_serve(model, port):
    cluster.connect(dashboard=False)
    from ray import serve

    @serve.deployment(
        max_ongoing_requests=2 * BATCH, ray_actor_options={"num_cpus": cluster.cpus()}
    )
    class Plain:
        def __init__(self):
            self.predictor = eager_predictor(model)

        @serve.batch(max_batch_size=BATCH, batch_wait_timeout_s=WAIT_SECONDS)
        async def answer(self, batch):
            return await asyncio.to_thread(answer_batch, self.predictor, batch)

        async def __call__(self, request):
            data = await (await request.form())["image"].read()
            return await self.answer(await asyncio.to_thread(self.predictor.crop, Query(data=data)))

    serve.start(http_options={"host": "127.0.0.1", "port": port})
    serve.run(Plain.bind(), route_prefix=PATH)
    threading.Event().wait()


if __name__ == "__main__":
    kind, model, port = sys.argv[1:]
    if kind == "ray-serve":
        on_ray_serve(model, int(port))
    else:
        on_litserve(
            {"litserve": eager_predictor, "litserve-ours": Predictor}[kind], model, int(port)
        )
