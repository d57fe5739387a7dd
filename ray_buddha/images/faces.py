"""Finding statues' faces with a detector that was trained on people.

It scores many statues low, and halos and hands as high. So a pass over the picture only proposes
faces, and each is then looked at again closely, at the size that the detector sees best.
"""

from dataclasses import dataclass, replace
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from ray_buddha.images.alignment import landmarks_in_box
from ray_buddha.images.decode import Picture
from ray_buddha.images.pixels import Pixels, cut_square, fit, square_around
from ray_buddha.images.yunet import LEAST_SCORE, YuNet


@dataclass(frozen=True, slots=True)
class Pass:
    """One run of the detector over the whole picture."""

    side: int  # the long side that the picture is searched at
    evened: bool = False
    mirrored: bool = False
    stop_at: float = 0.0  # the least score of the main face that ends the search here


KEEP_SCORE = 0.52
SURE_SCORE = 0.7
# Below this share of the long side, any bead or knot scores as a doubtful face.
TINY_SHARE = 0.03
# The detector sees faces from about 12 pixels, and an attendant's is a third of the main or more.
ENOUGH_PIXELS = 36
# A close look is this many pixels wide, and this many times the face.
CLOSE_SIDE = 160
CLOSE_MARGIN = 2
MOST_PROPOSALS = 100
PASSES = (
    Pass(320, stop_at=SURE_SCORE),
    Pass(640, stop_at=SURE_SCORE),
    Pass(640, evened=True, mirrored=True),
    Pass(1024),
    Pass(320, evened=True),
    Pass(640, evened=True),
)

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
        self._network = YuNet(model)

    def find(self, picture: Picture) -> list[Face]:
        """Every face: the main one, then the others from left to right.

        Where the search stops depends on the picture alone, never on which face is wanted, so a
        face has the same number in every command.
        """
        faces: list[Face] = []
        for search in PASSES:
            faces = self._search(picture, search, faces)
            if faces and _is_settled(picture, faces, search):
                break
        main = max(faces, key=lambda face: _prominence(picture, face), default=None)
        return sorted(faces, key=lambda face: (face is not main, face.box))

    def _search(self, picture: Picture, search: Pass, known: list[Face]) -> list[Face]:
        picture = _even_out(picture) if search.evened else picture
        pixels = fit(picture.pixels, search.side)
        step = (picture.width / pixels.shape[1], picture.height / pixels.shape[0])
        faces = list(known)
        rows = (self._network.detect_mirrored if search.mirrored else self._network.detect)(pixels)
        for proposal in _to_faces(rows, picture, (0, 0), step):
            rivals = [face for face in faces if _covers(face.box, proposal.box)]
            if any(face.score >= SURE_SCORE for face in rivals):
                continue
            face = self._confirm(picture, proposal)
            if face.score >= (SURE_SCORE if _share(picture, face) < TINY_SHARE else KEEP_SCORE):
                rivals = [rival for rival in faces if _covers(rival.box, face.box)]
                if all(rival.score < face.score for rival in rivals):
                    faces = [*(other for other in faces if other not in rivals), face]
        return faces

    def _confirm(self, picture: Picture, proposal: Face) -> Face:
        """The better of two sightings, with the mean of their scores."""
        close = self._look_closely(picture, proposal.box) or replace(proposal, score=LEAST_SCORE)
        better = max(close, proposal, key=lambda face: face.score)
        return replace(better, score=(close.score + proposal.score) / 2)

    def _look_closely(self, picture: Picture, box: Box) -> Face | None:
        scale = max(picture.pixels.shape[:2]) / max(picture.width, picture.height)
        left, top, span = square_around(box, CLOSE_MARGIN, scale)
        rows = self._network.detect(cut_square(picture.pixels, left, top, span, CLOSE_SIDE))
        step = span / CLOSE_SIDE / scale
        faces = _to_faces(rows, picture, (left / scale, top / scale), (step, step))
        return next((face for face in faces if _agreement(face.box, box) >= 0.3), None)

    def face_in(self, picture: Picture, box: Box) -> Face:
        """The face in a box that a user drew, aligned where the detector can see its features."""
        seen = self._look_closely(picture, box)
        if seen and seen.score >= KEEP_SCORE:
            return Face(box, seen.landmarks, seen.score)
        return Face(box, landmarks_in_box(box), 0.0)


def _is_settled(picture: Picture, faces: list[Face], search: Pass) -> bool:
    """Whether the main face was found, at a scale that would have shown its companions too."""
    main = max(faces, key=lambda face: _prominence(picture, face))
    alone = len(faces) == 1 and _share(picture, main) * search.side >= ENOUGH_PIXELS
    # In a group, a face far to one side is an attendant's, and the main one is still to be found.
    flanking = len(faces) > 1 and _off_centre(picture, main) > 0.25
    return main.score >= search.stop_at and (alone or search.side >= 640) and not flanking


def _prominence(picture: Picture, face: Face) -> float:
    """The main face is large, clearly a face, and near the middle."""
    return _share(picture, face) * face.score * (1 - _off_centre(picture, face))


def _share(picture: Picture, face: Face) -> float:
    return max(face.box[2:]) / max(picture.width, picture.height)


def _off_centre(picture: Picture, face: Face) -> float:
    return abs((face.box[0] + face.box[2] / 2) / picture.width - 0.5)


def _even_out(picture: Picture) -> Picture:
    """The picture in grey with even contrast, which brings out faces in gilt or in shadow."""
    grey = cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2GRAY)
    evened = cv2.cvtColor(cv2.createCLAHE(2.0, (4, 4)).apply(grey), cv2.COLOR_GRAY2RGB)
    return Picture(cast(Pixels, evened), picture.width, picture.height)


def _to_faces(
    rows: NDArray[np.float64],
    picture: Picture,
    origin: tuple[float, float],
    step: tuple[float, float],
) -> list[Face]:
    """The detector's rows, best first, for an input at `origin` whose pixels are `step` apart."""
    faces = []
    for row in rows[:MOST_PROPOSALS]:
        corners = np.array([row[:2], row[:2] + row[2:4]]) * step + origin
        inside = corners.clip(0, (picture.width, picture.height)).round().astype(int)
        left, top, right, bottom = inside.ravel().tolist()
        landmarks = (row[4:14].reshape(5, 2) * step + origin).ravel().tolist()
        if right > left and bottom > top:
            box = (left, top, right - left, bottom - top)
            faces.append(Face(box, tuple(landmarks), float(row[14])))
    return faces


def _shared_area(first: Box, second: Box) -> int:
    across = min(first[0] + first[2], second[0] + second[2]) - max(first[0], second[0])
    down = min(first[1] + first[3], second[1] + second[3]) - max(first[1], second[1])
    return max(across, 0) * max(down, 0)


def _covers(first: Box, second: Box) -> bool:
    """Whether half of either box lies in the other."""
    return 2 * _shared_area(first, second) >= min(first[2] * first[3], second[2] * second[3])


def _agreement(first: Box, second: Box) -> float:
    """Intersection over union."""
    shared = _shared_area(first, second)
    return shared / (first[2] * first[3] + second[2] * second[3] - shared)
