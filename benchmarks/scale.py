"""Time and peak memory of each command, on generated collections of several sizes.

python benchmarks/scale.py 5000 50000

The preset is `tiny`, with one epoch a stage. Each photo is a drawn statue on a random blotchy
wall, so that no two are duplicates.
"""

import csv
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from measuring import RAY_BUDDHA, run

from ray_buddha.sample import write_sample

ONE_EPOCH = [
    f"--set={stage}.epochs=1"
    for stage in ("dating.schedule", "recognition.schedule", "recognition.glsa_schedule")
]


def generate(folder, count):
    with write_sample(folder, 200).open(encoding="utf-8-sig") as file:
        drawn = list(csv.DictReader(file))
    statues = [cv2.resize(cv2.imread(str(folder / row["image"])), (96, 96)) for row in drawn]
    random = np.random.default_rng(0)
    with (folder / "many.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, drawn[0])
        writer.writeheader()
        for number in range(count):
            photo = cv2.resize(random.integers(0, 256, (8, 8, 3), np.uint8), (128, 128))
            photo[16:-16, 16:-16] = statues[number % len(drawn)]
            cv2.imwrite(str(folder / f"{number}.jpg"), photo)
            writer.writerow(
                drawn[number % len(drawn)] | {"image": f"{number}.jpg", "object": number}
            )
    return folder / "many.csv"


def main(*counts):
    for count in map(int, counts):
        with tempfile.TemporaryDirectory() as work:
            catalogue = generate(Path(work, "photos"), count)
            dataset, model = f"{work}/dataset", f"{work}/model"
            for command in (
                ["check", catalogue, "--preset=tiny", "--to", f"{work}/check.html"],
                ["prepare", catalogue, "--preset=tiny", "--to", dataset],
                ["train", dataset, "--preset=tiny", "--to", model, *ONE_EPOCH],
                ["predict", model, catalogue, "--to", f"{work}/answers.csv"],
            ):
                done = run(*RAY_BUDDHA, *command, watch_memory=True)
                figures = f"{count:,} | {done.seconds:.0f} s | {done.peak_mb:,.0f} MB"
                print(f"| `{command[0]}` | {figures} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
