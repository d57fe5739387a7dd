import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from ray_buddha.errors import UserError
from ray_buddha.images.alignment import align_head
from ray_buddha.images.crops import crop_photo, read_face_choice
from ray_buddha.images.decode import Picture
from ray_buddha.images.pixels import from_jpeg, to_jpeg
from ray_buddha.images.views import make_view
from ray_buddha.images.yunet import YuNet, load_detector_file

ARCFACE = np.array([(38.29, 51.70), (73.53, 51.50), (56.03, 71.74), (41.55, 92.37), (70.73, 92.20)])


@pytest.fixture(scope="module")
def triad(shared_data):
    return (shared_data / "japan-statues" / "images" / "003.jpg").read_bytes()


@pytest.mark.parametrize(("angle", "scale"), [(0, 1), (0.5, 2), (-0.3, 7)])
def test_the_face_view_has_its_landmarks_where_arcface_does(angle, scale):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    landmarks = (ARCFACE - 56) @ turn * scale + 500
    rows, columns = np.mgrid[:1000, :1000]
    dots = np.any([np.hypot(columns - x, rows - y) < 3 * scale for x, y in landmarks], axis=0)
    # The original is twice the working size.
    picture = Picture(np.dstack([dots * np.uint8(255)] * 3), 2000, 2000)
    head = to_jpeg(align_head(picture, (landmarks * 2).ravel()))
    lit = np.argwhere(make_view("face", head, b"", 112)[..., 0] > 160)[:, ::-1]
    for point in ARCFACE:
        assert lit[np.hypot(*(lit - point).T) < 8].mean(axis=0) == pytest.approx(point, abs=1)


def test_a_standing_figure_keeps_its_shape_without_a_detector(save):
    crops = crop_photo(save(Image.new("RGB", (120, 640))), None, face="2")
    assert from_jpeg(crops.whole).shape == (448, 84, 3)
    assert (crops.width, crops.height, crops.head, crops.faces) == (120, 640, None, [])


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        (" ", "main"),
        ("None", "none"),
        ("2.0", 2),
        ("２", 2),
        ("[10, 20, 30, 40]", (10, 20, 30, 40)),
        ("10;20;30.2;40", (10, 20, 30, 40)),
    ],
)
def test_face_choices_are_read_as_people_type_them(text, choice):
    assert read_face_choice(text) == choice


@pytest.mark.parametrize("face", ["0", "-1", "1.5", "left", "1,2,3", "9", "0,0,0,0", "9000,0,9,9"])
def test_a_bad_face_says_what_to_give(triad, detector, face):
    with pytest.raises(UserError, match="x,y,width,height"):
        crop_photo(triad, detector, face=face)


def test_a_triad_lists_the_main_face_then_the_others_from_the_left(triad, detector):
    crops = crop_photo(triad, detector)
    main, left, right = (x for x, *_ in crops.faces)
    assert left < main < right
    assert crops.face == crops.faces[0]
    assert from_jpeg(crops.head).shape == (224, 224, 3)


def test_numbers_do_not_depend_on_the_choice(triad, detector):
    faces = crop_photo(triad, detector).faces
    third, none, boxed = (crop_photo(triad, detector, face=f) for f in ("3", "none", str(faces[2])))
    assert third.faces == none.faces == faces
    assert (third.face, none.face, none.head) == (faces[2], None, None)
    assert boxed == third


def test_a_box_is_used_where_the_detector_sees_nothing(detector, save):
    pixels = np.zeros((300, 400, 3), np.uint8)
    assert crop_photo(save(pixels), detector).head is None
    pixels[50:110, 200:250] = 255
    crops = crop_photo(save(pixels), detector, face="200,50,50,60")
    assert crops.face == [200, 50, 50, 60]
    assert from_jpeg(crops.head)[[112, 112], [112, 30], 0].tolist() == [255, 0]


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 700)])
def test_a_sliver_of_a_picture_still_gives_crops(detector, save, size):
    crops = crop_photo(save(Image.new("RGB", size)), detector)
    assert make_view("head", crops.head, crops.whole, 64).shape == (64, 64, 3)


def test_boxes_refer_to_the_upright_original(statue, save, detector):
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = statue.resize((2080, 2560)).transpose(Image.Transpose.ROTATE_90)
    large = crop_photo(save(stored, "JPEG", exif=exif), detector)
    assert np.divide(large.face, 10) == pytest.approx(
        crop_photo(save(statue), detector).face, abs=4
    )


def test_a_mirrored_pass_reports_the_same_face(statue, detector):
    network, pixels = YuNet(detector.model), np.asarray(statue.resize((416, 512)))
    assert network.detect_mirrored(pixels)[0] == pytest.approx(network.detect(pixels)[0], abs=6)


def test_threads_and_copies_of_a_detector_agree(triad, statue, save, detector):
    photos = [triad, save(statue)]
    copy = pickle.loads(pickle.dumps(detector))
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(lambda photo: crop_photo(photo, copy), photos * 4))
    assert together == [crop_photo(photo, detector) for photo in photos] * 4


def test_most_real_statues_get_a_face(shared_data, detector):
    photos = (shared_data / "japan-statues" / "images").iterdir()
    assert sum(bool(crop_photo(photo.read_bytes(), detector).head) for photo in photos) >= 92


def test_the_named_detector_is_used(detector_file, monkeypatch):
    monkeypatch.setenv("RAY_BUDDHA_FACE_DETECTOR", str(detector_file))
    assert load_detector_file() == detector_file.read_bytes()


@pytest.mark.parametrize("content", [None, b"", b"<html>"])
def test_a_wrong_detector_file_gives_the_ways_on(tmp_path, monkeypatch, content):
    if content is not None:
        (tmp_path / "yunet.onnx").write_bytes(content)
    monkeypatch.setenv("RAY_BUDDHA_FACE_DETECTOR", str(tmp_path / "yunet.onnx"))
    with pytest.raises(UserError, match="--no-faces"):
        load_detector_file()


def test_an_unreachable_hub_gives_the_ways_on(tmp_path):
    # The hub's client reads its settings once, on import.
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "RAY_BUDDHA_FACE_DETECTOR": ""}
    code = "from ray_buddha.images.yunet import load_detector_file; load_detector_file()"
    run = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | offline, capture_output=True, text=True
    )
    message = run.stderr.splitlines()[-1]
    assert all(part in message for part in ("UserError", "RAY_BUDDHA_FACE_DETECTOR", "--no-faces"))
