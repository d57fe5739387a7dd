"""Crops and features as the arrays that networks take."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ray_buddha import storage
from ray_buddha.images.crops import Crops
from ray_buddha.images.views import make_view
from ray_buddha.models.settings import TrunkSettings

Arrays = dict[str, NDArray[Any]]


def pixel_arrays(crops: Sequence[Crops], trunk: TrunkSettings) -> Arrays:
    """Each view as [B, S, S, 3], and `extent`: the photo's share of the whole view's two sides."""
    sides = np.array([(c.width, c.height) for c in crops], np.float32)
    views: Arrays = {
        view: np.stack([make_view(view, c.head, c.whole, trunk.size) for c in crops])
        for view in trunk.views
    }
    return views | {"extent": sides / sides.max(1, keepdims=True)}


def concatenate(batches: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def take(arrays: Arrays, index: Any) -> Arrays:
    return {name: array[index] for name, array in arrays.items()}


def write_arrays(location: str, arrays: Arrays) -> None:
    """One Parquet row a photo. Each array is a column of raw bytes, which reads without parsing."""
    fields = [
        pa.field(name, pa.binary(), metadata={"dtype": a.dtype.str, "shape": _shape_text(a)})
        for name, a in arrays.items()
    ]
    columns = [pa.array([row.tobytes() for row in a], pa.binary()) for a in arrays.values()]
    storage.write_table(location, pa.Table.from_arrays(columns, schema=pa.schema(fields)))


def read_arrays(location: str, names: Sequence[str]) -> Arrays:
    table = storage.read_table(location, list(names))
    arrays = {}
    for field in table.schema:
        shape = map(int, field.metadata[b"shape"].split())
        data = b"".join(table[field.name].to_pylist())
        arrays[field.name] = np.frombuffer(data, field.metadata[b"dtype"]).reshape(-1, *shape)
    return arrays


def _shape_text(array: NDArray[Any]) -> str:
    return " ".join(map(str, array.shape[1:]))
