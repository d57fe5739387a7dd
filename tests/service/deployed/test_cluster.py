"""serve/cpu.yaml, given to `serve deploy`, behind a real HAProxy and watched by Prometheus."""

import asyncio
import io
import math
import re
import shutil
import socket
import sys
from collections import Counter
from contextlib import suppress

import aiohttp
import httpx
import psutil
import pytest
from cluster.nodes import PATIENCE, Cluster, until
from PIL import Image
from service.deployed.endpoint import KEY, ROOT, Endpoint
from service.deployed.prometheus import Prometheus, alerts, dashboard_queries

from ray_buddha import storage
from ray_buddha.inference.predictor import Predictor
from ray_buddha.pipelines.monitoring import RunMeters, expose
from ray_buddha.training.loop import Epoch

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="Ray has HAProxy on Linux alone"),
]


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as cluster:
        yield cluster


@pytest.fixture(scope="module")
def endpoint(cluster, tiny_model):
    with socket.socket(type=socket.SOCK_DGRAM) as syslog:
        syslog.bind(("127.0.0.1", 0))
        endpoint = Endpoint(cluster, syslog.getsockname()[1])
        endpoint.deploy(tiny_model)
        until(lambda: httpx.get(f"{endpoint.url}/healthz").is_success, "the first reply")
        yield endpoint


@pytest.fixture(scope="module")
def prometheus(cluster, endpoint, unavailable):
    if not shutil.which("prometheus"):
        unavailable("Prometheus is not installed")
    return Prometheus(cluster)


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


def flood(endpoint, body, requests, watch=lambda: None):
    """Sends all the requests at once. Counts their statuses, each with its Retry-After."""

    async def send():
        async with aiohttp.ClientSession(
            endpoint.url, connector=aiohttp.TCPConnector(limit=0), headers=KEY
        ) as web:

            async def ask():
                async with web.post("/v1/predict", data=io.BytesIO(body)) as reply:
                    return reply.status, reply.headers.get("Retry-After")

            replies = asyncio.gather(*(ask() for _ in range(requests)))
            while not (await asyncio.wait([replies], timeout=0.05))[0]:
                watch()
            return Counter(replies.result())

    return asyncio.run(send())


def test_the_key_and_the_size_limit_hold_behind_haproxy(endpoint, photos):
    assert any(process.name() == "haproxy" for process in endpoint.processes())
    url = f"{endpoint.url}/v1/predict"
    assert httpx.post(url, content=photos[0].read_bytes(), timeout=PATIENCE).status_code == 401
    endless = (bytes(10**6) for _ in range(330))
    assert httpx.post(url, content=endless, headers=KEY, timeout=PATIENCE).status_code == 413


def test_replicas_grow_outlive_a_kill_and_shrink(endpoint, photos, tiny_model):
    endpoint.deploy(tiny_model, max_replicas=2)
    until(lambda: len(endpoint.replicas()) == 1, "one replica")
    with endpoint.load(photos[:8]) as replies:
        until(lambda: len(endpoint.replicas()) == 2, "a second replica")
        assert {reply.status for reply in replies} == {200}
        victim = endpoint.replicas()[0]
        psutil.Process(victim).kill()
        until(lambda: len(set(endpoint.replicas()) - {victim}) == 2, "a replacement")
        replaced = len(replies)
        until(lambda: len(replies) > replaced + 50, "more replies")
    print(Counter(reply.status for reply in replies))
    assert_right(replies, tiny_model)
    assert {reply.status for reply in replies} <= {200, 500}
    assert {reply.status for reply in replies[replaced:]} == {200}
    until(lambda: len(endpoint.replicas()) == 1 and not endpoint.replicas("STOPPING"), "one again")


def test_ten_times_capacity_is_shed_in_bounded_memory(endpoint, photos, tiny_model):
    endpoint.deploy(tiny_model, max_replicas=1)
    until(lambda: len(endpoint.replicas()) == 1 and not endpoint.replicas("STOPPING"), "one")
    bitmap = io.BytesIO()
    Image.open(photos[0]).resize((800, 800)).save(bitmap, "BMP")
    body = bitmap.getvalue()
    capacity = sum(endpoint.deployment[f"max_{kind}_requests"] for kind in ("ongoing", "queued"))
    processes, sizes = endpoint.processes(), []

    def watch():
        with suppress(psutil.NoSuchProcess):
            processes[:] = filter(psutil.Process.is_running, processes)
            sizes.append(sum(process.memory_info().rss for process in processes))

    watch()
    for _ in range(3):
        replies = flood(endpoint, body, 10 * capacity, watch)
        print(f"{replies}: {sizes[0] / 1e6:.0f} MB before, {max(sizes) / 1e6:.0f} MB at the peak")
        assert set(replies) == {(200, None), (503, "1")}
    assert max(sizes) - sizes[0] < 10 * capacity * len(body) / 2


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

    with endpoint.load(photos[:3], pause=0.1) as replies:
        endpoint.deploy(f"{s3_bucket}/model")
        until(lambda: settled_on(second), "the new model")
        endpoint.deploy(f"{s3_bucket}/mistyped", expect="DEPLOY_FAILED")
        assert "is not a model" in endpoint.details()["message"]
        endpoint.deploy(tiny_model)
        until(lambda: settled_on(first), "the old model")
    print(Counter(reply.status for reply in replies))
    assert {reply.status for reply in replies} == {200}
    assert_right(replies, tiny_model, folder)


@pytest.fixture(scope="module")
def run_meters(prometheus):
    run = RunMeters()
    run.count_photos("preparing", 32, done=0.5, per_second=40)
    run.count_epoch(Epoch("dater", 1, 4, {"E": 2.0}, score=80.0, photos=64, seconds=2))
    run.count_trial("dating", "finished", done=0.1, best=80.0)
    server = expose(run, str(prometheus.run_port))
    yield
    server.shutdown()
    server.server_close()


@pytest.mark.usefixtures("run_meters")
def test_each_query_of_the_dashboard_and_the_alerts_finds_its_data(endpoint, prometheus, photos):
    # An alert without its threshold has a value even when all is well.
    measures = [re.sub(r"\s[<>] [\d.]+$", "", rule["expr"]) for rule in alerts().values()]
    queries = [*dashboard_queries(), *measures]

    def without_data():
        return [q for q in queries if not any(map(math.isfinite, prometheus.values(q)))]

    with endpoint.load(photos[:3], pause=0.1), suppress(TimeoutError):
        until(lambda: not without_data(), "the metrics", seconds=90)
    assert without_data() == []
    # `or vector(0)` would hide a misspelt name.
    for metric, matchers in re.findall(r"(\w+)\{(.*?)\}", " ".join(queries)):
        assert set(re.findall(r"(\w+)[=!]", matchers)) <= prometheus.labels_of(metric), metric

    lines = (ROOT / "docs/serving.md").read_text().splitlines()
    documented = {line.split("`")[1] for line in lines if line.startswith("| `ray_buddha_")}
    names = prometheus.get("label/__name__/values")
    ours = (name for name in names if re.fullmatch(r"ray_buddha_\w+_(total|bucket)", name))
    assert {name.removesuffix("_bucket") for name in ours} == documented


def test_shed_load_raises_its_alert(endpoint, prometheus, photos):
    def raised():
        flood(endpoint, photos[0].read_bytes(), 400)
        return {alert["labels"]["alertname"] for alert in prometheus.get("alerts")["alerts"]}

    until(lambda: "BuddhaSheddingLoad" in raised(), "the alert", seconds=90)
