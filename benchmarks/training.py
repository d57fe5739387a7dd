"""Wall time to the best test score of a fine-tuned EfficientNet-B0, on the same split.

python benchmarks/training.py SOURCE [--epochs N] [--size PIXELS]

Ours is the whole of `train` with an empty cache. The peer's clock stops while it is tested, and it
counts only to its best epoch. Neither side's download is timed.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

from measuring import RAY_BUDDHA, print_row, run


def fine_tune(rows, epochs, size):
    """Yields the seconds so far and the test error: years, or the share that is wrong."""
    began = time.perf_counter()
    import timm
    import torch
    from PIL import Image
    from torch.nn import functional
    from torch.utils.data import DataLoader
    from torchvision.transforms import v2

    classes = sorted({row["label"] for row in rows if row["label"]})
    network = timm.create_model("efficientnet_b0.ra_in1k", True, num_classes=len(classes) or 1)
    # timm scales a new classifier for a thousand classes. With a few, it starts far too large.
    torch.nn.init.zeros_(network.get_classifier().weight)
    network.to(memory_format=torch.channels_last)
    normal = v2.Normalize(network.pretrained_cfg["mean"], network.pretrained_cfg["std"])
    plain = v2.Compose(
        [v2.Resize((size, size)), v2.ToImage(), v2.ToDtype(torch.float32, True), normal]
    )

    def target(row):
        return classes.index(row["label"]) if classes else (row["year_from"] + row["year_to"]) / 2

    def loader(test, transform):
        def load(batch):
            images = [transform(Image.open(row["image"]).convert("RGB")) for row in batch]
            return torch.stack(images), torch.tensor([target(row) for row in batch])

        own = [row for row in labelled if (row["split"] == "test") == test]
        return DataLoader(own, 32, not test, num_workers=1, collate_fn=load, drop_last=not test)

    labelled = [r for r in rows if r["split"] and (r["label"] if classes else r["year_from"])]
    training = loader(False, v2.Compose([plain, v2.RandomHorizontalFlip()]))
    years = torch.tensor([float(target(row)) for row in training.dataset])
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-3, epochs * len(training))

    def errors(images, targets):
        outputs = network(images)
        if not classes:
            return (outputs[:, 0] * years.std() + years.mean() - targets).abs()
        if network.training:
            return functional.cross_entropy(outputs, targets, reduction="none")
        return (outputs.argmax(1) != targets).float()

    for _ in range(epochs):
        network.train()
        for batch in training:
            optimizer.zero_grad()
            errors(*batch).mean().backward()
            optimizer.step()
            schedule.step()
        seconds = time.perf_counter() - began
        network.eval()
        with torch.no_grad():
            yield seconds, float(torch.cat([errors(*b) for b in loader(True, plain)]).mean())
        began = time.perf_counter() - seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source")
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--size", type=int, default=224)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        ours = run(*RAY_BUDDHA, "train", arguments.source, "--to", f"{work}/model", cache=work)
        metrics = json.loads(Path(work, "model", "metrics.json").read_text())
        checked = run(*RAY_BUDDHA, "check", arguments.source, "--json", cache=work)
    rows = list(map(json.loads, checked.output.splitlines()))
    error = 1 - found["top1"] if (found := metrics["recognition"]) else metrics["dating"]["mae"]
    epochs = list(fine_tune(rows, arguments.epochs, arguments.size))
    print("The peer's seconds and errors:", epochs, file=sys.stderr)
    seconds, best = min(epochs, key=lambda epoch: epoch[::-1])
    stage = f"training on {Path(arguments.source).stem}, to an error of {error:.3g}"
    peer = f"EfficientNet-B0 to {best:.3g}"
    print_row(stage, "s", ours.seconds, peer, seconds, lower_is_better=True)


if __name__ == "__main__":
    main()
