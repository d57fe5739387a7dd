"""The options that every command which reads a SOURCE accepts, declared once."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from ray_buddha.errors import UserError

Command = Callable[..., None]


def _options(
    preset: Annotated[str, Option(metavar="NAME", help="default, paper or tiny.")] = "default",
    config: Annotated[str | None, Option(metavar="FILE", help="Settings, as YAML.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one setting.")
    ] = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="DDP workers. By default one a GPU, or one.")
    ] = None,
    no_faces: Annotated[bool, Option("--no-faces", help="Use whole figures only.")] = False,
    columns: Annotated[
        list[str] | None, Option("--column", metavar="ROLE=HEADER", help="Name a role's column.")
    ] = None,
    images: Annotated[
        str | None, Option(metavar="DIR", help="Photos, matched by name or accession number.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Of a CSV file that is not UTF-8.")
    ] = None,
) -> dict[str, Any]:
    return {
        "preset": preset,
        "config": config,
        "settings": {key: _value(text) for key, text in _pairs("--set", settings).items()},
        "workers": workers,
        "faces": False if no_faces else None,
        "columns": _pairs("--column", columns) or None,
        "images": images,
        "encoding": encoding,
    }


def takes_options(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Add the shared options to a command, which gets them as its `**options`."""
    shared = {n: p for n, p in inspect.signature(_options).parameters.items() if n not in without}

    def decorate(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        parameters = [*own, *shared.values()]

        def run(**arguments: Any) -> None:
            options = _options(**{name: arguments.pop(name) for name in shared})
            command(**arguments, **options)

        run.__name__, run.__doc__ = command.__name__, command.__doc__
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        run.__dict__["__signature__"] = inspect.Signature(parameters)
        return run

    return decorate


def _pairs(option: str, given: list[str] | None) -> dict[str, str]:
    pairs = {}
    for text in given or []:
        key, sign, value = text.partition("=")
        if not sign:
            raise UserError(f"{option} takes NAME=VALUE, and {text!r} has no '='.")
        pairs[key.strip()] = value.strip()
    return pairs


def _value(text: str) -> Any:
    """Lists and `null` are read here. The rest stays text, which each setting reads as its type."""
    if text.startswith("[") and text.endswith("]"):
        return [item.strip(" '\"") for item in text[1:-1].split(",") if item.strip()]
    return None if text == "null" else text
