"""Requests a second at 16 clients, and one client's median latency.

python benchmarks/serving.py MODEL PHOTO_FOLDER...
"""

import signal
import socket
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path

import httpx
import psutil
from measuring import RAY_BUDDHA, photos_in, print_row, script

CLIENTS, REQUESTS, LONE_REQUESTS = 16, 48, 12
PEERS = {"litserve": "eager torch on LitServe", "ray-serve": "eager torch on Ray Serve"}


@contextmanager
def started(kind, model, photo):
    """Yields a function that sends a photo, and returns the seconds until its answer."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    ours = [*RAY_BUDDHA, "serve", model, "--port", port]
    command = ours if kind == "ours" else script(Path(__file__).with_name("servers.py"), kind)
    command += [] if kind == "ours" else [model, port]
    server = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    # A kept connection could be closed by the server just as it is used again.
    limits = httpx.Limits(max_keepalive_connections=0)
    client = httpx.Client(
        base_url=f"http://127.0.0.1:{port}", limits=limits, trust_env=False, timeout=120
    )

    def ask(data):
        began = time.perf_counter()
        reply = client.post("/v1/predict", files={"image": data}).raise_for_status()
        assert reply.json()["parallels"]
        return time.perf_counter() - began

    try:
        while server.poll() is None:
            with suppress(httpx.HTTPError):
                ask(photo)
                break
            time.sleep(0.5)
        yield ask
    finally:
        family = [server, *server.children(recursive=True)]
        server.send_signal(signal.SIGINT)
        for straggler in psutil.wait_procs(family, timeout=15)[1]:
            straggler.kill()


def measure(ask, photos):
    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(ask, photos[-4:]))
        began = time.perf_counter()
        list(clients.map(ask, photos))
        rate = len(photos) / (time.perf_counter() - began)
    return rate, 1000 * statistics.median(map(ask, photos[:LONE_REQUESTS]))


def main(model, *folders):
    sets = {
        Path(folder).name: [p.read_bytes() for p in islice(cycle(photos_in(folder)), REQUESTS)]
        for folder in folders
    }
    results = {}
    for kind in ("ours", *PEERS, "litserve-ours"):
        with started(kind, model, next(iter(sets.values()))[0]) as ask:
            results[kind] = {name: measure(ask, photos) for name, photos in sets.items()}
        print(kind, results[kind], file=sys.stderr, flush=True)
    for name in sets:
        rate, latency = results["ours"][name]
        for kind, peer in (PEERS | {"litserve-ours": "our Predictor on LitServe"}).items():
            their_rate, their_latency = results[kind][name]
            print_row(f"serving {name}, 16 clients", "requests/s", rate, peer, their_rate)
            stage = f"serving {name}, one client"
            print_row(stage, "ms", latency, peer, their_latency, lower_is_better=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
