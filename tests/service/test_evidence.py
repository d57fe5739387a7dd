from dataclasses import replace

import numpy as np
import pytest

from ray_buddha.images.alignment import align_head
from ray_buddha.images.crops import crop_photo
from ray_buddha.images.decode import Picture
from ray_buddha.images.pixels import PADDING, from_jpeg, to_jpeg
from ray_buddha.inference.evidence import cell_on_photo, find_evidence, hide


def is_hidden(pixels):
    return np.abs(pixels.astype(int) - PADDING).max() < 8


def test_a_cell_of_the_padded_square_is_placed_on_the_photo():
    # A photo twice as tall as wide fills the two middle columns of four.
    assert cell_on_photo(1, 4, 100, 200) == [0, 0, 0.5, 0.25]
    assert cell_on_photo(14, 4, 100, 200) == [0.5, 0.75, 1, 1]
    assert cell_on_photo(0, 4, 100, 200) == [0, 0, 0, 0.25]


def test_a_place_is_hidden_in_the_head_too():
    # Larger than the stored photo, so that the landmarks must be scaled.
    white = np.full((896, 896, 3), 255, np.uint8)
    landmarks = [398, 400, 498, 400, 448, 456, 408, 514, 488, 514]
    head = to_jpeg(align_head(Picture(white, 896, 896), landmarks))
    crops = replace(crop_photo(to_jpeg(white), None), head=head, landmarks=landmarks)
    hidden = hide(crops, (0, 0, 0.5, 1))
    for view in map(from_jpeg, (hidden.whole, hidden.head)):
        middle = view.shape[1] // 2
        assert is_hidden(view[:, : middle - 16])
        assert view[:, middle + 16 :].min() > 247


@pytest.mark.parametrize("photo", range(2))
def test_the_map_says_how_hiding_each_cell_moves_the_year(predictor, photos, photo):
    crops = crop_photo(photos[photo].read_bytes(), None)
    moves = np.array(find_evidence(predictor, crops).date_map)
    rows, columns = moves.shape
    y, x = np.unravel_index(np.abs(moves).argmax(), moves.shape)

    def year(place):
        hidden = hide(crops, place)
        return predictor.answer(None, [hidden], predictor.networks([hidden])).year

    cell = (x / columns, y / rows, (x + 1) / columns, (y + 1) / rows)
    assert year(cell) - year((0, 0, 0, 0)) == moves[y, x] != 0
