"""Whether a trunk in 8 bits sees a collection as it does in floating point."""

import numpy as np

from ray_buddha import storage
from ray_buddha.catalogue.entry import TRAIN, VALIDATION
from ray_buddha.config import Config
from ray_buddha.console import progress, say
from ray_buddha.dataset.arrays import pixel_arrays
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.dataset.shards import digest
from ray_buddha.hardware import cores
from ray_buddha.models.settings import TrunkSettings
from ray_buddha.pipelines.trunks import StoredTrunk, store_trunk

PHOTOS = 6
# The default trunk gives about 0.998 on statues. Below this, answers begin to change.
LEAST_COSINE = 0.99


def int8_strays(trunk: TrunkSettings, config: Config, dataset: Dataset) -> bool:
    """Measured once a collection, so that new photos never make its features useless."""
    stored = store_trunk(trunk, config)
    rows = sorted(dataset.rows(TRAIN, VALIDATION), key=lambda row: dataset.photo(row).key)[:PHOTOS]
    collection = digest(storage.parent(dataset.photo(rows[0]).shard))
    record = storage.join(stored.folder, "fidelity", collection)
    if not storage.exists(record):
        with progress("Comparing the trunk in 8 bits with the original"):
            cosine = _cosine(stored, trunk, config.recognition.grid, dataset, rows)
        storage.write_bytes(record, str(cosine).encode())
    cosine = float(storage.read_bytes(record))
    if cosine >= LEAST_COSINE:
        return False
    say(f"The trunk stays in floating point: in 8 bits its features stray (cosine {cosine:.3f}).")
    return True


def _cosine(
    stored: StoredTrunk, trunk: TrunkSettings, grid: int, dataset: Dataset, rows: list[int]
) -> float:
    """The mean, over photos, views and blocks of the embedding."""
    from ray_buddha.inference.openvino_graph import Graph
    from ray_buddha.inference.torch_graph import TorchGraph
    from ray_buddha.models.building import build_trunk

    pixels = pixel_arrays([crops for _, crops in dataset.crops(rows)], trunk)
    pictures = {"whole": np.concatenate([pixels[view] for view in trunk.views])}
    weights, xml, packed = (stored.read(stored.name + s) for s in (".safetensors", ".xml", ".bin"))
    graphs = (
        TorchGraph(build_trunk(trunk, grid), weights, "cpu", exact=True),
        Graph(xml, packed, cores(), exact=False),
    )
    a, b = (graph(pictures)["whole_embedding"] for graph in graphs)
    return float(np.mean(np.vecdot(a, b) / np.sqrt(np.vecdot(a, a) * np.vecdot(b, b))))
