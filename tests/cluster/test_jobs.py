"""The commands of jobs/README.md on two nodes that share only S3, while parts of them are killed.

Ray Train starts slowly, so one model lives through every fault.
"""

import json
import re
import shlex
import sqlite3
import time
import uuid
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import boto3
import httpx
import pytest
from cluster.nodes import BIN, PATIENCE, Cluster, is_alive, until
from tensorboard_logs import scalars

from ray_buddha import Predictor, storage
from ray_buddha.sample import write_sample

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PHOTOS, PIXEL_EPOCHS, OUTAGE_SECONDS = 60, 10, 4
EPOCHS = {"dating": PIXEL_EPOCHS, "teacher": PIXEL_EPOCHS, "GLSA": 2, "recognition": PIXEL_EPOCHS}
# What fits the documented commands to one small machine.
SMALL = (
    "--preset tiny --set run.gpus=false --set recognition.teacher_photos=8"
    " --set dating.schedule.min_steps=0 --set recognition.schedule.min_steps=0"
    " --set recognition.glsa_schedule.min_steps=0 --set recognition.glsa_schedule.epochs=2"
)
STREAMED = (
    f"{SMALL} --workers 2 --set run.hold_mb=0"
    f" --set dating.schedule.epochs={PIXEL_EPOCHS} --set recognition.schedule.epochs={PIXEL_EPOCHS}"
)


@dataclass
class Site:
    cluster: Cluster
    data: str
    metrics_port: int

    def submit(self, name, options="", **variables):
        text = (ROOT / "jobs" / "README.md").read_text()
        command = re.search(rf"## {name}\n.*?```sh\n(.*?)\n```", text, re.DOTALL)[1]
        if variables:
            environment = shlex.quote(json.dumps({"env_vars": variables}))
            command = command.replace("submit", f"submit --runtime-env-json {environment}")
        return self.cluster.start(
            *("sh", "-c", f'cd "$ROOT" && {command} {options}'),
            ROOT=str(ROOT),
            DATA=self.data,
            RAY_API_SERVER_ADDRESS=self.cluster.dashboard,
            PYTHONUNBUFFERED="1",
        )

    def run(self, name, options="", status=0):
        return finish(self.submit(name, options), status)

    def metrics(self):
        return httpx.get(f"http://127.0.0.1:{self.metrics_port}/metrics", trust_env=False).text

    def history(self):
        """The stage of each finished epoch."""
        files = storage.list_files(f"{self.data}/ray-buddha-work/runs", recursive=True)
        found = [file.location for file in files if file.location.endswith("history.jsonl")]
        lines = storage.read_bytes(found[0]).splitlines() if found else []
        return [json.loads(line)["stage"] for line in lines]

    def await_epoch(self, job, stage=None):
        """Wait for an epoch of a stage, or else for any that ends after this call."""
        before = len(self.history())

        def ended():
            assert job.process.poll() is None, job.log
            return stage in self.history() if stage else len(self.history()) > before

        until(ended, "an epoch")

    def workers(self):
        """The training workers of each node."""
        return [node.named("ray::RayTrainWorker") for node in self.cluster.nodes]

    def shard_reads(self):
        tasks = self.cluster.get("/api/v0/tasks?limit=10000").json()["data"]["result"]["result"]
        return sum("read_pickled" in task["name"] for task in tasks)


def finish(job, status=0):
    assert job.process.wait(2 * PATIENCE) == status, job.log
    return job.log


@dataclass
class Ordeal:
    """What was seen while the model trained."""

    workers_by_stage: dict[str, list[int]]
    metrics: str
    rerun_log: str


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("photos"), statues=PHOTOS).parent


@pytest.fixture(scope="module")
def site(s3_server, photos):
    boto3.client("s3").create_bucket(Bucket=(bucket := f"jobs-{uuid.uuid4().hex[:12]}"))
    data = f"s3://{bucket}/statues"
    for file in photos.rglob("*.*"):
        storage.write_bytes(f"{data}/{file.relative_to(photos)}", file.read_bytes())
    with Cluster() as cluster:
        site = Site(cluster, data, cluster.port())
        cluster.start_head(cpus=2, RAY_BUDDHA_METRICS=str(site.metrics_port))
        cluster.add_node(cpus=2)
        site.run("prepare", "--no-faces")
        yield site


@pytest.fixture(scope="module")
def ordeal(site, s3_server):
    head, other = site.cluster.nodes
    job = site.submit("train", STREAMED)
    site.await_epoch(job, "dating")
    workers = site.workers()
    seen = {"dating": list(map(len, workers))}

    workers[1][0].kill()
    until(lambda: not any(map(is_alive, workers[0])), "the other worker to be stopped")
    site.await_epoch(job)
    metrics = site.metrics()

    workers = [worker for node in site.workers() for worker in node]
    s3_server.stop()
    try:
        time.sleep(OUTAGE_SECONDS)
        # The server answers well before `start` returns, and training might end meanwhile.
        for worker in workers:
            worker.suspend()
    finally:
        s3_server.start()
    for worker in filter(is_alive, workers):
        worker.resume()
    site.await_epoch(job)

    for driver in head.named(f"{BIN / 'ray-buddha'} train"):
        driver.kill()
    finish(job, status=1)
    until(lambda: not any(site.workers()), "the workers to follow their driver")
    assert not storage.exists(f"{site.data}/model/model.json")

    job = site.submit("train", STREAMED)
    site.await_epoch(job)
    site.await_epoch(job, "teacher")
    seen["teacher"] = list(map(len, site.workers()))
    other.kill()
    assert len(site.history()) < sum(EPOCHS.values()), "training ended before the node did"
    return Ordeal(seen, metrics, finish(job))


def test_more_gpus_than_the_cluster_has_is_one_clear_message(site):
    log = site.run("train", status=1)
    assert "Error: This run needs 4 GPUs, and the cluster has 0." in log
    assert "Traceback" not in log and "logging.cc" not in log


def test_both_trunks_train_across_both_nodes_on_streamed_pixels(site, ordeal):
    assert ordeal.workers_by_stage == {"dating": [1, 1], "teacher": [1, 1]}
    assert ordeal.rerun_log.count("(the trunk trains from pixels)") == 2
    # Workers that held their pixels would read a shard once a model in each of their four lives.
    shards = storage.list_files(f"{site.data}/dataset/photos")
    assert site.shard_reads() > 2 * 4 * len(shards) > 0


def test_no_fault_costs_a_finished_epoch(site, ordeal):
    assert "Resuming after epoch" in ordeal.rerun_log
    logged = scalars(ordeal.rerun_log)
    epochs = Counter((stage, step) for stage in EPOCHS for step, _ in logged[f"{stage}/loss"])
    assert set(epochs.values()) == {1}
    # Each of the three kills may fall between an epoch's checkpoint and its line in the log.
    assert len(epochs) >= sum(EPOCHS.values()) - 3
    metrics = json.loads(storage.read_bytes(f"{site.data}/model/metrics.json"))
    assert metrics["dating"]["n"] > 0 and metrics["recognition"]["n"] > 0


def test_the_driver_shows_its_progress_to_prometheus(ordeal):
    assert 'buddha_run_loss{stage="dating",term="E"}' in ordeal.metrics


def test_the_model_answers_from_s3_in_bulk_and_over_http(site, ordeal, photos):
    port = site.cluster.port()
    server = site.cluster.join(BIN / "ray-buddha", "serve", f"{site.data}/model", f"--port={port}")
    predictor = Predictor(f"{site.data}/model")
    site.run("predict")
    answers = storage.read_table(f"{site.data}/answers.parquet").to_pylist()
    assert [row["model"] for row in answers] == [predictor.card.identity] * PHOTOS
    number, row = next((n, row) for n, row in enumerate(answers, 1) if row["predicted_year"])
    photo = (photos / "images" / f"{number:04}.jpg").read_bytes()
    expected = predictor.predict(photo)
    assert row["predicted_year"] == expected.year

    until(lambda: server.says("Serving at"), "the server")
    reply = httpx.post(f"http://127.0.0.1:{port}/v1/predict", content=photo, timeout=PATIENCE)
    assert reply.json() == expected.model_dump(mode="json")
    server.kill()


def test_a_search_logs_its_trials_and_leaves_its_best_model_in_s3(site, tmp_path):
    options = f"{SMALL} --trials 2 --set 'tasks=[dating]' --set dating.schedule.epochs=2"
    store = tmp_path / "mlflow.db"
    log = finish(site.submit("tune", options, MLFLOW_TRACKING_URI=f"sqlite:///{store}"))
    assert Predictor(f"{site.data}/search/model").card.years
    assert [step for step, _ in scalars(log)["trials/dating/error"]] == [1, 2]
    with closing(sqlite3.connect(store)) as mlflow:
        logged = Counter(key for (key,) in mlflow.execute("select key from metrics"))
    assert logged["trials/dating/error"] == logged["dating/E"] == 2
