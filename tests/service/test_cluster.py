"""serve/cpu.yaml, deployed as `serve deploy` does it, behind a real HAProxy and under load."""

import asyncio
import io
import socket
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import httpx
import psutil
import pytest
import ray
import yaml
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families
from ray._private.authentication.http_token_authentication import get_auth_headers_if_auth_enabled
from ray._private.worker import get_dashboard_url
from ray.dashboard.modules.serve.sdk import ServeSubmissionClient

from ray_buddha import storage
from ray_buddha.inference.predictor import Predictor
from ray_buddha.pipelines import cluster

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="Ray has HAProxy on Linux alone"),
]

ROOT = Path(__file__).parents[2]
KEY = {"Authorization": "Bearer sesame"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.3)


class Endpoint:
    """The shipped config, moved to loopback, shrunk to one small machine and made impatient."""

    def __init__(self, model, syslog_port):
        self.client = ServeSubmissionClient(f"http://{get_dashboard_url()}")
        self.config = yaml.safe_load((ROOT / "serve/cpu.yaml").read_text())
        self.config["http_options"] |= {"host": "127.0.0.1", "port": free_port()}
        self.url = "http://{host}:{port}".format(**self.config["http_options"])
        (self.application,) = self.config["applications"]
        self.application["args"]["model"] = str(model)
        self.application["runtime_env"]["env_vars"] |= {
            "RAY_BUDDHA_API_KEY": "sesame",
            "RAY_SERVE_DIRECT_INGRESS_MIN_DRAINING_PERIOD_S": "3",
            "RAY_SERVE_HAPROXY_LOG_TARGET": f"127.0.0.1:{syslog_port}",
            "RAY_SERVE_HAPROXY_METRICS_PORT": str(free_port()),
            "RAY_SERVE_HAPROXY_STATS_PORT": str(free_port()),
            "RAY_SERVE_FALLBACK_PROXY_HTTP_PORT": str(free_port()),
        }
        (self.deployment,) = self.application["deployments"]
        self.deployment["ray_actor_options"]["num_cpus"] = 1
        self.deployment["health_check_period_s"] = 1
        self.deployment["autoscaling_config"] |= {
            "upscale_delay_s": 0,
            "downscale_delay_s": 2,
            "metrics_interval_s": 0.5,
            "look_back_period_s": 2,
            "target_ongoing_requests": 1,
        }

    def deploy(self, model=None, max_replicas=1, until="RUNNING"):
        if model:
            self.application["args"]["model"] = str(model)
        self.deployment["autoscaling_config"]["max_replicas"] = max_replicas
        self.client.deploy_applications(self.config)
        wait_until(lambda: self.details()["status"] in (until, "DEPLOY_FAILED"))
        assert self.details()["status"] == until, self.details()["message"]

    def details(self):
        return self.client.get_serve_details()["applications"]["ray-buddha"]

    def replicas(self, state="RUNNING"):
        listed = self.details()["deployments"]["Buddha"]["replicas"]
        return [replica["pid"] for replica in listed if replica["state"] == state]

    def processes(self):
        family = psutil.Process().children(recursive=True)
        fronts = [process for process in family if "haproxy" in process.name().lower()]
        return [*map(psutil.Process, self.replicas()), *fronts]


@pytest.fixture(scope="module")
def endpoint(tiny_model):
    cluster.connect()
    with socket.socket(type=socket.SOCK_DGRAM) as syslog:
        syslog.bind(("127.0.0.1", 0))
        endpoint = Endpoint(tiny_model, syslog.getsockname()[1])
        try:
            endpoint.deploy()
            wait_until(lambda: httpx.get(f"{endpoint.url}/healthz").is_success)
            yield endpoint
        finally:
            endpoint.client.delete_applications()


@dataclass
class Reply:
    photo: Path
    status: int
    answer: dict | None


@contextmanager
def load(url, photos, clients, pause=0.0):
    """Clients that ask until the block ends. A request with no reply raises."""
    replies, done = [], threading.Event()

    def ask(photo):
        with httpx.Client(headers=KEY, timeout=90) as client:
            for _ in range(20_000):
                reply = client.post(f"{url}/v1/predict", content=photo.read_bytes())
                answer = reply.json() if reply.is_success else None
                replies.append(Reply(photo, reply.status_code, answer))
                if done.wait(pause if answer else 0.2):
                    return

    with ThreadPoolExecutor(clients) as pool:
        asking = [pool.submit(ask, photo) for photo in photos[:clients]]
        try:
            yield replies
        finally:
            done.set()
        for client in asking:
            client.result()


def assert_right(replies, *models):
    predictors = [Predictor(model, threads=1) for model in models]
    right = {
        (predictor.card.identity, photo): predictor.predict(photo.read_bytes()).model_dump()
        for predictor in predictors
        for photo in {reply.photo for reply in replies}
    }
    answered = [reply for reply in replies if reply.answer]
    assert answered
    for reply in answered:
        assert reply.answer == right[reply.answer["model"], reply.photo]


def test_the_key_and_the_size_limit_hold_behind_haproxy(endpoint, photos):
    assert any(process.name() == "haproxy" for process in endpoint.processes())
    url = f"{endpoint.url}/v1/predict"
    assert httpx.post(url, content=photos[0].read_bytes()).status_code == 401
    endless = (bytes(10**6) for _ in range(330))
    assert httpx.post(url, content=endless, headers=KEY, timeout=60).status_code == 413


def test_ten_times_capacity_is_shed_in_bounded_memory(endpoint, photos):
    bitmap = io.BytesIO()
    Image.open(photos[0]).resize((800, 800)).save(bitmap, "BMP")
    body = bitmap.getvalue()
    capacity = sum(endpoint.deployment[f"max_{kind}_requests"] for kind in ("ongoing", "queued"))
    processes = endpoint.processes()

    def memory():
        return sum(process.memory_info().rss for process in processes)

    async def flood():
        connections = aiohttp.TCPConnector(limit=0)
        async with aiohttp.ClientSession(endpoint.url, connector=connections, headers=KEY) as web:

            async def ask():
                async with web.post("/v1/predict", data=io.BytesIO(body)) as reply:
                    return reply.status, reply.headers.get("Retry-After")

            replies, peak = asyncio.gather(*(ask() for _ in range(10 * capacity))), 0
            while not (await asyncio.wait([replies], timeout=0.05))[0]:
                peak = max(peak, memory())
            return Counter(replies.result()), peak

    before = memory()
    for _ in range(2):
        replies, peak = asyncio.run(flood())
        print(f"{replies}: {before / 1e6:.0f} MB before, {peak / 1e6:.0f} MB at the peak")
        assert set(replies) == {(200, None), (503, "1")}
        assert peak - before < 10 * capacity * len(body) / 3


def test_replicas_grow_outlive_a_kill_and_shrink(endpoint, photos, tiny_model):
    endpoint.deploy(max_replicas=2)
    assert len(endpoint.replicas()) == 1
    with load(endpoint.url, photos, clients=8) as replies:
        wait_until(lambda: len(endpoint.replicas()) == 2)
        assert {reply.status for reply in replies} == {200}
        victim = endpoint.replicas()[0]
        psutil.Process(victim).kill()
        wait_until(lambda: len(set(endpoint.replicas()) - {victim}) == 2)
    print(Counter(reply.status for reply in replies))
    assert_right(replies, tiny_model)
    # Only what the killed replica held may fail.
    assert sum(reply.status != 200 for reply in replies) <= 8
    wait_until(lambda: len(endpoint.replicas()) == 1 and not endpoint.replicas("STOPPING"))


def test_a_change_of_model_and_a_rollback_fail_no_request(
    endpoint, photos, tiny_model, predictor, altered_model, s3_bucket
):
    first, second = predictor.card.identity, "f" * 20
    folder = altered_model(identity=second, classes=predictor.card.classes[::-1])
    for name in storage.names_in(str(folder)):
        storage.write_bytes(storage.join(s3_bucket, "model", name), (folder / name).read_bytes())

    def settled_on(identity):
        latest = {reply.answer["model"] for reply in replies[-20:] if reply.answer}
        return latest == {identity} and not endpoint.replicas("STOPPING")

    with load(endpoint.url, photos, clients=3, pause=0.1) as replies:
        endpoint.deploy(f"{s3_bucket}/model")
        wait_until(lambda: settled_on(second))
        endpoint.deploy(f"{s3_bucket}/mistyped", until="DEPLOY_FAILED")
        assert "is not a model" in endpoint.details()["message"]
        endpoint.deploy(tiny_model)
        wait_until(lambda: settled_on(first))
    print(Counter(reply.status for reply in replies))
    assert {reply.status for reply in replies} == {200}
    assert_right(replies, tiny_model, folder)


def test_the_documented_metrics_are_the_exported_ones(endpoint, photos):
    (node,) = ray.nodes()
    address = f"http://127.0.0.1:{node['MetricsExportPort']}/metrics"
    httpx.post(f"{endpoint.url}/v1/predict", content=photos[0].read_bytes(), headers=KEY)
    lines = (ROOT / "docs/serving.md").read_text().splitlines()
    documented = {line.split("`")[1] for line in lines if line.startswith("| `ray_buddha_")}

    def exported():
        text = httpx.get(address, headers=get_auth_headers_if_auth_enabled({}), timeout=30).text
        Path("/work/scratch/server/metrics.txt").write_text(text)
        names = {s.name for family in text_string_to_metric_families(text) for s in family.samples}
        ours = (name for name in names if name.startswith("ray_buddha_"))
        return {name.removesuffix("_bucket") for name in ours if name.endswith(("_total", "_bucket"))}

    assert documented
    wait_until(lambda: exported() == documented, seconds=30)
