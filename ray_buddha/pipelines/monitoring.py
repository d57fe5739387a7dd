"""The progress and throughput of a run, for Prometheus. RAY_BUDDHA_METRICS opens the port."""

import errno
import os
from functools import cache
from typing import TYPE_CHECKING
from wsgiref.simple_server import WSGIServer

from prometheus_client import CollectorRegistry, Counter, Gauge, start_http_server

from ray_buddha.console import say, warn
from ray_buddha.errors import UserError

if TYPE_CHECKING:
    from ray_buddha.training.loop import Epoch

VARIABLE = "RAY_BUDDHA_METRICS"
# Runs that share a machine take the ports that follow the first.
PORTS = 4


class RunMeters:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self._progress = self._gauge("progress_ratio", "How much of a stage is done.", "stage")
        self._speed = self._gauge("photos_per_second", "A stage's latest throughput.", "stage")
        self._loss = self._gauge("loss", "The last epoch's losses.", "stage", "term")
        self._error = self._gauge("validation_error", "The last epoch's held-out error.", "stage")
        self._best = self._gauge("best_trial_error", "The lowest error of any trial.", "task")
        self._moved = self._gauge("last_progress_timestamp_seconds", "When work was last finished.")
        self._photos = Counter(
            "buddha_run_photos", "Photos worked on.", ["stage"], registry=self.registry
        )
        self._trials = Counter(
            "buddha_run_trials", "Trials that have ended.", ["outcome"], registry=self.registry
        )
        self._moved.set_to_current_time()

    def count_photos(self, stage: str, photos: int, *, done: float, per_second: float) -> None:
        self._photos.labels(stage).inc(photos)
        self._speed.labels(stage).set(per_second)
        self._advance(stage, done)

    def count_epoch(self, epoch: "Epoch") -> None:
        done, speed = epoch.number / epoch.of, epoch.photos_per_second
        self.count_photos(epoch.stage, epoch.photos, done=done, per_second=speed)
        for term, value in epoch.losses.items():
            self._loss.labels(epoch.stage, term).set(value)
        if epoch.score is not None:
            self._error.labels(epoch.stage).set(epoch.score)

    def count_trial(self, task: str, outcome: str, *, done: float, best: float | None) -> None:
        self._trials.labels(outcome).inc()
        self._advance(f"tuning {task}", done)
        if best is not None:
            self._best.labels(task).set(best)

    def _advance(self, stage: str, done: float) -> None:
        self._progress.labels(stage).set(done)
        self._moved.set_to_current_time()

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"buddha_run_{name}", meaning, labels, registry=self.registry)


@cache
def meters() -> RunMeters:
    """This process's meters. Their port, if one is asked for, stays open until it ends."""
    made = RunMeters()
    if address := os.environ.get(VARIABLE, "").strip():
        expose(made, address)
    return made


def expose(run: RunMeters, address: str) -> WSGIServer | None:
    """`address` is PORT, which only this machine can reach, or HOST:PORT."""
    host, _, number = address.rpartition(":")
    if not number.isdecimal() or not 0 < int(number) <= 65536 - PORTS:
        raise UserError(f"{VARIABLE}={address} names no port. Write 9400, or 0.0.0.0:9400.")
    host, ports = host or "127.0.0.1", range(int(number), int(number) + PORTS)
    for port in ports:
        try:
            server, _ = start_http_server(port, host.strip("[]"), run.registry)
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                continue
            raise UserError(f"Cannot listen at {VARIABLE}={address}: {error.strerror}.") from None
        say(f"Metrics are at http://{host}:{port}/metrics.")
        return server
    warn(f"Ports {ports[0]} to {ports[-1]} are all taken, so this run shows no metrics.")
    return None
