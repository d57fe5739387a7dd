from io import BytesIO
from random import Random

import numpy as np
import pytest
from PIL import Image

from ray_buddha.images.faces import FaceDetector
from ray_buddha.sample.statue import MATERIALS, draw_statue


@pytest.fixture(scope="session")
def save():
    def save(image, format="PNG", **options):
        file = BytesIO()
        (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
            file, format, **options
        )
        return file.getvalue()

    return save


@pytest.fixture(scope="session")
def statue():
    """A drawn statue, 208 wide and 256 high."""
    pixels = draw_statue(1500, "Yakushi", MATERIALS[0], Random(3))
    return Image.fromarray(pixels).crop((24, 0, 232, 256))


@pytest.fixture(scope="session")
def detector(detector_file):
    return FaceDetector(detector_file.read_bytes())
