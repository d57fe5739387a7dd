"""Seconds through each command, Python and the endpoint, for the first rows of a catalogue.

python benchmarks/interfaces.py MODEL CATALOGUE 1 100 5000 [--only NAME,...]

CATALOGUE is a CSV whose `image` column holds absolute paths. Every time includes start-up, but the
endpoint's. Each command has an empty cache, but `tune` and `compare`, which follow `train`.
"""

import argparse
import csv
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from measuring import RAY_BUDDHA, run
from serving import CLIENTS, started

FEWEST_TO_TRAIN = 50
IN_PYTHON = """
import csv, sys
from ray_buddha import Predictor
predictor = Predictor(sys.argv[1])
for row in csv.DictReader(open(sys.argv[2], encoding="utf-8")):
    predictor.predict(row["image"])
"""


def command(*arguments, cache=None):
    return run(*RAY_BUDDHA, *arguments, cache=cache).seconds


def endpoint(model, rows):
    photos = [Path(row["image"]).read_bytes() for row in rows]
    with started("ours", model, photos[0]) as ask, ThreadPoolExecutor(CLIENTS) as clients:
        began = time.perf_counter()
        list(clients.map(ask, photos))
        return time.perf_counter() - began


def steps(model, rows, work):
    source = work / "catalogue.csv"
    with source.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    yield "check", partial(command, "check", source, "--to", work / "check.html")
    yield "prepare", partial(command, "prepare", source, "--to", work / "dataset")
    if len(rows) >= FEWEST_TO_TRAIN:
        for name, *more in (["train"], ["tune", "--trials=8"], ["compare", "--rows=default"]):
            yield name, partial(command, name, source, "--to", work / name, *more, cache=work)
    yield "evaluate", partial(command, "evaluate", model, source)
    yield "predict", partial(command, "predict", model, source, "--to", work / "answers.xlsx")
    yield "python", lambda: run(sys.executable, "-c", IN_PYTHON, model, source).seconds
    yield "endpoint", partial(endpoint, model, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("catalogue", type=Path)
    parser.add_argument("counts", type=int, nargs="+")
    parser.add_argument("--only", type=lambda names: names.split(","))
    arguments = parser.parse_args()
    with arguments.catalogue.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    for count in arguments.counts:
        with tempfile.TemporaryDirectory() as work:
            for name, measure in steps(arguments.model, rows[:count], Path(work)):
                if name in (arguments.only or [name]):
                    print(f"| {name} | {len(rows[:count]):,} | {measure():.1f} s |", flush=True)


if __name__ == "__main__":
    main()
