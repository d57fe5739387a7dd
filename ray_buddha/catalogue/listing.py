"""Finding files by loosely spelled names, with one listing for each folder."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pyarrow import fs

from ray_buddha import storage
from ray_buddha.errors import UserError
from ray_buddha.images.sources import is_image_name

# In S3, after this many requests below one folder it is quicker to list all of it at once.
LISTINGS_BEFORE_WHOLE_TREE = 32
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


def loose(name: str) -> str:
    """A file's name as Windows and macOS compare it."""
    return unicodedata.normalize("NFKC", name).casefold()


def stem(name: str) -> str:
    return name.rpartition(".")[0]


def stamp(file: storage.File) -> str:
    return f"{file.size}-{file.modified_ns}"


def photos_below(folder: str) -> Iterator[tuple[list[str], storage.File]]:
    """Each photo at any depth, with the parts of its path below the folder."""
    try:
        files = storage.list_files(folder, recursive=True)
    except (OSError, UnicodeError) as error:
        raise UserError(f"Cannot list the photos in {folder}: {error}") from error
    for file in files:
        parts = file.location[len(folder) :].strip("/").split("/")
        hidden = any(part.startswith(".") or part in _SYSTEM_FOLDERS for part in parts)
        if not hidden and is_image_name(parts[-1]):
            yield parts, file


@dataclass(slots=True)
class _Folder:
    """What a folder holds, under the loose names."""

    files: defaultdict[str, list[storage.File]] = field(default_factory=lambda: defaultdict(list))
    stems: defaultdict[str, list[storage.File]] = field(default_factory=lambda: defaultdict(list))
    folders: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


class Listings:
    def __init__(self) -> None:
        self._folders: dict[str, _Folder] = {}
        self._resolved: dict[tuple[str, ...], str | None] = {}
        self._requests: Counter[str] = Counter()
        self._checked_buckets: set[str] = set()

    def find(self, base: str, parts: Sequence[str]) -> list[storage.File]:
        """The files that a path below `base` may mean. Its exact spelling wins."""
        folder = self._resolve(base, *parts[:-1])
        if folder is None:
            return []
        listing, name = self._list(folder), loose(parts[-1])
        found = listing.files.get(name) or listing.stems.get(name) or []
        return [file for file in found if storage.name(file.location) == parts[-1]] or found

    def _resolve(self, *path: str) -> str | None:
        if len(path) == 1:
            return path[0]
        if path not in self._resolved:
            above = self._resolve(*path[:-1])
            self._resolved[path] = above and self._step(above, path[-1])
        return self._resolved[path]

    def _step(self, folder: str, name: str) -> str | None:
        if name == "..":
            return storage.parent(folder)
        exact = storage.join(folder, name)
        alike = self._list(folder).folders.get(loose(name), [])
        # A folder that may not be listed can still be passed through.
        return alike[0] if alike and exact not in alike else exact

    def _list(self, folder: str) -> _Folder:
        if folder not in self._folders and storage.is_s3(folder):
            self._prepare_s3(folder)
        if folder not in self._folders:
            self._read(folder, recursive=False)
        return self._folders[folder]

    def _prepare_s3(self, folder: str) -> None:
        bucket, *parts = folder.removeprefix("s3://").split("/")
        if bucket not in self._checked_buckets:
            storage.check_access(folder)
            self._checked_buckets.add(bucket)
        for depth in reversed(range(len(parts))):
            above = storage.join(f"s3://{bucket}", *parts[:depth])
            self._requests[above] += 1
            if self._requests[above] == LISTINGS_BEFORE_WHOLE_TREE:
                self._read(above, recursive=True)
                return

    def _read(self, folder: str, *, recursive: bool) -> None:
        system, path = storage.filesystem(folder)
        scheme = folder.removesuffix(path)
        try:
            found = system.get_file_info(fs.FileSelector(path, True, recursive))
        except (OSError, ValueError):
            if scheme:
                raise
            found = []  # not a folder, not ours to read, or not a possible name
        listings: defaultdict[str, _Folder] = defaultdict(_Folder, {folder: _Folder()})
        for info in found:
            try:
                location, name = scheme + info.path, loose(info.base_name)
            except UnicodeError:
                continue  # no catalogue can spell this name
            listing = listings[storage.parent(location)]
            if info.is_file:
                file = storage.File(location, info.size, info.mtime_ns)
                listing.files[name].append(file)
                if is_image_name(name):
                    listing.stems[stem(name)].append(file)
            elif info.type == fs.FileType.Directory:
                listing.folders[name].append(location)
        self._folders.update(listings)
