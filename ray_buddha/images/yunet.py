"""Wu, Peng and Yu, "YuNet: A Tiny Millisecond-level Face Detector": its file, and one pass."""

import os
import threading
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from ray_buddha import storage
from ray_buddha.errors import UserError
from ray_buddha.images.pixels import Pixels

HUB_REPOSITORY = "opencv/face_detection_yunet"
HUB_FILE = "face_detection_yunet_2023mar.onnx"
LEAST_SCORE = 0.3

_WAYS_ON = (
    f"Get {HUB_FILE} from https://huggingface.co/{HUB_REPOSITORY}, save it anywhere and set "
    "RAY_BUDDHA_FACE_DETECTOR to its path. Or pass --no-faces to use whole figures only."
)

# OpenCV 5 warns of a setting that its own detector makes, each time that one is created.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)


class YuNet:
    """A network holds its last input, so each thread gets its own."""

    def __init__(self, model: bytes) -> None:
        self._model = model
        self._thread = threading.local()

    def __reduce__(self) -> tuple[type["YuNet"], tuple[bytes]]:
        return YuNet, (self._model,)

    def detect(self, pixels: Pixels) -> NDArray[np.float64]:
        """A row a face: x, y, width, height, x and y of five landmarks, and the score."""
        size = (pixels.shape[1], pixels.shape[0])
        if not hasattr(self._thread, "network"):
            self._thread.network = cv2.FaceDetectorYN.create(
                "onnx",
                np.frombuffer(self._model, np.uint8),
                np.empty(0, np.uint8),
                size,
                LEAST_SCORE,
            )
        self._thread.network.setInputSize(size)
        rows = self._thread.network.detect(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1]
        return np.empty((0, 15)) if rows is None else np.asarray(rows, np.float64)

    def detect_mirrored(self, pixels: Pixels) -> NDArray[np.float64]:
        """The rows of the mirror image, turned back. The network is far from symmetric."""
        rows = self.detect(np.asarray(cv2.flip(pixels, 1), np.uint8))
        rows[:, 0] = pixels.shape[1] - rows[:, 0] - rows[:, 2]
        rows[:, 4:14:2] = pixels.shape[1] - rows[:, 4:14:2]
        rows[:, 4:14] = rows[:, 4:14].reshape(-1, 5, 2)[:, [1, 0, 2, 4, 3]].reshape(-1, 10)
        return rows


def load_detector_file() -> bytes:
    """The file that RAY_BUDDHA_FACE_DETECTOR names, or else the hub's."""
    named = os.environ.get("RAY_BUDDHA_FACE_DETECTOR")
    if not named:
        return _from_hub()
    try:
        model = storage.read_bytes(storage.absolute(named))
        YuNet(model).detect(np.zeros((64, 64, 3), np.uint8))
    except (OSError, cv2.error) as error:
        fault = "cannot be read" if isinstance(error, OSError) else "is not the YuNet detector"
        raise UserError(
            f"RAY_BUDDHA_FACE_DETECTOR names {named}, which {fault}. {_WAYS_ON}"
        ) from error
    return model


def _from_hub() -> bytes:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(HUB_REPOSITORY, HUB_FILE)
    try:
        path = cached if isinstance(cached, str) else hf_hub_download(HUB_REPOSITORY, HUB_FILE)
    except Exception as error:  # The hub's client lets the errors of its transports through.
        raise UserError(f"The face detector could not be downloaded. {_WAYS_ON}") from error
    return Path(path).read_bytes()
