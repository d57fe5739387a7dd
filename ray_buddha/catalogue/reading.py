"""A spreadsheet, or a folder of class folders, as entries."""

from collections import defaultdict
from dataclasses import dataclass, replace

from ray_buddha import storage
from ray_buddha.catalogue.deities import deity_of_label, synonyms
from ray_buddha.catalogue.entry import Entry
from ray_buddha.catalogue.folders import read_folders
from ray_buddha.catalogue.rows import RowReader
from ray_buddha.catalogue.settings import CatalogueSettings
from ray_buddha.catalogue.sheet import is_sheet, read_sheet
from ray_buddha.catalogue.text import listed, usual_spellings
from ray_buddha.errors import UserError
from ray_buddha.images.sources import is_web


@dataclass(frozen=True, slots=True)
class Catalogue:
    entries: list[Entry]
    notes: list[str]  # remarks on the whole


def read_catalogue(source: str, settings: CatalogueSettings) -> Catalogue:
    """An entry for each photo. A row that cannot be read stays, with its `problem`."""
    if is_web(source):
        raise UserError(f"{source} is a web address. Download the file, and name that.")
    location = storage.absolute(source)
    storage.check_access(location)
    if storage.is_folder(location):
        entries, notes = read_folders(location, settings.culture)
    elif not storage.exists(location):
        raise UserError(f"There is no file or folder {location}.")
    elif is_sheet(location):
        entries, notes = _read_spreadsheet(location, settings)
    else:
        raise UserError(
            f"{location} is not a catalogue. Name a .csv, .tsv, .xlsx or .parquet file, "
            "or a folder that has a folder of photos for each class."
        )
    entries = _one_spelling(entries, settings.merge_synonyms)
    return Catalogue(entries, notes + _class_notes(entries))


def _read_spreadsheet(location: str, settings: CatalogueSettings) -> tuple[list[Entry], list[str]]:
    sheet = read_sheet(
        location, settings.encoding, columns=settings.columns, worksheet=settings.worksheet
    )
    if not sheet.rows:
        what = "has no rows below its header" if any(sheet.headers) else "is empty"
        raise UserError(f"{location} {what}. A catalogue has a header, then a row for each photo.")
    return RowReader(location, sheet, settings).read()


def _one_spelling(entries: list[Entry], merge_synonyms: bool) -> list[Entry]:
    labels = usual_spellings(entry.label for entry in entries)
    if merge_synonyms:
        labels = {given: deity_of_label(usual) or usual for given, usual in labels.items()}
    groups = usual_spellings(entry.group for entry in entries)
    respelled = []
    for entry in entries:
        label, group = labels.get(entry.label), groups.get(entry.group)
        same = (label, group) == (entry.label, entry.group)
        respelled.append(entry if same else replace(entry, label=label, group=group))
    return respelled


def _class_notes(entries: list[Entry]) -> list[str]:
    statues: defaultdict[str, set[str]] = defaultdict(set)
    for entry in entries:
        if entry.label:
            statues[entry.label].add(entry.object)
    notes = [
        f"The labels {listed(labels, 8)} all name {deity}. "
        "To make them one class: --set catalogue.merge_synonyms=true"
        for deity, labels in synonyms(statues).items()
    ]
    if rare := sorted(label for label, objects in statues.items() if len(objects) == 1):
        notes.append(f"Classes with only one statue: {listed(rare, 12)}.")
    return notes
