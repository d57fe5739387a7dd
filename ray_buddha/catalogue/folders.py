"""A folder of class folders as a catalogue."""

from ray_buddha import storage
from ray_buddha.catalogue.entry import Entry, read_split
from ray_buddha.catalogue.listing import photos_below
from ray_buddha.catalogue.photos import photos_of
from ray_buddha.catalogue.sheet import is_sheet
from ray_buddha.catalogue.text import cell_text, counted, fold, is_blank, listed
from ray_buddha.errors import UserError

_NO_CLASS = ("unlabelled", "unlabeled", "unsorted")


def read_folders(folder: str, culture: str | None) -> tuple[list[Entry], list[str]]:
    """Entries and notes from `CLASS/photo.jpg`, or from `train/CLASS/photo.jpg` and the like."""
    found = list(photos_below(folder))
    sheets = [file.location for file in storage.list_files(folder) if is_sheet(file.location)]
    sheets = [sheet for sheet in sheets if not sheet.lower().endswith(".txt")]
    advice = f" To read the spreadsheet, name it instead: {sheets[0]}" if sheets else ""
    if not found:
        raise UserError(f"There are no photos in {folder}.{advice}")

    wrappers = _wrappers([parts for parts, _ in found])
    tops = {parts[wrappers] for parts, _ in found if len(parts) > wrappers + 1}
    has_splits = bool(tops) and all(map(read_split, tops))
    entries: list[Entry] = []
    for parts, file in found:
        above = [cell_text(part) for part in parts[wrappers:-1]]
        split = read_split(above.pop(0)) if has_splits and above else None
        named = above and not is_blank(above[0]) and fold(above[0]) not in _NO_CLASS
        name = "/".join(parts)
        pages = photos_of(name, file)
        for photo in pages:
            entry = Entry(
                row=len(entries) + 1,
                image=photo.location,
                stamp=photo.stamp,
                culture=culture,
                label=above[0] if named else None,
                object=photo.name,
                group=name if len(pages) > 1 else None,
                split=split,
            )
            entries.append(entry)

    notes = [f"Read the folder's photos, and not {listed(sheets)}.{advice}"] if sheets else []
    if unlabelled := sum(entry.label is None for entry in entries):
        notes.append(f"Outside every class folder, so unlabelled: {counted(unlabelled, 'photo')}.")
    return entries, notes


def _wrappers(paths: list[list[str]]) -> int:
    """How many folders hold everything, as the one that a zip file unpacks to does."""
    depth = 0
    while all(len(parts) > depth + 2 and parts[depth] == paths[0][depth] for parts in paths):
        depth += 1
    return depth
