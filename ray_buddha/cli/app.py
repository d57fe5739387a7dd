"""The commands. Each calls the function of its name in `ray_buddha`, and prints the result."""

import json
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

import ray_buddha
from ray_buddha.cli.options import takes_options

app = Typer(
    help="Date Buddha statues from photos, and recognise whom they show. Any path may be s3://.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
museums = Typer(help="Fetch a public collection.", no_args_is_help=True, rich_markup_mode=None)

Source = Annotated[
    str, Argument(help="A spreadsheet, a folder of class folders, or a prepared dataset.")
]
Model = Annotated[str, Argument(help="A folder that `train` wrote.")]
Folder = Annotated[str, Option(metavar="DIR", help="Where the results go.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what an earlier run wrote there.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON, one record a line.")]

# Options that mean nothing to a command which trains no model.
TRAINING = ("preset", "workers", "no_faces")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"ray-buddha {ray_buddha.__version__}")
        raise Exit


@app.callback()
def _program(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(to: Folder = "ray-buddha-demo") -> None:
    """Run the whole flow on a built-in, synthetic sample."""
    print(ray_buddha.demo(to))


@app.command()
@takes_options(without=("workers",))
def check(
    source: Source,
    as_json: AsJson = False,
    to: Annotated[str | None, Option(metavar="FILE.html", help="Where the page goes.")] = None,
    fetch: Annotated[bool, Option("--fetch", help="Fetch photos at web addresses.")] = False,
    **options: Any,
) -> None:
    """Show how every row is read. Trains nothing."""
    checked = ray_buddha.check(source, to=to, fetch=fetch, **options)
    for line in (json.dumps(row) for row in checked.rows) if as_json else [checked]:
        print(line)


@app.command()
@takes_options(without=("workers",))
def prepare(source: Source, to: Folder, **options: Any) -> None:
    """Crop the photos into a dataset of Parquet shards."""
    print(ray_buddha.prepare(source, to, **options))


@app.command()
@takes_options()
def train(source: Source, to: Folder, overwrite: Overwrite = False, **options: Any) -> None:
    """Train and test a dater, a recogniser or both."""
    print(ray_buddha.train(source, to, overwrite=overwrite, **options))


@museums.command()
def cleveland(
    to: Folder,
    limit: Annotated[int | None, Option(metavar="N", help="At most this many statues.")] = None,
) -> None:
    """The Cleveland Museum of Art's public-domain Buddhist sculpture."""
    print(ray_buddha.import_cleveland(to, limit=limit))


app.add_typer(museums, name="import")
