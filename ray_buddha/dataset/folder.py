"""A dataset on disk or in S3.

    dataset.json         the format's version, and the name of the rows
    rows-*.parquet       each row's labels, and where its crops are
    photos/*.parquet     the crops
    detector-*.onnx      the face detector that made them

`dataset.json` is written last, so a dataset appears, or changes, whole or not at all.
"""

import json
import re
import uuid
from dataclasses import asdict, replace

import pyarrow as pa

from ray_buddha import storage
from ray_buddha.catalogue.entry import Entry
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.dataset.shards import Photo, digest, read_crops, write_shard
from ray_buddha.errors import UserError

FORMAT = 1
MANIFEST = "dataset.json"
PHOTOS = "photos"
_OWN_FILE = re.compile(
    r"dataset\.json|detector-[0-9a-f]{20}\.onnx|(rows-|photos/)[0-9a-f]{32}\.parquet"
)


def is_dataset(location: str) -> bool:
    return storage.exists(storage.join(location, MANIFEST))


def check_destination(folder: str) -> None:
    """Refuse a place that holds something other than a dataset, whole or begun."""
    storage.check_access(folder)
    if not is_dataset(folder) and (
        storage.stat(folder) or not all(map(_OWN_FILE.fullmatch, storage.names_in(folder)))
    ):
        raise UserError(f"{folder} holds other files. Choose a new or empty folder.")
    storage.check_writable(folder)


def open_dataset(folder: str) -> Dataset:
    try:
        manifest = json.loads(storage.read_bytes(storage.join(folder, MANIFEST)))
        if manifest["format"] > FORMAT:
            raise UserError(
                f"{folder} is in dataset format {manifest['format']}: upgrade ray-buddha."
            )
        rows = storage.read_table(storage.join(folder, manifest["rows"])).to_pylist()
        detector = manifest["detector"] and storage.read_bytes(
            storage.join(folder, manifest["detector"])
        )
    except (OSError, KeyError, json.JSONDecodeError, pa.ArrowInvalid) as error:
        raise UserError(f"{folder} is not a whole dataset ({error}). Prepare it again.") from None
    stored = [row.pop("photo") for row in rows]
    photos = [
        Photo(**photo | {"shard": storage.join(folder, PHOTOS, photo["shard"])}) if photo else None
        for photo in stored
    ]
    return Dataset([Entry(**row) for row in rows], photos, detector, manifest["notes"])


def save_dataset(dataset: Dataset, folder: str) -> Dataset:
    """Write the rows, and delete the crops of photos that the catalogue no longer has."""
    dataset = _compact(dataset, storage.join(folder, PHOTOS))
    rows = [
        asdict(entry) | {"photo": photo and asdict(photo) | {"shard": storage.name(photo.shard)}}
        for entry, photo in zip(dataset.entries, dataset.photos, strict=True)
    ]
    rows_name = f"rows-{uuid.uuid4().hex}.parquet"
    storage.write_table(storage.join(folder, rows_name), pa.Table.from_pylist(rows))
    detector_name = None
    if dataset.detector:
        detector_name = f"detector-{digest(dataset.detector)}.onnx"
        storage.write_bytes(storage.join(folder, detector_name), dataset.detector)
    manifest = {"format": FORMAT, "rows": rows_name, "detector": detector_name}
    content = json.dumps(manifest | {"notes": dataset.notes}, indent=2, ensure_ascii=False)
    storage.write_bytes(storage.join(folder, MANIFEST), content.encode())

    shards = {f"{PHOTOS}/{storage.name(photo.shard)}" for photo in dataset.photos if photo}
    for name in set(storage.names_in(folder)) - shards - {MANIFEST, rows_name, detector_name}:
        if _OWN_FILE.fullmatch(name):
            storage.remove(storage.join(folder, name))
    return dataset


def _compact(dataset: Dataset, folder: str) -> Dataset:
    """Write anew each shard that lies elsewhere or that holds a photo which no row uses."""
    moved: dict[str, Photo] = {}
    for part in dataset.parts(dataset.rows()):
        keys = {dataset.photo(row).position: dataset.photo(row).key for row in part.rows}
        in_place = storage.parent(part.shard) == folder
        if not in_place or len(keys) < storage.read_table(part.shard, ["key"]).num_rows:
            kept = dict(zip(keys.values(), read_crops(part.shard, list(keys)), strict=True))
            moved |= {photo.key: photo for photo in write_shard(folder, kept)}
    return replace(dataset, photos=[p and moved.get(p.key, p) for p in dataset.photos])
