"""How sharp a photo is, judged without a reference.

The measure is that of Crété-Roffet, Dolmière, Ladret and Nicolas, "The Blur Effect: Perception and
Estimation with a New No-Reference Perceptual Blur Metric". It needs no trained model.
"""

import cv2
import numpy as np

from ray_buddha.images.pixels import from_jpeg

QUALITY_NAME = "sharpness (Crété-Roffet et al.)"

_BLUR_PIXELS = 9


def quality(jpeg: bytes) -> float:
    """From 0, blurred, to 1, sharp: the share of a crop's contrast that blurring takes away."""
    grey = cv2.cvtColor(from_jpeg(jpeg), cv2.COLOR_RGB2GRAY).astype(np.float32)
    shares = []
    for axis, window in enumerate([(1, _BLUR_PIXELS), (_BLUR_PIXELS, 1)]):
        before = np.abs(np.diff(grey, axis=axis))
        after = np.abs(np.diff(cv2.blur(grey, window), axis=axis))
        shares.append(float((before - after).clip(0).sum() / max(before.sum(), 1)))
    return min(shares)
