"""serve/cpu.yaml on a real node, and clients that keep it busy."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil
import yaml
from cluster.nodes import BIN, PATIENCE, until

ROOT = Path(__file__).parents[3]
KEY = {"Authorization": "Bearer sesame"}


@dataclass
class Reply:
    photo: Path
    status: int | str
    answer: dict | None


class Endpoint:
    """The shipped config, moved to loopback, shrunk to one small machine and made impatient."""

    def __init__(self, cluster, syslog_port):
        self.cluster = cluster
        self.node = cluster.start_head(
            cpus=3,
            RAY_BUDDHA_API_KEY="sesame",
            RAY_SERVE_DIRECT_INGRESS_MIN_DRAINING_PERIOD_S="3",
            RAY_SERVE_FALLBACK_PROXY_HTTP_PORT=str(cluster.port()),
            RAY_SERVE_HAPROXY_LOG_TARGET=f"127.0.0.1:{syslog_port}",
            RAY_SERVE_HAPROXY_METRICS_PORT=str(cluster.port()),
            RAY_SERVE_HAPROXY_STATS_PORT=str(cluster.port()),
            RAY_SERVE_METRICS_EXPORT_INTERVAL_MS="500",
        )
        self.config = yaml.safe_load((ROOT / "serve/cpu.yaml").read_text())
        self.config["http_options"] |= {"host": "127.0.0.1", "port": cluster.port()}
        self.url = "http://{host}:{port}".format(**self.config["http_options"])
        (self.application,) = self.config["applications"]
        (self.deployment,) = self.application["deployments"]
        self.deployment["ray_actor_options"]["num_cpus"] = 1
        self.deployment["autoscaling_config"] |= {
            "upscale_delay_s": 0,
            "downscale_delay_s": 2,
            "metrics_interval_s": 0.5,
            "look_back_period_s": 2,
            "target_ongoing_requests": 1,
        }

    def deploy(self, model, max_replicas=1, expect="RUNNING"):
        self.application["args"]["model"] = str(model)
        self.deployment["autoscaling_config"]["max_replicas"] = max_replicas
        file = self.cluster.folder / "serve.yaml"
        file.write_text(yaml.safe_dump(self.config))
        command = self.cluster.start(BIN / "serve", "deploy", file, "-a", self.cluster.dashboard)
        assert command.process.wait(PATIENCE) == 0, command.log
        until(lambda: self.details()["status"] in ("RUNNING", "DEPLOY_FAILED"), "the deployment")
        assert self.details()["status"] == expect, self.details()["message"]

    def details(self):
        return self.cluster.get("/api/serve/applications/").json()["applications"]["ray-buddha"]

    def replicas(self, state="RUNNING"):
        listed = self.details()["deployments"]["Buddha"]["replicas"]
        return [replica["pid"] for replica in listed if replica["state"] == state]

    def processes(self):
        fronts = [process for process in self.node.family() if "haproxy" in process.name().lower()]
        return [*map(psutil.Process, self.replicas()), *fronts]

    @contextmanager
    def load(self, photos, pause=0.0):
        """A client for each photo, which asks until the block ends."""
        replies, done = [], threading.Event()

        def ask_once(client, photo):
            try:
                reply = client.post(f"{self.url}/v1/predict", content=photo.read_bytes())
            except httpx.TransportError as error:
                return Reply(photo, f"no reply: {error!r}", None)
            return Reply(photo, reply.status_code, reply.json() if reply.is_success else None)

        def ask(photo):
            with httpx.Client(headers=KEY, timeout=PATIENCE, trust_env=False) as client:
                while not done.is_set():
                    replies.append(reply := ask_once(client, photo))
                    done.wait(pause if reply.answer else 0.2)

        with ThreadPoolExecutor(len(photos)) as pool:
            clients = [pool.submit(ask, photo) for photo in photos]
            try:
                yield replies
            finally:
                done.set()
            for client in clients:
                client.result()
