"""Parquet shards of crops. A shard never changes, and holds no label."""

import hashlib
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, fields

import pyarrow as pa

from ray_buddha import storage
from ray_buddha.catalogue.entry import Entry
from ray_buddha.images.crops import CROPS_VERSION, Crops

BOX = pa.list_(pa.int32())
SCHEMA = pa.schema(
    {
        "key": pa.string(),
        "head": pa.binary(),
        "whole": pa.binary(),
        "faces": pa.list_(BOX),
        "face": BOX,
        "landmarks": pa.list_(pa.float32()),
        "width": pa.int32(),
        "height": pa.int32(),
        "phash": pa.binary(),
    }
)
SHARD_PHOTOS = 128
READERS = 8


@dataclass(frozen=True, slots=True)
class Photo:
    """Where a photo's crops are, and the little that is known of it without reading them."""

    shard: str
    position: int
    key: str
    faces: list[list[int]]
    face: list[int] | None
    phash: bytes


def digest(*parts: object) -> str:
    """A short name for some values, the same in every process."""
    hasher = hashlib.blake2b(digest_size=10)
    for part in parts:
        hasher.update(part if isinstance(part, bytes) else repr(part).encode())
    return hasher.hexdigest()


def photo_key(entry: Entry, detector_digest: str) -> str:
    """Changes with anything that changes the photo's crops, and with nothing else."""
    return digest(entry.image, entry.stamp, entry.face, detector_digest, CROPS_VERSION)


def write_shard(folder: str, crops: dict[str, Crops]) -> list[Photo]:
    if not crops:
        return []
    shard = storage.join(folder, f"{uuid.uuid4().hex}.parquet")
    table = pa.Table.from_pylist([{"key": key, **asdict(c)} for key, c in crops.items()], SCHEMA)
    storage.write_table(shard, table)
    return _photos(shard, table)


def read_crops(shard: str, positions: Sequence[int] | None = None) -> list[Crops]:
    table = storage.read_table(shard, [field.name for field in fields(Crops)])
    crops = [Crops(**row) for row in table.to_pylist()]
    return crops if positions is None else [crops[position] for position in positions]


def list_shards(folder: str) -> list[str]:
    return [f.location for f in storage.list_files(folder) if f.location.endswith(".parquet")]


def stored_photos(folder: str) -> dict[str, Photo]:
    """Every photo that a folder's shards hold, by its key."""

    def read(shard: str) -> list[Photo]:
        return _photos(shard, storage.read_table(shard, _INDEX))

    with ThreadPoolExecutor(READERS) as pool:
        return {p.key: p for photos in pool.map(read, list_shards(folder)) for p in photos}


_INDEX = ["key", "faces", "face", "phash"]


def _photos(shard: str, table: pa.Table) -> list[Photo]:
    rows = table.select(_INDEX).to_pylist()
    return [Photo(shard, position, **row) for position, row in enumerate(rows)]
