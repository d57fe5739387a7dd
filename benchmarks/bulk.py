"""Photos a second, start-up included: `predict` against a DataLoader loop.

python benchmarks/bulk.py MODEL PHOTO_FOLDER
"""

import json
import sys
from pathlib import Path

from measuring import RAY_BUDDHA, photos_in, print_row, run, script


def with_dataloader(model, folder):
    from eager import answer_batch, eager_predictor
    from torch.utils.data import DataLoader

    from ray_buddha.hardware import cores
    from ray_buddha.inference.predictor import Query

    predictor = eager_predictor(model)

    def crop(paths):
        return [predictor.crop(Query(data=path.read_bytes())) for path in paths]

    for batch in DataLoader(photos_in(folder), batch_size=8, num_workers=cores(), collate_fn=crop):
        for answer in answer_batch(predictor, batch):
            print(json.dumps(answer))


def main(model, folder):
    photos = photos_in(folder)
    runs = (
        run(*RAY_BUDDHA, "predict", model, *photos, "--json"),
        run(*script(__file__, "--peer", model, folder)),
    )
    ours, theirs = (len(photos) / done.seconds for done in runs)
    stage = f"`predict`, {len(photos)} of {Path(folder).name}"
    print_row(stage, "photos/s", ours, "a DataLoader loop", theirs)

    pairs = list(zip(*(map(json.loads, done.output.splitlines()) for done in runs), strict=True))
    same = sum(a["label"] == b["label"] for a, b in pairs) / len(pairs)
    apart = sum(abs((a["year"] or 0) - (b["year"] or 0)) for a, b in pairs) / len(pairs)
    print(f"{same:.1%} get the same class, and dates differ by {apart:.1f} years.", file=sys.stderr)


if __name__ == "__main__":
    with_dataloader(*sys.argv[2:]) if sys.argv[1] == "--peer" else main(*sys.argv[1:])
