"""Finding statues' faces with YuNet (Wu, Peng and Yu), a detector that was trained on people."""

import os
import threading
from dataclasses import dataclass

import cv2
import numpy as np

from ray_buddha import storage
from ray_buddha.errors import UserError
from ray_buddha.images.decode import Picture
from ray_buddha.images.pixels import fit

HUB_REPOSITORY = "opencv/face_detection_yunet"
HUB_FILE = "face_detection_yunet_2023mar.onnx"

SCALES = (320, 160, 640, 1024)
LEAST_SCORE = 0.5
SURE_SCORE = 0.7

Box = tuple[int, int, int, int]


@dataclass(frozen=True, slots=True)
class Face:
    """A face, in pixels of the upright original."""

    box: Box  # x, y, width, height
    landmarks: tuple[float, ...]  # x and y of the eyes, the nose and the mouth's corners
    score: float


class FaceDetector:
    def __init__(self, model: bytes) -> None:
        self.model = model
        self._thread = threading.local()

    def __reduce__(self) -> tuple[type["FaceDetector"], tuple[bytes]]:
        return FaceDetector, (self.model,)

    def find(self, picture: Picture) -> list[Face]:
        """Every face, the main one first."""
        faces: list[Face] = []
        for side in SCALES:
            found = self._detect(picture, side)
            faces += [f for f in found if all(overlap(f.box, g.box) < 0.4 for g in faces)]
            if any(face.score >= SURE_SCORE for face in found):
                break
        return sorted(faces, key=lambda face: -face.box[2] * face.box[3] * face.score**4)

    def _detect(self, picture: Picture, side: int) -> list[Face]:
        pixels = cv2.cvtColor(fit(picture.pixels, side), cv2.COLOR_RGB2BGR)
        size = (pixels.shape[1], pixels.shape[0])
        if not hasattr(self._thread, "network"):
            model = np.frombuffer(self.model, np.uint8)
            self._thread.network = cv2.FaceDetectorYN.create(
                "onnx", model, np.empty(0, np.uint8), size, LEAST_SCORE
            )
        self._thread.network.setInputSize(size)
        rows = self._thread.network.detect(pixels)[1]
        faces = []
        for row in [] if rows is None else rows:
            points = row[:14].reshape(7, 2) * (picture.width / size[0], picture.height / size[1])
            left, top = np.maximum(points[0], 0).round().astype(int).tolist()
            far = np.minimum(points[0] + points[1], (picture.width, picture.height))
            right, bottom = far.round().astype(int).tolist()
            box = (left, top, right - left, bottom - top)
            if right > left and bottom > top:
                faces.append(Face(box, tuple(points[2:].ravel().tolist()), float(row[14])))
        return faces


def overlap(first: Box, second: Box) -> float:
    """The share of the smaller box that lies in the other."""
    across = min(first[0] + first[2], second[0] + second[2]) - max(first[0], second[0])
    down = min(first[1] + first[3], second[1] + second[3]) - max(first[1], second[1])
    return max(across, 0) * max(down, 0) / min(first[2] * first[3], second[2] * second[3])


def load_detector_file() -> bytes:
    if named := os.environ.get("RAY_BUDDHA_FACE_DETECTOR"):
        return storage.read_bytes(storage.absolute(named))
    raise UserError("Set RAY_BUDDHA_FACE_DETECTOR, or pass --no-faces.")
