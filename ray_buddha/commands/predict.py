"""`predict`: from photos, folders, spreadsheets and datasets to answers."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Unpack

from ray_buddha import storage
from ray_buddha.catalogue.entry import Entry
from ray_buddha.catalogue.folders import read_folders
from ray_buddha.catalogue.problems import stop_if_mostly_unreadable
from ray_buddha.catalogue.reading import read_catalogue
from ray_buddha.catalogue.settings import CatalogueSettings
from ray_buddha.catalogue.sheet import is_sheet
from ray_buddha.commands.options import Options, configure
from ray_buddha.commands.spreadsheet import Spreadsheet
from ray_buddha.commands.tables import print_records
from ray_buddha.console import say, warn
from ray_buddha.dataset.folder import is_dataset, open_dataset
from ray_buddha.errors import UserError
from ray_buddha.images.crops import read_face_choice
from ray_buddha.images.sources import is_web, pages_of, split_page
from ray_buddha.inference.answers import Answer, Failure
from ray_buddha.inference.folder import ModelFolder, is_model, open_model
from ray_buddha.pipelines.predict import Source, predict_sources

# Beside a file that holds every answer, the terminal shows only the first.
PREVIEW = 20


def predict(
    model: storage.Location,
    *paths: storage.Location,
    to: storage.Location | None = None,
    face: str | int | None = None,
    overwrite: bool = False,
    **options: Unpack[Options],
) -> list[Answer | Failure]:
    """A record for each photo, in order. `to` names a .csv, .xlsx or .parquet file to write."""
    return list(answers(model, *paths, to=to, face=face, overwrite=overwrite, **options))


def answers(
    model: storage.Location,
    *paths: storage.Location,
    to: storage.Location | None = None,
    face: str | int | None = None,
    overwrite: bool = False,
    **options: Unpack[Options],
) -> Iterator[Answer | Failure]:
    """The records of `predict`, one at a time. `to` is written after the last.

    A mistake in the arguments is raised by this call, before any photo is looked at.
    """
    config, folder = configure(options), open_first_as_model(model, *paths)
    if not paths:
        raise UserError("Name at least one photo, folder, spreadsheet or dataset.")
    choice = None if face is None else str(face)
    if read_face_choice(choice) not in ("main", "none") and not folder.card.finds_faces:
        warn("This model looks only at whole figures, so --face changes nothing.")
    for bucket in {os.fspath(p).split("/")[2]: p for p in paths if storage.is_s3(p)}.values():
        storage.check_access(storage.absolute(bucket))
    sources = [_read(os.fspath(path), config.catalogue, choice) for path in paths]
    if to is None:
        return predict_sources(folder, sources, config.run)
    sheet = Spreadsheet(storage.absolute(to), folder.card, sources, config.catalogue, overwrite)
    return sheet.filled_from(predict_sources(folder, sources, config.run))


def print_answers(
    model: storage.Location,
    *paths: storage.Location,
    json: bool = False,
    to: storage.Location | None = None,
    face: str | int | None = None,
    overwrite: bool = False,
    **options: Unpack[Options],
) -> bool:
    """`predict` as the command line shows it. Returns whether any photo was answered."""
    records = answers(model, *paths, to=to, face=face, overwrite=overwrite, **options)
    answered = print_records(
        open_model(model).card, records, json=json, most=PREVIEW if to and not json else None
    )
    if to:
        say(f"Wrote {os.fspath(to)}.")
    return answered


def open_first_as_model(model: storage.Location, *others: storage.Location) -> ModelFolder:
    """Open a command's model, and notice when the arguments are the wrong way round."""
    try:
        return open_model(model)
    except UserError:
        if others and ":/" not in os.fspath(others[-1]) and is_model(storage.absolute(others[-1])):
            raise UserError(f"The model comes first, and {os.fspath(others[-1])} is one.") from None
        raise


def _read(path: str, settings: CatalogueSettings, face: str | None) -> Source:
    if is_web(path) and not is_sheet(path):
        return Source(path, [Entry(1, path, object=path, face=face)])
    location = path if is_web(path) else storage.absolute(path)
    if is_sheet(location):
        entries = read_catalogue(location, settings).entries
        if not any(entry.image for entry in entries):
            stop_if_mostly_unreadable(entries)
    elif not storage.is_folder(location):
        entries = _pages(path, location)
    elif is_dataset(location):
        if face:
            raise UserError(f"The faces of {path} were chosen when it was prepared: drop --face.")
        dataset = open_dataset(location)
        return Source(location, dataset.entries, dataset)
    else:
        entries = read_folders(location, None)[0]
    return Source(location, [replace(e, face=face) if face and not e.face else e for e in entries])


def _pages(path: str, location: str) -> list[Entry]:
    if not storage.exists(split_page(location)[0]):
        raise UserError(f"There is no file or folder {path}.")
    return [Entry(row, page, object=page) for row, page in enumerate(pages_of(location), 1)]
