"""Wu, Peng and Yu, "YuNet: A Tiny Millisecond-level Face Detector": its file, and one pass."""

import os
import threading
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ray_buddha import storage
from ray_buddha.errors import UserError
from ray_buddha.images.pixels import Pixels

HUB_REPOSITORY = "opencv/face_detection_yunet"
HUB_FILE = "face_detection_yunet_2023mar.onnx"
LEAST_SCORE = 0.3
MOST_OVERLAP = 0.3
STRIDES = (8, 16, 32)

_WAYS_ON = (
    f"Get {HUB_FILE} from https://huggingface.co/{HUB_REPOSITORY}, save it anywhere and set "
    "RAY_BUDDHA_FACE_DETECTOR to its path. Or pass --no-faces to use whole figures only."
)


class YuNet:
    """Finds what OpenCV's FaceDetectorYN finds, several times faster, through OpenVINO."""

    def __init__(self, model: bytes) -> None:
        self._model = model
        # Photos are cropped side by side, so each thread gets a network of its own.
        self._thread = threading.local()

    def __reduce__(self) -> tuple[type["YuNet"], tuple[bytes]]:
        return YuNet, (self._model,)

    def detect(self, pixels: Pixels) -> NDArray[np.float64]:
        """A row a face, best first: x, y, width, height, x and y of five landmarks, the score."""
        height, width = pixels.shape[:2]
        bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
        padded = cv2.copyMakeBorder(
            bgr, 0, -height % STRIDES[-1], 0, -width % STRIDES[-1], cv2.BORDER_CONSTANT
        )
        if not hasattr(self._thread, "network"):
            self._thread.network = _compile(self._model)
        outputs = self._thread.network(padded[None], share_outputs=True)
        rows = np.concatenate([_read_scale(outputs, s, padded.shape[1] // s) for s in STRIDES])
        boxes, scores = rows[:, :4].astype(int).tolist(), rows[:, 14].tolist()
        return rows[list(cv2.dnn.NMSBoxes(boxes, scores, LEAST_SCORE, MOST_OVERLAP))]

    def detect_mirrored(self, pixels: Pixels) -> NDArray[np.float64]:
        """The rows of the mirror image, turned back. The network is far from symmetric."""
        rows = self.detect(np.asarray(cv2.flip(pixels, 1), np.uint8))
        rows[:, 0] = pixels.shape[1] - rows[:, 0] - rows[:, 2]
        rows[:, 4:14:2] = pixels.shape[1] - rows[:, 4:14:2]
        rows[:, 4:14] = rows[:, 4:14].reshape(-1, 5, 2)[:, [1, 0, 2, 4, 3]].reshape(-1, 10)
        return rows


def _compile(model: bytes) -> Any:
    import openvino
    from openvino.preprocess import PrePostProcessor

    core = openvino.Core()
    network = core.read_model(model)
    network.reshape([1, 3, -1, -1])
    steps = PrePostProcessor(network)
    steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
    steps.input().model().set_layout(openvino.Layout("NCHW"))
    options = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
    # In 16 bits, the same photo would give other crops on another processor.
    return core.compile_model(steps.build(), "CPU", options | {"INFERENCE_PRECISION_HINT": "f32"})


def _read_scale(outputs: Any, stride: int, columns: int) -> NDArray[np.float64]:
    """Each cell of a grid proposes one face, measured in cells from its own corner."""
    kind, presence, box, marks = (
        outputs[f"{n}_{stride}"][0] for n in ("cls", "obj", "bbox", "kps")
    )
    scores = np.sqrt(kind * presence)[:, 0]
    cells = np.flatnonzero(scores >= LEAST_SCORE)
    corner = np.column_stack([cells % columns, cells // columns])
    size = np.exp(box[cells, 2:])
    places = [corner + box[cells, :2] - size / 2, size, np.tile(corner, 5) + marks[cells]]
    return np.column_stack([stride * np.hstack(places), scores[cells]])


def load_detector_file() -> bytes:
    """The file that RAY_BUDDHA_FACE_DETECTOR names, or else the hub's."""
    named = os.environ.get("RAY_BUDDHA_FACE_DETECTOR")
    if not named:
        return _from_hub()
    try:
        model = storage.read_bytes(storage.absolute(named))
        YuNet(model).detect(np.zeros((64, 64, 3), np.uint8))
    except (OSError, RuntimeError, KeyError) as error:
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
