"""Reads a search space, and refuses one that could not be searched."""

import math
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from ray_buddha import storage
from ray_buddha.config import Config, Overrides, flatten, read_yaml
from ray_buddha.errors import UserError
from ray_buddha.pipelines.tune.dimensions import (
    Choice,
    Dimension,
    Point,
    Space,
    Span,
    combinations,
    draw,
)
from ray_buddha.pipelines.tune.trials import shown

SHIPPED = {file.stem: file for file in sorted(Path(__file__).with_name("spaces").glob("*.yaml"))}
MOST_PROBES = 256
# These decide which photos are learned, held out and tested.
SPLITTING = ("seed", "faces", "folds", "tasks", "catalogue")
FORMS = "Give it a list such as [1, 4, 16], or a range such as {low: 0.1, high: 10, log: true}."


class _Range(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    low: float
    high: float
    log: bool = False
    step: int | None = None


def read_space(source: storage.Location | Overrides | None, config: Config) -> Space:
    """From a file, a shipped space's name or a mapping. With none, the papers' parameters."""
    if source is None:
        return _fitted(_parse(read_yaml(SHIPPED["both"]), config), config)
    if isinstance(source, str | os.PathLike):
        source = read_yaml(_find(source))
    space = _parse(source, config)
    if not space:
        raise UserError("The search space is empty. Write a line such as `dating.beta: [0, 1]`.")
    for point in probes(space):
        try:
            config.changed(point)
        except UserError as error:
            raise UserError(f"The search space holds an impossible value.\n{error}") from None
    return space


def probes(space: Space) -> list[Point]:
    """Points that stand for a whole space: each combination of choices and ends, or a sample."""
    if math.prod(len(dimension.values) for dimension in space.values()) <= MOST_PROBES:
        return list(combinations(space))
    random = Random(0)
    ends = [{key: d.values[end] for key, d in space.items()} for end in (0, -1)]
    return ends + [draw(space, random) for _ in range(MOST_PROBES)]


def values_of(config: Config) -> Point:
    return dict(flatten(config.model_dump(mode="json")))


def _find(source: storage.Location) -> storage.Location:
    location = storage.absolute(source)
    storage.check_access(location)
    if storage.stat(location):
        return location
    # The second form is where a checkout has them, so that one command works everywhere.
    for name, file in SHIPPED.items():
        if os.fspath(source) in (name, f"tune/{file.name}"):
            return file
    raise UserError(f"There is no search space {source}. Give a file, or {', '.join(SHIPPED)}.")


def _parse(written: Overrides, config: Config) -> Space:
    present = values_of(config)
    given: dict[str, Any] = {}
    ranges: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in flatten(written):
        parent, _, field = key.rpartition(".")
        if parent in present or field in _Range.model_fields:
            ranges[parent][field] = value
        else:
            given[key] = value

    space = {}
    for key, value in sorted((given | ranges).items()):
        if key.partition(".")[0] in SPLITTING:
            raise UserError(
                f"{key} cannot be searched: it changes which photos are learned or scored, so "
                "that trials could not be compared. Fix it with --set."
            )
        if key not in present:
            config.changed({key: value})
            raise UserError(f"{key} is not a setting.")
        space[key] = _dimension(key, value, present[key])
    return space


def _dimension(key: str, written: Any, present: Any) -> Dimension:
    if isinstance(written, dict):
        return _span(key, written, present)
    if not isinstance(written, list | tuple) or not written:
        raise UserError(f"{key} has nothing to search. {FORMS} One value goes in --set.")
    values = [_as_setting(value, present) for value in written]
    return Choice([value for place, value in enumerate(values) if value not in values[:place]])


def _as_setting(value: Any, present: Any) -> Any:
    if isinstance(value, str) and type(present) in (int, float):
        # YAML reads 1e-3 as text. What is no number is refused later, with the setting's name.
        with suppress(ValueError):
            return float(value)
    return list(value) if isinstance(value, tuple) else value


def _span(key: str, written: dict[str, Any], present: Any) -> Span:
    if type(present) not in (int, float):
        raise UserError(f"{key} is now {shown(present)}, which is not a number: list its values.")
    try:
        given = _Range.model_validate(written)
    except ValidationError as error:
        problems = "; ".join(f"{p['loc'][0]}: {p['msg'].lower()}" for p in error.errors())
        raise UserError(f"The range of {key} is wrong ({problems}). {FORMS}") from None
    whole = isinstance(present, int)
    faults = {
        "`low` must be below `high`": given.low >= given.high,
        "with `log`, `low` must be above zero": given.log and given.low <= 0,
        "its ends must be whole numbers": whole and bool(given.low % 1 or given.high % 1),
        "`step` is for whole numbers, so list the values": given.step is not None and not whole,
        "`step` must be 1 or more": given.step is not None and given.step < 1,
        "`step` and `log` exclude each other": given.log and (given.step or 1) > 1,
    }
    for fault, found in faults.items():
        if found:
            raise UserError(f"The range of {key} is wrong: {fault}.")
    return Span(given.low, given.high, given.log, (given.step or 1) if whole else None)


def _fitted(space: Space, config: Config) -> Space:
    """The user did not write this space, so choices that their config rules out are no mistake."""

    def possible(key: str, value: Any) -> bool:
        with suppress(UserError):
            return bool(config.changed({key: value}))
        return False

    return {
        key: Choice([v for v in d.values if possible(key, v)]) if isinstance(d, Choice) else d
        for key, d in space.items()
    }
