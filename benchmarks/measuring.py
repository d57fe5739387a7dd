"""What the benchmarks share: timing whole processes, and the rows of the table."""

import os
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

RAY_BUDDHA = [sys.executable, "-m", "ray_buddha"]


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float  # the proportional set size of the whole tree of processes
    output: str


def run(*command, cache=None, watch_memory=False):
    """Time a command from its start to its exit. With no `cache`, it starts with an empty one."""
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile("w+") as output:
        log = Path(empty, "log")
        environment = os.environ | {"RAY_BUDDHA_CACHE": str(cache or empty)}
        started, peak = time.perf_counter(), 0
        with log.open("w") as errors:
            process = psutil.Popen(
                list(map(str, command)), stdout=output, stderr=errors, env=environment
            )
            while watch_memory and process.poll() is None:
                peak = max(peak, _memory(process))
                time.sleep(0.5)
            if process.wait():
                sys.exit(f"{command} failed:\n{log.read_text()[-3000:]}")
        seconds = time.perf_counter() - started
        output.seek(0)
        return Run(seconds, peak / 1e6, output.read())


def _memory(process):
    try:
        return sum(p.memory_full_info().pss for p in [process, *process.children(recursive=True)])
    except psutil.Error:  # one ended while it was being counted
        return 0


def script(file, *arguments):
    return [sys.executable, file, *arguments]


def photos_in(folder):
    return sorted(p for p in Path(folder).rglob("*") if p.suffix.lower() in (".jpg", ".jpeg"))


def print_row(stage, unit, ours, peer, theirs, *, lower_is_better=False):
    ratio = theirs / ours if lower_is_better else ours / theirs
    cells = [stage, f"{ours:.3g} {unit}", f"{theirs:.3g} {unit}, {peer}", f"{ratio:.1f}×"]
    print("|", " | ".join(cells), "|", flush=True)
