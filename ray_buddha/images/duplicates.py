"""Near-identical photos."""

import cv2
import numpy as np

from ray_buddha.images.pixels import Pixels


def perceptual_hash(pixels: Pixels) -> bytes:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    waves = cv2.dct(cv2.resize(grey, (64, 64), interpolation=cv2.INTER_AREA))
    return np.packbits(waves[:16, :16] > 0).tobytes()
