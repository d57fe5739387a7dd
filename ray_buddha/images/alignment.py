"""The head crop: a face turned upright and scaled as ArcFace (Deng et al.) does, with a margin."""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from ray_buddha.images.decode import Picture
from ray_buddha.images.pixels import PADDING, Pixels, halve

# The head is this many times as wide as ArcFace's crop, to take in the hair, crown and ears.
HEAD_MARGIN = 1.9
HEAD_SIDE = 224

_ARCFACE_SIDE = 112
_ARCFACE_LANDMARKS = np.array(
    [
        38.2946 + 51.6963j,
        73.5318 + 51.5014j,
        56.0252 + 71.7366j,
        41.5493 + 92.3655j,
        70.7299 + 92.2041j,
    ]
)
_HEAD_LANDMARKS = HEAD_SIDE * (
    (_ARCFACE_LANDMARKS / _ARCFACE_SIDE - (0.5 + 0.5j)) / HEAD_MARGIN + (0.5 + 0.5j)
)


def landmarks_in_box(box: Sequence[int]) -> tuple[float, ...]:
    """Where an upright, frontal face that fills a box has its landmarks."""
    x, y, width, height = box
    # In ArcFace's crop, a face from brow to chin is about 95 pixels across its mean side.
    scale = (width + height) / 2 / 95
    points = (_ARCFACE_LANDMARKS - (56 + 67j)) * scale + complex(x + width / 2, y + height / 2)
    return tuple(np.column_stack([points.real, points.imag]).ravel().tolist())


def align_head(picture: Picture, landmarks: Sequence[float]) -> Pixels:
    """The square head crop, for five landmarks in pixels of the upright original."""
    pixels = picture.pixels
    points = (np.reshape(landmarks, (5, 2)) * picture.scale) @ np.array([1, 1j])
    # With points as complex numbers, a similarity is `turn * point + shift`: a straight-line fit.
    centred = points - points.mean()
    turn = np.vdot(centred, _HEAD_LANDMARKS) / np.vdot(centred, centred)
    shift = _HEAD_LANDMARKS.mean() - turn * points.mean()
    # A warp only samples, so a large face would alias.
    while abs(turn) < 0.5 and min(pixels.shape[:2]) > 1:
        pixels, shift, turn = halve(pixels), shift + turn * (0.5 + 0.5j), turn * 2
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    return cast(Pixels, cv2.warpAffine(pixels, matrix, (HEAD_SIDE, HEAD_SIDE), borderValue=PADDING))
