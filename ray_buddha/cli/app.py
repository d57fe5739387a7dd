"""The commands. Each calls the function of its name in `ray_buddha`, and prints the result."""

import json
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

import ray_buddha
from ray_buddha.cli.options import takes_options
from ray_buddha.commands import TRIALS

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
def prepare(source: Source, to: Folder, overwrite: Overwrite = False, **options: Any) -> None:
    """Crop the photos into a dataset of Parquet shards."""
    print(ray_buddha.prepare(source, to, overwrite=overwrite, **options))


@app.command()
@takes_options()
def train(source: Source, to: Folder, overwrite: Overwrite = False, **options: Any) -> None:
    """Train and test a dater, a recogniser or both."""
    print(ray_buddha.train(source, to, overwrite=overwrite, **options))


@app.command()
@takes_options()
def tune(
    source: Source,
    to: Folder,
    space: Annotated[
        str | None, Option(metavar="FILE", help="A search space, or dater, recogniser or both.")
    ] = None,
    trials: Annotated[int, Option(metavar="N", help="At most this many for each model.")] = TRIALS,
    overwrite: Overwrite = False,
    **options: Any,
) -> None:
    """Search for the best settings, and train with them. A rerun resumes."""
    print(ray_buddha.tune(source, to, space=space, trials=trials, overwrite=overwrite, **options))


@app.command()
@takes_options()
def compare(
    source: Source,
    to: Folder,
    folds: Annotated[int | None, Option(metavar="K", help="By default, one split.")] = None,
    rows: Annotated[str | None, Option(metavar="NAME,...", help="By default, all.")] = None,
    **options: Any,
) -> None:
    """Fill both papers' tables from your data. A rerun resumes."""
    print(ray_buddha.compare(source, to, folds=folds, rows=rows, **options))


@app.command()
@takes_options(without=TRAINING)
def evaluate(
    model: Model,
    source: Source,
    as_json: Annotated[bool, Option("--json", help="Print JSON, as in metrics.json.")] = False,
    **options: Any,
) -> None:
    """Test a model on the labelled statues that it did not learn from."""
    from ray_buddha.commands.evaluate import print_evaluation

    print_evaluation(model, source, json=as_json, **options)


@app.command()
@takes_options(without=TRAINING)
def predict(
    model: Model,
    paths: Annotated[list[str], Argument(help="Photos, folders, spreadsheets or datasets.")],
    as_json: AsJson = False,
    to: Annotated[str | None, Option(metavar="FILE", help="A .csv, .xlsx or .parquet.")] = None,
    face: Annotated[
        str | None, Option(metavar="CHOICE", help="A face's number, x,y,width,height or none.")
    ] = None,
    overwrite: Overwrite = False,
    **options: Any,
) -> None:
    """Date statues and say whom they show."""
    from ray_buddha.commands.predict import print_answers

    options |= {"json": as_json, "to": to, "face": face, "overwrite": overwrite}
    if not print_answers(model, *paths, **options):
        raise Exit(1)


@app.command()
def serve(
    model: Model,
    host: Annotated[
        str, Option(metavar="H", help="Beyond loopback, RAY_BUDDHA_API_KEY must be set.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="P", help="0 takes any free one.")] = 8000,
) -> None:
    """Answer over HTTP, and on a page."""
    ray_buddha.serve(model, host, port)


@museums.command()
def cleveland(
    to: Folder,
    limit: Annotated[int | None, Option(metavar="N", help="At most this many statues.")] = None,
) -> None:
    """The Cleveland Museum of Art's public-domain Buddhist sculpture."""
    print(ray_buddha.import_cleveland(to, limit=limit))


app.add_typer(museums, name="import")
