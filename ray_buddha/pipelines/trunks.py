"""Pretrained trunks. The driver fetches one once, and workers read it from the work folder."""

import io
import json
import pickle
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ray_buddha import storage
from ray_buddha.config import Config
from ray_buddha.console import progress
from ray_buddha.dataset.shards import digest
from ray_buddha.errors import UserError
from ray_buddha.models.settings import TrunkSettings, TrunkShape
from ray_buddha.pipelines.workspace import work_folder

if TYPE_CHECKING:
    from ray_buddha.models.backbones import Backbone

# Raise this whenever the same trunk would give other features.
FEATURES_VERSION = 1
EXAMPLES = 6
NO_ARCFACE = (
    "The paper's dater starts from ArcFace's iResNet-50, which is licensed for research only and "
    "so is not downloaded for you. There are three ways on:\n"
    "  --set dating.trunk.weights=backbone.pth   a checkpoint from InsightFace's arcface_torch\n"
    "  --set dating.trunk.weights=none           the same network from scratch\n"
    "  --preset default                          a freely licensed trunk"
)


@dataclass(frozen=True)
class StoredTrunk:
    folder: str
    name: str
    shape: TrunkShape
    started_from: str
    licence: str | None

    def read(self, file: str) -> bytes:
        return storage.read_bytes(storage.join(self.folder, file))


def store_trunk(trunk: TrunkSettings, config: Config) -> StoredTrunk:
    """Its starting weights and, where it is frozen, its graph."""
    file = None if trunk.weights in ("hub", "none") else storage.absolute(trunk.weights)
    if file and not storage.exists(file):
        raise UserError(f"There is no file of weights {trunk.weights}.")
    grid = config.recognition.grid
    identity = digest(
        replace(trunk, train="none", mirror=bool(trunk.mirror), int8=trunk.quantised),
        trunk.frozen,
        file and storage.stat(file),
        grid,
        FEATURES_VERSION,
    )
    name = f"trunk-{identity[:8]}"
    folder = work_folder(config, "trunks", identity)
    record = storage.join(folder, "trunk.json")
    if not storage.exists(record):
        with progress(f"Setting up the trunk {trunk.name}"):
            files, facts = _build(trunk, grid)
            for suffix, data in files.items():
                storage.write_bytes(storage.join(folder, name + suffix), data)
            storage.write_bytes(record, json.dumps(facts).encode())
    stored = json.loads(storage.read_bytes(record))
    return StoredTrunk(folder, name, TrunkShape(**stored.pop("shape")), **stored)


def _build(trunk: TrunkSettings, grid: int) -> tuple[dict[str, bytes], dict[str, object]]:
    import torch

    from ray_buddha.images.views import make_view
    from ray_buddha.inference.openvino_graph import export
    from ray_buddha.inference.torch_graph import dump_weights
    from ray_buddha.models.encoder import Encoder
    from ray_buddha.models.int8 import quantise
    from ray_buddha.sample import sample_photos

    torch.manual_seed(0)
    backbone, started_from, licence = _backbone(trunk)
    encoder = Encoder(backbone, trunk.one_view, grid)
    files = {".safetensors": dump_weights(encoder)}
    if trunk.frozen:
        # Drawn statues, so that the graph is the same for every collection.
        drawn = [make_view("whole", None, jpeg, trunk.size) for jpeg in sample_photos(EXAMPLES)]
        if trunk.quantised:
            quantise(backbone, torch.tensor(np.array(drawn)))
        files |= export(encoder, {"whole": np.array(drawn)}, half=not trunk.quantised)
    return files, {
        "shape": asdict(backbone.shape),
        "started_from": started_from,
        "licence": licence,
    }


def _backbone(trunk: TrunkSettings) -> tuple["Backbone", str, str | None]:
    from ray_buddha.models.backbones import create_backbone

    if trunk.weights == "none":
        return create_backbone(trunk), "scratch", None
    if trunk.weights != "hub":
        backbone = create_backbone(trunk)
        _load_file(backbone, trunk)
        return backbone, storage.name(trunk.weights), "that of the file that was supplied"
    if trunk.name == "iresnet50":
        raise UserError(NO_ARCFACE)
    if trunk.name == "tiny":
        raise UserError("The trunk `tiny` has no pretrained weights: set trunk.weights=none.")
    try:
        backbone = create_backbone(trunk, download=True)
    except UserError:
        raise
    except Exception as error:  # the hub's client and timm raise many kinds
        raise UserError(
            f"Cannot download the trunk {trunk.name} from the Hugging Face hub ({error}). "
            "Connect once, or use --preset tiny, which downloads nothing."
        ) from None
    published = backbone.net.pretrained_cfg
    return backbone, published.get("hf_hub_id", trunk.name), published.get("license")


def _load_file(backbone: "Backbone", trunk: TrunkSettings) -> None:
    import safetensors.torch
    import torch

    try:
        data = storage.read_bytes(storage.absolute(trunk.weights))
        if trunk.weights.endswith(".safetensors"):
            state = safetensors.torch.load(data)
        else:
            state = torch.load(io.BytesIO(data), map_location="cpu", weights_only=True)
        if trunk.is_transformer:
            from timm.models.vision_transformer import checkpoint_filter_fn

            state = checkpoint_filter_fn(state, backbone.net)
        # A checkpoint may also hold the classifier that the trunk was trained with.
        missing = backbone.net.load_state_dict(state, strict=False).missing_keys
    except (OSError, RuntimeError, pickle.UnpicklingError, safetensors.SafetensorError) as error:
        reason = str(error).splitlines()[0]
        raise UserError(f"{trunk.weights} is not a checkpoint of {trunk.name}: {reason}") from None
    if missing:
        raise UserError(f"{trunk.weights} is not a checkpoint of {trunk.name}: no {missing[0]}.")
