"""From a catalogue to a dataset. Only photos that have no crops yet are decoded."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ray_buddha import storage
from ray_buddha.catalogue.entry import Entry
from ray_buddha.catalogue.objects import join_objects
from ray_buddha.catalogue.problems import report_problems, stop_if_mostly_unreadable
from ray_buddha.catalogue.reading import read_catalogue
from ray_buddha.catalogue.splits import assign_splits
from ray_buddha.catalogue.text import counted
from ray_buddha.config import Config
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.dataset.folder import is_dataset, open_dataset
from ray_buddha.dataset.shards import (
    SHARD_PHOTOS,
    Photo,
    digest,
    photo_key,
    stored_photos,
    write_shard,
)
from ray_buddha.errors import UserError
from ray_buddha.images.crops import crop_photo
from ray_buddha.images.duplicates import find_duplicates
from ray_buddha.images.faces import FaceDetector
from ray_buddha.images.sources import is_web, read_image, split_page
from ray_buddha.images.yunet import load_detector_file
from ray_buddha.pipelines.spread import chunked, spread
from ray_buddha.pipelines.workspace import work_folder


def load_dataset(source: storage.Location, config: Config, shards: str | None = None) -> Dataset:
    """The dataset to train on. Its problems are printed, and too many of them stop the run."""
    dataset = survey(source, config, fetch=True, shards=shards)
    # The notes say how a catalogue was read, and so were given when a dataset was prepared.
    report_problems(dataset.entries, [] if is_dataset(storage.absolute(source)) else dataset.notes)
    stop_if_mostly_unreadable(dataset.entries)
    return dataset


def survey(
    source: storage.Location, config: Config, *, fetch: bool = False, shards: str | None = None
) -> Dataset:
    """Read any SOURCE and crop its photos, into `shards` or else the work folder.

    Web addresses are left unread unless `fetch` is set.
    """
    source = storage.absolute(source)
    storage.check_access(source)
    if is_dataset(source):
        return open_dataset(source)
    catalogue = read_catalogue(source, config.catalogue)
    wanted = [bool(e.image and (fetch or not is_web(e.image))) for e in catalogue.entries]
    detector = load_detector_file() if config.faces and any(wanted) else None
    maker = digest(detector)
    keys = [photo_key(entry, maker) for entry in catalogue.entries]

    # Catalogues that lie side by side often name the same photos, so they share their crops.
    home = source if storage.is_folder(source) else storage.parent(source)
    shards = shards or work_folder(config, "crops", digest(home))
    stored = stored_photos(shards)
    new = {
        key: entry
        for key, entry, want in zip(keys, catalogue.entries, wanted, strict=True)
        if want and key not in stored
    }
    # Keys are hashes, so sorting by them mixes the classes within each shard.
    chunks = chunked(sorted(new.items()), SHARD_PHOTOS)
    failures: dict[str, str] = {}
    title = f"Cropping {counted(len(new), 'photo')}"
    for written, failed in spread(title, partial(Cropper, shards, detector), chunks):
        stored |= {photo.key: photo for photo in written}
        failures |= failed

    entries = [
        entry.with_bad_photo(failures[key]) if key in failures else entry
        for key, entry in zip(keys, catalogue.entries, strict=True)
    ]
    dataset = Dataset(entries, [stored.get(key) for key in keys], detector, catalogue.notes)
    rows = dataset.rows()
    twins = find_duplicates([dataset.photo(row).phash for row in rows])
    entries = join_objects(entries, [(rows[a], rows[b]) for a, b in twins])
    return replace(dataset, entries=assign_splits(entries, config.catalogue, config.seed))


class Cropper:
    """Writes a chunk of photos as one shard, so that a killed run keeps what it had finished."""

    def __init__(self, folder: str, detector: bytes | None, threads: int) -> None:
        self.folder = folder
        self.detector = FaceDetector(detector) if detector else None

    def __call__(self, chunk: Sequence[tuple[str, Entry]]) -> tuple[list[Photo], dict[str, str]]:
        crops, failures = {}, {}
        # The pages of a book follow each other, so that its file is read once.
        for key, entry in sorted(chunk, key=lambda pair: pair[1].image or ""):
            assert entry.image
            try:
                data, page = read_image(entry.image), split_page(entry.image)[1]
                crops[key] = crop_photo(data, self.detector, face=entry.face, page=page)
            except UserError as error:
                failures[key] = str(error)
        return write_shard(self.folder, dict(sorted(crops.items()))), failures
