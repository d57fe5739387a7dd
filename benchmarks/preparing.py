"""Photos a second, start-up included: `prepare` against plain Ray Data.

python benchmarks/preparing.py PHOTO_FOLDER COUNT

The folder's photos are repeated until there are COUNT.
"""

import shutil
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from measuring import RAY_BUDDHA, photos_in, print_row, run, script


class Crop:
    def __init__(self):
        from ray_buddha.images.faces import FaceDetector
        from ray_buddha.images.yunet import load_detector_file

        self.detector = FaceDetector(load_detector_file())

    def __call__(self, row):
        from ray_buddha.images.alignment import align_head
        from ray_buddha.images.decode import Picture
        from ray_buddha.images.pixels import shrink, to_jpeg

        pixels = row["image"]
        picture = Picture(pixels, pixels.shape[1], pixels.shape[0])
        faces = self.detector.find(picture)
        head = to_jpeg(align_head(picture, faces[0].landmarks)) if faces else b""
        return {"path": row["path"], "head": head, "whole": to_jpeg(shrink(pixels, 448))}


def with_ray_data(folder, to):
    from ray_buddha.pipelines import cluster

    cluster.connect(dashboard=False)
    import ray.data

    photos = ray.data.read_images(folder, mode="RGB", include_paths=True)
    photos.map(Crop, compute=ray.data.ActorPoolStrategy(size=cluster.cpus())).write_parquet(to)


def main(source, count):
    with tempfile.TemporaryDirectory() as work:
        folder = Path(work, "photos")
        folder.mkdir()
        for number, photo in enumerate(islice(cycle(photos_in(source)), int(count))):
            shutil.copy(photo, folder / f"{number}.jpg")
        ours = run(*RAY_BUDDHA, "prepare", folder, "--to", f"{work}/ours")
        theirs = run(*script(__file__, "--peer", folder, f"{work}/theirs"))
    rates = [int(count) / done.seconds for done in (ours, theirs)]
    stage = f"`prepare`, {count} of {Path(source).name}"
    print_row(stage, "photos/s", rates[0], "plain Ray Data", rates[1])


if __name__ == "__main__":
    with_ray_data(*sys.argv[2:]) if sys.argv[1] == "--peer" else main(*sys.argv[1:])
