"""A model folder as one would usually run it: Pillow's plain decoding, and torch in float32.

The networks, the face search and the reading of the outputs are ray-buddha's own.
"""

import os
from io import BytesIO
from unittest.mock import patch

import numpy as np
from PIL import Image, ImageOps

from ray_buddha import Predictor
from ray_buddha.dataset.arrays import take
from ray_buddha.images import crops
from ray_buddha.images.decode import Picture
from ray_buddha.inference.networks import Loader

# Importing ray_buddha set this, and the peer keeps torch's own default.
os.environ.pop("OMP_WAIT_POLICY", None)


def decode_in_full(data, page=None):
    image = ImageOps.exif_transpose(Image.open(BytesIO(data))).convert("RGB")
    return Picture(np.asarray(image), *image.size)


def in_torch(load, name, blueprint, is_trunk):
    from ray_buddha.inference.torch_graph import TorchGraph
    from ray_buddha.models.building import build_network, build_trunk

    trunk = blueprint.settings.trunk
    network = build_trunk(trunk, blueprint.grid) if is_trunk else build_network(blueprint)
    return TorchGraph(network, load.read(f"{name}.safetensors"), "cpu", exact=True)


def eager_predictor(model):
    crops.decode = decode_in_full
    with patch.object(Loader, "_graph", in_torch):
        return Predictor(model)


def answer_batch(predictor, batch):
    outputs = predictor.networks(batch)
    return [
        predictor.answer(None, [photo], take(outputs, [place])).model_dump()
        for place, photo in enumerate(batch)
    ]
