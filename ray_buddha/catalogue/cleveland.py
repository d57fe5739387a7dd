"""The Cleveland Museum of Art's open-access API, and the Buddhist sculpture in it."""

import re
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from pydantic import BaseModel, ValidationError

from ray_buddha.catalogue.deities import deity_in_title
from ray_buddha.catalogue.text import fold
from ray_buddha.console import warn
from ray_buddha.errors import UserError
from ray_buddha.images.limits import ImageError
from ray_buddha.images.web import download

API = "https://openaccess-api.clevelandart.org/api"
CREDIT = "The Cleveland Museum of Art, CC0"
# The API allows 1,000, but a record is long, and a smaller page answers well within a timeout.
PAGE_SIZE = 200

_BUDDHIST = re.compile(r"buddh|bodhisattva|tathagata|lokapala|\b(nyorai|bosatsu|myoo|lama)\b")


class _Asset(BaseModel):
    url: str | None = None


class _Images(BaseModel):
    web: _Asset | None = None


class Artwork(BaseModel):
    accession_number: str
    share_license_status: str | None = None
    title: str | None = None
    creation_date: str | None = None
    creation_date_earliest: int | None = None
    creation_date_latest: int | None = None
    culture: list[str | None] | None = None
    technique: str | None = None
    url: str | None = None
    images: _Images | None = None
    alternate_images: list[_Images] | None = None

    @property
    def photo_addresses(self) -> list[str]:
        """The main photo first."""
        views = [self.images, *(self.alternate_images or [])]
        return [view.web.url for view in views if view and view.web and view.web.url]

    @property
    def is_wanted(self) -> bool:
        title = self.title or ""
        is_buddhist = bool(_BUDDHIST.search(fold(title)) or deity_in_title(title))
        return is_buddhist and self.share_license_status == "CC0" and bool(self.photo_addresses)


class _Page(BaseModel):
    data: list[dict[str, Any]]


def buddhist_sculpture(api: str, pause: float) -> Iterator[Artwork]:
    """Every public-domain sculpture with a photo whose title is Buddhist.

    The titles are sifted here, because no one search word finds both "Buddha" and "Kannon".
    """
    seen: set[str] = set()
    skip = 0
    while records := _page(api, skip):
        skip += len(records)
        known = len(seen)
        for record in records:
            number = str(record.get("accession_number"))
            if number not in seen and (artwork := _artwork(record)) and artwork.is_wanted:
                yield artwork
            seen.add(number)
        if len(seen) == known:
            return
        time.sleep(pause)


def _page(api: str, skip: int) -> list[dict[str, Any]]:
    query = {"type": "Sculpture", "has_image": 1, "cc0": 1, "skip": skip, "limit": PAGE_SIZE}
    address = f"{api.rstrip('/')}/artworks/?{urlencode(query)}"
    try:
        return _Page.model_validate_json(download(address)).data
    except (ImageError, ValidationError) as error:
        cause = (
            "The answer is not a list of artworks." if isinstance(error, ValidationError) else error
        )
        raise UserError(
            f"Cannot read the museum's catalogue at {address}: {cause} "
            "Check the connection and run the command again."
        ) from error


def _artwork(record: dict[str, Any]) -> Artwork | None:
    try:
        return Artwork.model_validate({key: value for key, value in record.items() if value != ""})
    except ValidationError as error:
        field = error.errors()[0]["loc"][0]
        warn(f"Skipped {record.get('accession_number')}: its {field} is not as the API describes.")
        return None
