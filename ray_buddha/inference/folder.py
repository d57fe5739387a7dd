"""A model on disk or in S3.

    model.json      the card, which names the model's identity
    metrics.json, report.html, config.yaml
    IDENTITY/       networks, face detector and collection

The card is written after the files that it names. So a model appears whole or not at all, and one
that is being replaced works until its successor does.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import ValidationError

from ray_buddha import storage
from ray_buddha.errors import UserError
from ray_buddha.inference.card import FORMAT, Card

CARD = "model.json"
DETECTOR = "face-detector.onnx"
METRICS, REPORT, CONFIG = "metrics.json", "report.html", "config.yaml"
_VERSION_FILE = re.compile(r"[0-9a-f]{20}/[^/]+")


@dataclass(frozen=True)
class ModelFolder:
    location: str
    card: Card

    def read(self, name: str) -> bytes:
        try:
            return storage.read_bytes(storage.join(self.location, self.card.identity, name))
        except OSError as error:
            raise UserError(f"The model at {self.location} is not whole: {error}") from None


def open_model(location: storage.Location) -> ModelFolder:
    location = storage.absolute(location)
    storage.check_access(location)
    if not is_model(location):
        raise UserError(
            f"{location} is not a model: it has no {CARD}. `ray-buddha train` makes one."
        )
    try:
        content = json.loads(storage.read_bytes(storage.join(location, CARD)))
        if content["format"] > FORMAT:
            raise UserError(
                f"{location} is in model format {content['format']}: upgrade ray-buddha."
            )
        return ModelFolder(location, Card.model_validate(content))
    except (json.JSONDecodeError, KeyError, ValidationError) as error:
        raise UserError(f"The {CARD} of {location} is damaged: {error}") from None


def is_model(location: str) -> bool:
    return storage.exists(storage.join(location, CARD))


def check_destination(location: str, *, overwrite: bool) -> None:
    """Refuse, before any work, a place where the model could not be saved or would do harm."""
    storage.check_access(location)
    if is_model(location):
        if not overwrite:
            raise UserError(f"{location} holds a model. Add --overwrite to replace it.")
        return
    # A save that was killed may have left a folder of networks, and nothing else.
    if storage.stat(location) or not all(map(_VERSION_FILE.fullmatch, storage.names_in(location))):
        raise UserError(f"{location} holds other files. Choose a new or empty folder.")
    storage.check_writable(location)


def save_model(
    location: str, card: Card, files: Mapping[str, bytes], documents: Mapping[str, str]
) -> None:
    try:
        previous = open_model(location).card.identity
    except UserError:
        previous = None
    try:
        for name, data in files.items():
            storage.write_bytes(storage.join(location, card.identity, name), data)
        storage.write_bytes(storage.join(location, CARD), card.model_dump_json(indent=2).encode())
    except BaseException:
        if previous != card.identity:
            storage.remove(storage.join(location, card.identity))
        raise
    # Should the disk fill now, no report is better than that of another model.
    for name in documents:
        storage.remove(storage.join(location, name))
    if previous not in (None, card.identity):
        storage.remove(storage.join(location, str(previous)))
    for name, text in documents.items():
        storage.write_bytes(storage.join(location, name), text.encode())
