"""What a model remembers of its collection: which photos it learned from, and their looks."""

from collections.abc import Container, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ray_buddha.images.duplicates import HashIndex
from ray_buddha.inference.answers import Parallel
from ray_buddha.inference.years import Floats
from ray_buddha.models.settings import Task

PHOTOS_FILE, STATUES_FILE = "photos.parquet", "statues.parquet"
PARALLELS = 5

# Every photo. A fold is null where the model learned no such label for the statue.
PHOTOS = pa.schema(
    {"phash": pa.binary(), "statue": pa.int32(), "dating": pa.int8(), "recognition": pa.int8()}
)
# A capped number of statues. All but the first three columns are null when parallels are left out.
STATUES = pa.schema(
    {
        "statue": pa.int32(),
        "is_test": pa.bool_(),
        "look": pa.binary(),
        "object": pa.string(),
        "title": pa.string(),
        "date": pa.string(),
        "year_from": pa.int32(),
        "year_to": pa.int32(),
        "label": pa.string(),
        "thumbnail": pa.binary(),
    }
)
_SHOWN = ["object", "title", "date", "year_from", "year_to", "label"]


@dataclass(frozen=True)
class Known:
    statue: int
    folds: Mapping[Task, int | None]

    @property
    def learned(self) -> bool:
        return any(fold is not None for fold in self.folds.values())


class Collection:
    def __init__(self, photos: bytes, statues: bytes) -> None:
        self._photos, table = (pq.ParquetFile(pa.BufferReader(b)).read() for b in (photos, statues))
        self._hashes = HashIndex(self._photos["phash"].to_pylist())
        looks = np.frombuffer(b"".join(table["look"].to_pylist()), np.float16)
        self._looks = looks.reshape(table.num_rows, -1).astype(np.float32)
        self._statues = table["statue"].to_pylist()
        self._is_test = np.array(table["is_test"].to_pylist())
        self._shown = table.select(_SHOWN).to_pylist()
        self._thumbnails = table["thumbnail"]

    def find(self, phash: bytes) -> Known | None:
        """The collection's own record of this photo, or of a resized or recompressed copy."""
        place = self._hashes.find(phash)
        if place is None:
            return None
        (photo,) = self._photos.slice(place, 1).to_pylist()
        return Known(
            photo["statue"], {"dating": photo["dating"], "recognition": photo["recognition"]}
        )

    def compare(self, looks: Floats, own: Container[int]) -> tuple[float, list[Parallel]]:
        """How like the nearest training statue some photos are, and their parallels."""
        similarity = np.einsum("sc,pc->sp", self._looks, looks).max(1)
        nearest = (int(place) for place in np.argsort(-similarity)[: 4 * PARALLELS])
        parallels = [
            Parallel(id=place, similarity=round(float(similarity[place]), 3), **self._shown[place])
            for place in nearest
            if self._statues[place] not in own and self._shown[place]["object"] is not None
        ]
        return float(similarity[~self._is_test].max(initial=-1)), parallels[:PARALLELS]

    def thumbnail(self, parallel: int) -> bytes | None:
        inside = 0 <= parallel < len(self._thumbnails)
        return self._thumbnails[parallel].as_py() if inside else None
