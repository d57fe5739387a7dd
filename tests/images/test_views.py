import numpy as np
import pytest
from PIL import ImageFilter

from ray_buddha.images.pixels import from_jpeg, to_jpeg
from ray_buddha.images.quality import quality
from ray_buddha.images.views import content_box, face_thumbnails, make_view, thumbnail


def red(width, height):
    return to_jpeg(np.full((height, width, 3), (255, 0, 0), np.uint8))


@pytest.mark.parametrize(("width", "height"), [(84, 448), (448, 300), (50, 50)])
def test_the_whole_view_holds_all_of_the_photo_where_content_box_says(width, height):
    view = make_view("whole", None, red(width, height), 224)
    rows, columns = np.nonzero(view[..., 0] > 250)
    edges = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / 224
    assert view.shape == (224, 224, 3)
    assert edges == pytest.approx(content_box(width, height), abs=1 / 224)


@pytest.mark.parametrize("name", ["head", "face"])
def test_without_a_head_a_view_is_the_whole_figure(name):
    whole = red(84, 448)
    assert np.array_equal(make_view(name, None, whole, 64), make_view("whole", None, whole, 64))


def test_thumbnails_shrink_and_never_grow():
    assert from_jpeg(thumbnail(red(400, 200), 100)).shape == (50, 100, 3)
    assert from_jpeg(thumbnail(red(40, 20), 100)).shape == (20, 40, 3)


def test_face_thumbnails_show_their_boxes_even_at_an_edge():
    pixels = np.zeros((200, 400, 3), np.uint8)
    pixels[:40, :40, 0] = pixels[100:140, 360:, 2] = 255
    boxes = [[0, 0, 400, 400], [3600, 1000, 400, 400]]
    faces = map(from_jpeg, face_thumbnails(to_jpeg(pixels), boxes, 4000, 2000, 64))
    assert [(face.shape, face[32, 32].argmax()) for face in faces] == [
        ((64, 64, 3), 0),
        ((64, 64, 3), 2),
    ]


def test_quality_falls_with_blur(statue):
    blurred = (statue.filter(ImageFilter.GaussianBlur(radius)) for radius in (0, 1, 3))
    sharp, soft, smeared = (quality(to_jpeg(np.asarray(image))) for image in blurred)
    assert 1 > sharp > soft > smeared > quality(red(64, 64)) == 0
