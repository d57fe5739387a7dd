"""Running the application for as long as a block lasts."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import ray
from ray import serve
from ray._private import worker

from ray_buddha.console import progress
from ray_buddha.errors import UserError, is_verbose
from ray_buddha.pipelines import cluster
from ray_buddha.service.access import Key
from ray_buddha.service.body_limit import IN_FRONT_OF_SERVE
from ray_buddha.service.deployment import Buddha

NAME = "ray-buddha"


@contextmanager
def running(model: str, key: Key | None, host: str, port: int) -> Iterator[None]:
    with ExitStack() as stack:
        # The dashboard is a dozen more processes. Later work may need it, and so gets a new Ray.
        if cluster.connect(dashboard=False):
            stack.callback(ray.shutdown, wait_for_processes=True)
        _silence_ray()
        # Serve has one address for a whole cluster, and stopping it would stop the others too.
        status = serve.status()
        if status.applications or status.proxies:
            raise UserError(
                "Ray Serve is already running on this Ray. Stop it first, or add the model to its "
                "config as serve/cpu.yaml shows."
            )
        stack.callback(serve.shutdown)
        with progress("Loading the model"):
            _deploy(model, key, host, port)
        yield


def _deploy(model: str, key: Key | None, host: str, port: int) -> None:
    serve.start(
        proxy_location="HeadOnly",
        http_options={"host": host, "port": port},
        controller_options={"runtime_env": {"env_vars": IN_FRONT_OF_SERVE}},
    )
    replica = Buddha.options(
        ray_actor_options={"num_cpus": 0, "num_gpus": min(1, cluster.gpus())},
        max_constructor_retry_count=1,
        graceful_shutdown_wait_loop_s=0.1,
    )
    try:
        serve.run(replica.bind(model, key), name=NAME)
    except RuntimeError:
        # The error names only the deployment. Its status ends with the replica's traceback.
        (status,) = serve.status().applications[NAME].deployments.values()
        cause = status.message.strip().splitlines()[-1].partition(": ")[2]
        raise UserError(f"The model at {model} cannot be served. {cause}") from None


def _silence_ray() -> None:
    if not is_verbose():
        cluster.silence_ray()
        # Ray prints each actor's death to standard output, even Serve's orderly one, and no
        # setting stops that.
        worker.print_to_stdstream = lambda data, ignore_prefix: None
