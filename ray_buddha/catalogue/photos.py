"""From the cells that name photos to the files that they mean."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from ray_buddha import storage
from ray_buddha.catalogue.accessions import match_files
from ray_buddha.catalogue.entry import NO_PHOTO
from ray_buddha.catalogue.listing import Listings, loose, photos_below, stamp, stem
from ray_buddha.catalogue.text import counted, listed
from ray_buddha.errors import UserError
from ray_buddha.images.sources import IMAGE_SUFFIXES, is_web, pages_of, split_page

_SUFFIX = rf"(?:{'|'.join(map(re.escape, IMAGE_SUFFIXES))})(?:#(?:page=)?\d+)?"
_ENDS_AS_PHOTO = re.compile(rf"{_SUFFIX}(?!\w)", re.IGNORECASE)
# A comma or a space parts two photos only where it cannot be part of a name or an address.
_BREAK = re.compile(rf"({_SUFFIX})[\s,;|、，；'\"]+|[\s,;|'\"]+(?=(?:https?|s3)://)", re.IGNORECASE)
_FULL_PATH = re.compile(r"/|[A-Za-z]:/")
_PASSWORD_OR_QUERY = re.compile(r"(?<=://)[^/?#]*@|\?[^#]*")


@dataclass(frozen=True, slots=True)
class Photo:
    name: str  # short, and the same when the collection moves
    location: str | None = None
    stamp: str = ""
    problem: str | None = None


def names_a_photo(text: str) -> bool:
    return "://" in text or bool(_ENDS_AS_PHOTO.search(text))


def photos_of(name: str, file: storage.File) -> list[Photo]:
    """The file as a photo, or as a photo for each of its pages."""
    return [
        Photo(name + page.removeprefix(file.location), page, stamp(file))
        for page in pages_of(file.location)
    ]


class PhotoFinder:
    """Looks in the folder of photos, if there is one, and then beside the spreadsheet."""

    def __init__(self, sheet_folder: str, images: str | None, numbers: Iterable[str]) -> None:
        self._images = images and storage.absolute(images)
        self._bases = [self._images, sheet_folder] if self._images else [sheet_folder]
        self._listings = Listings()
        self._used: set[str] = set()
        self._by_name: defaultdict[str, list[storage.File]] = defaultdict(list)
        self._files: list[tuple[list[str], storage.File]] = []
        if self._images:
            storage.check_access(self._images)
            if not storage.is_folder(self._images):
                raise UserError(f"There is no folder {self._images}. Check --images.")
            self._files = list(photos_below(self._images))
        for parts, file in self._files:
            self._by_name[loose(parts[-1])].append(file)
            self._by_name[loose(stem(parts[-1]))].append(file)
        self._by_number = match_files(numbers, self._files)

    def find(self, cells: list[str], number: str | None) -> list[Photo]:
        """A row's photos: at least one, which has a problem where there is no file."""
        named = [photo for cell in cells if cell for photo in self._in_cell(cell)]
        on_hand = any(photo.stamp for photo in named)
        if not on_hand and (files := self._by_number.get(number or "")):
            named = [photo for file in files for photo in self._photos(file)]
        if named:
            return list(dict.fromkeys(named))
        if self._images and number:
            return [Photo("", problem=f"{NO_PHOTO} is named after {number!r}")]
        return [Photo("", problem=f"{NO_PHOTO} is named")]

    def has_files_of(self, number: str) -> bool:
        return number in self._by_number

    def notes(self) -> list[str]:
        unused = ["/".join(parts) for parts, file in self._files if file.location not in self._used]
        if not unused:
            return []
        return [
            f"No row claims {counted(len(unused), 'photo')} in {self._images}: {listed(unused)}."
        ]

    def _in_cell(self, cell: str) -> list[Photo]:
        names = _split_names(cell)
        if len(names) > 1 and not is_web(cell) and "\n" not in cell and self._candidates(cell):
            names = [cell]
        return [photo for name in names for photo in self._named(name)]

    def _named(self, name: str) -> list[Photo]:
        if is_web(name):
            return [Photo(_public_name(name), name)]
        path, page = split_page(name)
        files = self._candidates(path)
        if not files:
            return [Photo(name, problem=f"there is no file '{name}'")]
        if len(files) > 1:
            choices = listed([self._short(file) for file in files])
            return [Photo(name, problem=f"'{name}' could be any of {choices}: write which")]
        if page is None:
            return self._photos(files[0])
        self._used.add(files[0].location)
        short = self._short(files[0])
        return [Photo(f"{short}#{page}", f"{files[0].location}#{page}", stamp(files[0]))]

    def _photos(self, file: storage.File) -> list[Photo]:
        self._used.add(file.location)
        return photos_of(self._short(file), file)

    def _short(self, file: storage.File) -> str:
        base = next((b for b in self._bases if file.location.startswith(f"{b}/")), None)
        return file.location[len(base) + 1 :] if base else file.location

    def _candidates(self, name: str) -> list[storage.File]:
        if storage.is_s3(name):
            folder, _, last = name.rpartition("/")
            return self._listings.find(folder, [last]) if storage.is_s3(folder) else []
        if name.lower().startswith("file://"):
            name = unquote(name[len("file://") :])
        path = os.path.expanduser(name.replace("\\", "/"))
        parts = [part for part in path.split("/") if part not in ("", ".")]
        if not parts:
            return []
        tries = [(base, parts) for base in self._bases]
        if _FULL_PATH.match(path):
            # A path from another computer: its end may be here.
            ends = [(base, parts[start:]) for start in range(len(parts)) for base in self._bases]
            here = self._listings.find("/", parts)
            if here or (len(parts) > 1 and os.path.isdir(os.path.dirname(path))):
                return here
            tries = ends
        for base, below in tries:
            if files := self._listings.find(base, below):
                return files
        named = self._by_name.get(loose(parts[-1]), [])
        if len(parts) == 1:
            return named
        # `scans/a/1.jpg` with `--images new/a`; but never `b/1.jpg`, which is another statue.
        return [file for file in named if self._ends_alike(file, parts)]

    def _ends_alike(self, file: storage.File, parts: list[str]) -> bool:
        found = loose(self._short(file)).split("/")[:-1]
        wanted = [loose(part) for part in parts[:-1]]
        return all(a == b for a, b in zip(reversed(found), reversed(wanted), strict=False))


def _public_name(address: str) -> str:
    """A model shows its statues' names to anyone, and an address may hold a password or a token."""
    public = _PASSWORD_OR_QUERY.sub("", address)
    mark = hashlib.blake2b(address.encode(), digest_size=8).hexdigest()
    return address if public == address else f"{public} ({mark})"


def _split_names(cell: str) -> list[str]:
    if cell[0] + cell[-1] in ("[]", '""', "''"):
        cell = cell[1:-1].strip("'\"")  # a list from a script, or Windows's "Copy as path"
    lines = _BREAK.sub(lambda found: f"{found[1] or ''}\n", cell).splitlines()
    names = (
        name for line in lines for name in ([line] if is_web(line) else re.split("[;|]", line))
    )
    return [name.strip() for name in names if name.strip()]
