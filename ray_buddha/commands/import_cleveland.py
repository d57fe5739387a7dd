"""`ray-buddha import cleveland`: a first collection, for those who have none."""

import re
import shlex
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ray_buddha import storage
from ray_buddha.catalogue.cleveland import API, CREDIT, Artwork, buddhist_sculpture
from ray_buddha.catalogue.csv_writing import csv_bytes
from ray_buddha.catalogue.deities import deity_in_title
from ray_buddha.catalogue.sheet import read_sheet
from ray_buddha.catalogue.text import cell_text, counted
from ray_buddha.console import progress, warn
from ray_buddha.errors import UserError
from ray_buddha.images.limits import ImageError
from ray_buddha.images.web import download

COLUMNS = (
    *("image", "object", "title", "label", "date", "year_from", "year_to", "culture"),
    *("technique", "credit", "link"),
)
# Later views tend to be details, and each is one more request to the museum.
MOST_VIEWS = 3
MOST_FAILURES_IN_A_ROW = 10


@dataclass(frozen=True, slots=True)
class Imported:
    catalogue: str
    statues: int
    photos: int
    failed: list[str]  # the addresses of photos that the next run will ask for again

    def __str__(self) -> str:
        again = f" {len(self.failed):,} failed: run the command again." if self.failed else ""
        return (
            f"{counted(self.photos, 'photo')} of {counted(self.statues, 'statue')} "
            f"({CREDIT}).{again}\nNext: ray-buddha train {shlex.quote(self.catalogue)} --to model"
        )


def import_cleveland(
    to: storage.Location, *, limit: int | None = None, api: str = API, pause: float = 0.25
) -> Imported:
    """Fetch the museum's public-domain Buddhist sculpture, at most `limit` statues of it.

    Requests go one at a time, `pause` seconds apart. A second run fetches only what is missing,
    and leaves the rows that the catalogue already has as they are.
    """
    if limit is not None and limit < 1:
        raise UserError(f"--limit must be at least 1, not {limit}.")
    folder = storage.absolute(to)
    storage.check_access(folder)
    if storage.stat(folder):
        raise UserError(f"{folder} is a file. Name a folder with --to.")
    catalogue = storage.join(folder, "catalogue.csv")
    headers, rows = _earlier_rows(catalogue)
    with progress("Reading the museum's catalogue"):
        artworks = list(islice(buddhist_sculpture(api, pause), limit))

    earlier, listed = len(rows), {row[headers.index("image")] for row in rows}
    failed: list[str] = []
    try:
        for artwork, image in _fetch_photos(artworks, folder, pause, failed):
            if image not in listed:
                rows.append(_row(artwork, image, headers))
    finally:
        if len(rows) > earlier:
            storage.write_bytes(catalogue, csv_bytes([headers, *rows]))
    if not rows:
        raise UserError(f"{api} gave no photo of Buddhist sculpture. Try again later.")
    statues = {row[headers.index("object")] for row in rows}
    return Imported(catalogue, len(statues), len(rows), failed)


def _earlier_rows(catalogue: str) -> tuple[list[str], list[list[str]]]:
    if not storage.exists(catalogue):
        return list(COLUMNS), []
    sheet = read_sheet(catalogue)
    if not {"image", "object", "credit", "link"} <= set(sheet.headers):
        raise UserError(f"{catalogue} is some other catalogue. Choose another folder with --to.")
    return sheet.headers, [list(map(str, row.cells)) for row in sheet.rows]


def _fetch_photos(
    artworks: list[Artwork], folder: str, pause: float, failed: list[str]
) -> Iterator[tuple[Artwork, str]]:
    """Each photo that is in the folder, fetched now or earlier, by its path there."""
    views = [
        (artwork, f"images/{_file_name(artwork)}_{number}.jpg", address)
        for artwork in artworks
        for number, address in enumerate(artwork.photo_addresses[:MOST_VIEWS], 1)
    ]
    held = {file.location for file in storage.list_files(storage.join(folder, "images"))}
    in_a_row = 0
    with progress("Fetching photos", len(views)) as advance:
        for artwork, image, address in views:
            advance(1)
            if (location := storage.join(folder, image)) not in held:
                time.sleep(pause)
                try:
                    storage.write_bytes(location, download(address))
                except ImageError as error:
                    warn(f"Skipped {address}: {error}")
                    failed.append(address)
                    if (in_a_row := in_a_row + 1) == MOST_FAILURES_IN_A_ROW:
                        raise UserError(
                            "The museum's server has stopped giving photos. Run the command "
                            "again later: it goes on from here."
                        ) from error
                    continue
            in_a_row = 0
            yield artwork, image


def _file_name(artwork: Artwork) -> str:
    return re.sub(r"^\.|[^A-Za-z0-9.]", "-", artwork.accession_number)


def _row(artwork: Artwork, image: str, headers: list[str]) -> list[str]:
    values = (
        image,
        artwork.accession_number,
        artwork.title,
        deity_in_title(artwork.title or ""),
        artwork.creation_date,
        artwork.creation_date_earliest,
        artwork.creation_date_latest,
        "; ".join(filter(None, artwork.culture or [])),
        artwork.technique,
        CREDIT,
        artwork.url,
    )
    cells = dict(zip(COLUMNS, values, strict=True))
    return [cell_text(cells.get(header)) for header in headers]
