"""All settings, the presets, and how a file and `--set` change them."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ray_buddha import storage
from ray_buddha.catalogue.settings import CatalogueSettings
from ray_buddha.errors import UserError
from ray_buddha.models.settings import DatingSettings, RecognitionSettings, Task, TrunkSettings

Overrides = Mapping[str, Any]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class RunSettings(Section):
    """How the work is spread. None of this changes what is learned."""

    workers: int | None = Field(
        default=None, ge=1, description="DDP workers. By default one a GPU, or one."
    )
    gpus: bool | None = Field(
        default=None, description="Use CUDA. By default, when the cluster has any."
    )
    hold_mb: int = Field(
        default=256, ge=0, description="Pixels past this size are streamed, never held."
    )
    restarts: int = Field(default=5, ge=0, description="How often lost workers are replaced.")
    work: str | None = Field(
        default=None, description="The folder for crops, features and checkpoints."
    )


class Config(Section):
    seed: int = Field(default=0, ge=0, description="Of the split and of training.")
    faces: bool = Field(
        default=True, description="Find and align faces. `--no-faces` turns it off."
    )
    tasks: tuple[Task, ...] = Field(
        default=("dating", "recognition"),
        min_length=1,
        description="Trained where the labels allow.",
    )
    folds: int = Field(default=5, ge=2, le=20, description="Heads on a frozen trunk, one a fold.")
    parallels: int = Field(
        default=5000, ge=0, description="Statues kept as parallels. 0 leaves them out."
    )
    catalogue: CatalogueSettings = CatalogueSettings()
    dating: DatingSettings = DatingSettings()
    recognition: RecognitionSettings = RecognitionSettings()
    run: RunSettings = RunSettings()

    def trunk(self, task: Task) -> TrunkSettings:
        return self.dating.trunk if task == "dating" else self.recognition.trunk

    def changed(self, overrides: Overrides) -> "Config":
        """A copy with other values. Keys may be dotted or nested."""
        values = self.model_dump(mode="json")
        for key, value in flatten(overrides):
            _assign(values, key, value)
        try:
            return Config.model_validate(values)
        except ValidationError as error:
            raise UserError(_explain(error)) from None


_TINY_TRUNK = {"name": "tiny", "weights": "none", "size": 64, "views": ["whole"], "train": "all"}
_TINY_SCHEDULE = {"epochs": 10, "batch_size": 32, "learning_rate": 4e-3, "trunk_rate": 1}
_PLAIN_ADAM = {"min_steps": 0, "trunk_rate": 1, "weight_decay": 0, "anneal": False}

PRESETS: dict[str, Overrides] = {
    "default": {},
    "tiny": {
        "faces": False,
        "dating": {"trunk": _TINY_TRUNK, "schedule": _TINY_SCHEDULE},
        "recognition": {"trunk": _TINY_TRUNK, "schedule": _TINY_SCHEDULE},
    },
    "paper": {
        "dating": {
            "form": "paper",
            "beta": 15,
            "gamma": 0.1,
            "length_scale": 0.75,
            "trunk": {"name": "iresnet50", "size": 112, "views": ["face"], "train": "all"},
            "schedule": _PLAIN_ADAM
            | {"epochs": 60, "batch_size": 256, "learning_rate": 3e-3, "augment": "flip"},
        },
        "recognition": {
            "local": "crops",
            "cells": 4,
            "glsa_width": 256,
            "teacher_photos": 4096,
            "balance": 0,
            "trunk": {"name": "resnet18", "weights": "none", "views": ["whole"], "train": "all"},
            "schedule": _PLAIN_ADAM
            | {"epochs": 60, "batch_size": 32, "learning_rate": 1e-3, "augment": "flip"},
            "glsa_schedule": {"epochs": 20, "learning_rate": 1e-3},
        },
    },
}


def load_config(
    preset: str = "default",
    file: storage.Location | None = None,
    overrides: Overrides | None = None,
) -> Config:
    """The preset, then the YAML file, then the overrides."""
    if preset not in PRESETS:
        raise UserError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    layers = [PRESETS[preset], read_yaml(file) if file else {}, overrides or {}]
    return Config().changed({key: value for layer in layers for key, value in flatten(layer)})


def read_yaml(file: storage.Location) -> dict[str, Any]:
    try:
        content = yaml.safe_load(storage.read_bytes(storage.absolute(file))) or {}
    except (OSError, yaml.YAMLError) as error:
        raise UserError(f"Cannot read {file}: {error}") from None
    if not isinstance(content, dict):
        raise UserError(f"{file} must hold `key: value` lines.")
    return content


def flatten(values: Overrides, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _assign(values: dict[str, Any], key: str, value: Any) -> None:
    *sections, last = key.split(".")
    for section in sections:
        if not isinstance(values.get(section), dict):
            values[section] = {}
        values = values[section]
    values[last] = value


def _explain(error: ValidationError) -> str:
    known = dict(flatten(Config().model_dump()))
    lines = []
    for problem in error.errors():
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            near = [name for name in known if name.endswith(f".{key}")]
            near += difflib.get_close_matches(key, known, n=1)
            lines.append(f"{key} is not a setting." + (f" Is it {near[0]}?" if near else ""))
        else:
            lines.append(f"{key}: {problem['msg'].removeprefix('Value error, ')}.")
    return "\n".join(lines)
