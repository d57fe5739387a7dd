"""Do wrong dates rise to the top of the disputed list?

    python benchmarks/disputes.py CATALOGUE

Moves the dates of 5% of the training statues by 400 years, trains the default dater, and looks for
them in the list. The catalogue itself is not changed.
"""

import argparse
import random
import tempfile
from dataclasses import replace

from ray_buddha.catalogue.entry import TEST
from ray_buddha.config import load_config
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.evaluation.disputes import disputed_dates
from ray_buddha.evaluation.outcomes import middle
from ray_buddha.pipelines.prepare import load_dataset
from ray_buddha.pipelines.train import train_model
from ray_buddha.pipelines.workspace import with_workspace

SHARE, YEARS = 0.05, 400


def with_moved_dates(dataset: Dataset, seed: int) -> tuple[Dataset, set[str]]:
    """Dates move either way, but stay within the collection's span where they can: one that left
    it could be found without looking at any photo."""
    draw = random.Random(seed)
    dated = {e.object: middle(e) for e in dataset.entries if e.is_dated and e.split != TEST}
    first, last = min(dated.values()), max(dated.values())
    moves = {}
    for name in draw.sample(sorted(dated), round(SHARE * len(dated))):
        inside = [move for move in (-YEARS, YEARS) if first <= dated[name] + move <= last]
        moves[name] = draw.choice(inside or (-YEARS, YEARS))
    entries = [
        replace(e, year_from=e.year_from + moves[e.object], year_to=e.year_to + moves[e.object])
        if e.is_dated and e.object in moves
        else e
        for e in dataset.entries
    ]
    return replace(dataset, entries=entries), set(moves)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("catalogue")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    config = with_workspace(load_config(overrides={"tasks": ["dating"]}))
    dataset, moved = with_moved_dates(load_dataset(arguments.catalogue, config), arguments.seed)
    with tempfile.TemporaryDirectory() as folder:
        outcomes = train_model(dataset, config, folder).outcomes

    found = [outcome.entry.object in moved for outcome in disputed_dates(outcomes)]
    checked = sum(outcome.date_chance is not None for outcome in outcomes)
    print(f"{len(moved)} dates moved, {checked} checked, {len(found)} disputed")
    for top in sorted({24, len(moved), 2 * len(moved), len(found)}):
        hits = sum(found[:top])
        print(f"  the first {top} hold {hits} of the moved ({hits / len(moved):.0%})")


if __name__ == "__main__":
    main()
