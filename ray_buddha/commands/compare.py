"""`compare`: both papers' tables on a SOURCE, beside the simplest guess and our default."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

from ray_buddha import storage
from ray_buddha.commands.options import Options, configure
from ray_buddha.config import flatten, read_yaml
from ray_buddha.errors import UserError
from ray_buddha.pipelines.compare.folder import MARKDOWN, PAGE, as_markdown, check_destination
from ray_buddha.pipelines.compare.rows import choose_rows
from ray_buddha.pipelines.compare.setups import Setups, share_out
from ray_buddha.pipelines.compare.tables import Table
from ray_buddha.pipelines.prepare import load_dataset
from ray_buddha.pipelines.workspace import with_workspace


@dataclass(frozen=True)
class Comparison:
    """`tables["dating"]["default"]["mae"]` is one figure, with its interval."""

    location: str
    tables: dict[str, Table]

    @property
    def page(self) -> str:
        return storage.join(self.location, PAGE)

    def __str__(self) -> str:
        tables = storage.join(self.location, MARKDOWN)
        return f"{as_markdown(self.tables.values())}\nTables:  {tables}\nFigures: {self.page}"


def compare(
    source: storage.Location,
    to: storage.Location,
    *,
    folds: int | None = None,
    rows: str | Sequence[str] | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """Train and test every row on the same splits. Running it again after a kill resumes it."""
    if folds is not None and folds < 2:
        raise UserError("--folds takes 2 or more. Without it, there is one split.")
    chosen, setups, to = choose_rows(rows), _setups(options), storage.absolute(to)
    check_destination(to)
    config = with_workspace(setups.ours, to)
    dataset = load_dataset(source, config)
    # Mistakes are reported above, before the seconds that importing torch takes.
    from ray_buddha.pipelines.compare.run import run_comparison

    setups = Setups(config, setups.paper_overrides)
    return Comparison(to, run_comparison(dataset, setups, chosen, folds, to))


def _setups(options: Options) -> Setups:
    file, preset = options.get("config"), options.get("preset", "default")
    layers = (read_yaml(file) if file else {}, options.get("settings") or {})
    ours, paper = share_out(preset, {k: v for layer in layers for k, v in flatten(layer)})
    own: Options = {
        "preset": "default" if preset == "paper" else preset,
        "config": None,
        "settings": ours,
    }
    return Setups(configure(options | own), paper)
