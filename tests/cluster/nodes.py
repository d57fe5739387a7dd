"""A Ray cluster of real nodes on loopback, each with a home and a cache of its own."""

import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
from s3_server import PORTS, free_ports

from ray_buddha.pipelines.local_ray import offline_environment

PATIENCE = 240
BIN = Path(sys.executable).parent
OBJECT_STORE = 200_000_000
# `ray start` adds no node to a Ray that keeps to loopback. This is how `ray.cluster_utils` does.
NODE = """
import json, signal, sys
from ray._private.node import Node
from ray._private.parameter import RayParams

node = Node(RayParams(min_worker_port=0, max_worker_port=0, **json.loads(sys.argv[1])), head=False)
print("Ray runtime started")
while True:
    signal.pause()
"""


def until(condition, what, seconds=PATIENCE):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if value := condition():
                return value
        time.sleep(0.3)
    raise TimeoutError(f"Gave up waiting for {what}")


class Program:
    """A process in a session of its own, so that all that it starts can be found and ended."""

    def __init__(self, command, folder, environment=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        with (folder / "log.txt").open("wb") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    @property
    def log(self):
        return (self.folder / "log.txt").read_text()

    def says(self, words):
        """Whether it has printed these words. One that ends without them fails the test."""
        running = self.process.poll() is None
        assert words in self.log or running, self.log
        return words in self.log

    def family(self):
        found = set()
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if os.getsid(process.pid) == self.process.pid:
                    found |= {process, *process.children(recursive=True)}
        return [process for process in found if is_alive(process)]

    def named(self, words):
        return [process for process in self.family() if words in command_line(process)]

    def kill(self):
        # A second look finds what was being started during the first.
        for _ in range(2):
            for process in self.family():
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(signal.SIGKILL)
            self.process.wait()


def is_alive(process):
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def command_line(process):
    with suppress(psutil.Error):
        return " ".join(process.cmdline())
    return ""


class Cluster:
    def __init__(self):
        # pytest's folders are too deep for the paths of Ray's sockets.
        self.folder = Path(tempfile.mkdtemp(prefix="rb-"))
        self._ports = [port for port in free_ports(40) if port not in PORTS.values()]
        self.address, self.dashboard_port = f"127.0.0.1:{self.port()}", self.port()
        self.dashboard = f"http://127.0.0.1:{self.dashboard_port}"
        self.token = secrets.token_hex(32)
        self.programs, self.nodes, self.metrics_ports = [], [], []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for program in reversed(self.programs):
            program.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def port(self):
        return self._ports.pop()

    def start(self, *command, **variables):
        folder = self.folder / f"program-{len(self.programs)}"
        folder.mkdir()
        environment = os.environ | offline_environment(folder)
        environment |= {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            # A job looks here for its cluster, and so never picks another Ray on this machine.
            "RAY_TMPDIR": str(self.folder),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": self.token,
            "RAY_BUDDHA_CACHE": str(folder / "cache"),
            "RAY_BUDDHA_VERBOSE": os.environ.get("RAY_BUDDHA_VERBOSE", ""),
        }
        self.programs.append(Program(command, folder, environment | variables))
        return self.programs[-1]

    def join(self, *command, **variables):
        """Start a program that uses the cluster."""
        return self.start(*command, RAY_ADDRESS=self.address, **variables)

    def start_head(self, *options, cpus, **variables):
        self.metrics_ports.append(self.port())
        return self._start_node(
            *(BIN / "ray", "start", "--head", "--block", "--node-ip-address=127.0.0.1"),
            *(f"--num-cpus={cpus}", "--num-gpus=0", f"--object-store-memory={OBJECT_STORE}"),
            *("--min-worker-port=0", "--max-worker-port=0", "--dashboard-host=127.0.0.1"),
            f"--port={self.address.partition(':')[2]}",
            f"--dashboard-port={self.dashboard_port}",
            f"--dashboard-agent-listen-port={self.port()}",
            f"--metrics-export-port={self.metrics_ports[-1]}",
            f"--ray-client-server-port={self.port()}",
            *options,
            AUTOSCALER_METRIC_PORT=str(self.port()),
            DASHBOARD_METRIC_PORT=str(self.port()),
            # A dead node refuses each check at once, and a slow one still has its ten seconds.
            RAY_health_check_period_ms="1000",
            **variables,
        )

    def add_node(self, *, cpus):
        self.metrics_ports.append(self.port())
        parameters = {
            "gcs_address": self.address,
            "node_ip_address": "127.0.0.1",
            "num_cpus": cpus,
            "num_gpus": 0,
            "object_store_memory": OBJECT_STORE,
            "dashboard_agent_listen_port": self.port(),
            "metrics_export_port": self.metrics_ports[-1],
        }
        return self._start_node(sys.executable, "-c", NODE, json.dumps(parameters))

    def _start_node(self, *command, **variables):
        variables |= {"PYTHONUNBUFFERED": "1", "RAY_metrics_report_interval_ms": "2000"}
        node = self.start(*command, **variables)
        until(lambda: node.says("Ray runtime started"), "a node to start")
        self.nodes.append(node)
        return node

    def get(self, path):
        """Ask the Jobs API."""
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.get(self.dashboard + path, headers=headers, timeout=60, trust_env=False)
