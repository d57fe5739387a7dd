"""The arguments that the commands which read a SOURCE have in common."""

from typing import TypedDict

from ray_buddha.config import Config, Overrides, flatten, load_config
from ray_buddha.storage import Location


class Options(TypedDict, total=False):
    """Each is the command line's option of the same name. `settings` is `--set`."""

    preset: str
    config: Location | None
    settings: Overrides | None
    columns: dict[str, str] | None
    images: Location | None
    encoding: str | None
    faces: bool | None
    workers: int | None


def configure(options: Options) -> Config:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    images = options.get("images")
    shortcuts = {
        "catalogue.columns": options.get("columns"),
        "catalogue.images": images and str(images),
        "catalogue.encoding": options.get("encoding"),
        "faces": options.get("faces"),
        "run.workers": options.get("workers"),
    }
    overrides = dict(flatten(options.get("settings") or {}))
    overrides |= {key: value for key, value in shortcuts.items() if value is not None}
    return load_config(options.get("preset", "default"), options.get("config"), overrides)
