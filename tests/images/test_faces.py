"""The search for faces, around a stand-in for YuNet's network, so that it needs no detector file.

The stand-in takes each bright patch of 12 pixels or more for a face, and its brightness for the
score. `test_crops.py` tests the real network.
"""

import cv2
import numpy as np
import pytest

from ray_buddha.errors import UserError
from ray_buddha.images.alignment import landmarks_in_box
from ray_buddha.images.crops import crop_photo
from ray_buddha.images.faces import FaceDetector
from ray_buddha.images.pixels import from_jpeg
from ray_buddha.images.yunet import YuNet

MAIN, LEFT, RIGHT = [800, 200, 300, 300], [200, 500, 160, 160], [1600, 500, 200, 200]


def bright_patches(_, pixels):
    grey = pixels.max(axis=2)
    boxes = cv2.connectedComponentsWithStats((grey > 140).astype(np.uint8))[2][1:, :4]
    rows = [
        [x, y, w, h, *landmarks_in_box((x, y, w, h)), grey[y + h // 2, x + w // 2] / 255]
        for x, y, w, h in boxes
        if min(w, h) >= 12
    ]
    return np.array(sorted(rows, key=lambda row: -row[14])).reshape(-1, 15)


@pytest.fixture
def crop(monkeypatch, save):
    """Crops a dark photo, over twice the working size, that has a patch in each box."""
    monkeypatch.setattr(YuNet, "detect", bright_patches)

    def crop(*boxes, face=None):
        pixels = np.zeros((1000, 2000, 3), np.uint8)
        for x, y, width, height in boxes:
            pixels[y : y + height, x : x + width] = 230
        return crop_photo(save(pixels, "BMP"), FaceDetector(b""), face=face)

    return crop


def near(*boxes):
    return pytest.approx(np.array(boxes), abs=8)


def test_the_main_face_is_first_and_the_others_follow_from_the_left(crop):
    crops = crop(RIGHT, LEFT, MAIN)
    assert np.array(crops.faces) == near(MAIN, LEFT, RIGHT)
    assert crops.face == crops.faces[0]
    # The face fills the middle of the head, which reaches well past it.
    assert (from_jpeg(crops.head)[112, [10, 112, 214], 0] > 140).tolist() == [False, True, False]


def test_a_face_too_small_for_the_first_pass_is_found_by_a_later_one(crop):
    assert np.array(crop([980, 300, 30, 30]).faces) == near([980, 300, 30, 30])


def test_a_face_is_chosen_by_its_number_or_by_a_box(crop):
    assert np.array([crop(MAIN, LEFT, RIGHT, face="3").face]) == near(RIGHT)
    assert crop(MAIN, face="10,20,100,100").face == [10, 20, 100, 100]
    assert crop(MAIN, face="none").head is None
    for face in ("2", "1950,0,100,100"):
        with pytest.raises(UserError, match="x,y,width,height"):
            crop(MAIN, face=face)


def test_a_mirrored_pass_is_turned_back(monkeypatch):
    monkeypatch.setattr(YuNet, "detect", bright_patches)
    network, pixels = YuNet(b""), np.zeros((100, 200, 3), np.uint8)
    pixels[20:60, 30:70] = 230
    assert network.detect_mirrored(pixels) == pytest.approx(network.detect(pixels), abs=1)
