"""Why the model answered as it did, found by forward passes alone."""

import base64
from dataclasses import replace
from itertools import product

import numpy as np

from ray_buddha.dataset.arrays import take
from ray_buddha.images.alignment import align_head
from ray_buddha.images.crops import Crops
from ray_buddha.images.decode import Picture
from ray_buddha.images.pixels import PADDING, fitted_size, from_jpeg, to_jpeg
from ray_buddha.images.views import content_box, face_thumbnails
from ray_buddha.inference.answers import Answer, Evidence
from ray_buddha.inference.predictor import Predictor, Query

# Cells along the photo's long side. Each cell of the map costs a forward pass.
MAP_CELLS = 7
FACE_SIDE = 96

# Left, top, right and bottom, as shares of the photo's width and height.
Place = tuple[float, float, float, float]


def explain(predictor: Predictor, query: Query) -> Answer:
    """The answer for a photo, with its `evidence`."""
    crops = predictor.crop(query)
    answer = predictor.answer(query.image, [crops], predictor.networks([crops]))
    return answer.model_copy(update={"evidence": find_evidence(predictor, crops)})


def find_evidence(predictor: Predictor, crops: Crops) -> Evidence:
    faces = face_thumbnails(crops.whole, crops.faces, crops.width, crops.height, FACE_SIDE)
    return Evidence(
        photo=_data_address(crops.whole),
        head=_data_address(crops.head) if crops.head else None,
        faces=[_data_address(face) for face in faces],
        cells=_chosen_cells(predictor, crops),
        date_map=_date_map(predictor, crops) if predictor.card.years else None,
    )


def cell_on_photo(cell: int, grid: int, width: int, height: int) -> list[float]:
    """The place of a cell of the whole view, which is the photo padded to a square."""
    left, top, right, bottom = content_box(width, height)
    row, column = divmod(cell, grid)
    corners = np.array([[column, row], [column + 1, row + 1]]) / grid
    shares = (corners - (left, top)) / (right - left, bottom - top)
    place: list[float] = shares.clip(0, 1).round(4).ravel().tolist()
    return place


def hide(crops: Crops, place: Place) -> Crops:
    """Grey out a place in both views. Otherwise one view would give away what the other hides."""
    whole = from_jpeg(crops.whole)
    size = (whole.shape[1], whole.shape[0])
    left, top, right, bottom = np.multiply(place, size * 2).round().astype(int)
    mask = np.zeros_like(whole)
    mask[top:bottom, left:right] = 255
    whole[top:bottom, left:right] = PADDING
    if not crops.head or not crops.landmarks:
        return replace(crops, whole=to_jpeg(whole))
    head = from_jpeg(crops.head)
    # The mask takes the same turn and scale that made the head.
    aligned = align_head(Picture(mask, crops.width, crops.height), crops.landmarks)
    head[aligned[..., 0] > PADDING[0]] = PADDING
    return replace(crops, whole=to_jpeg(whole), head=to_jpeg(head))


def _chosen_cells(predictor: Predictor, crops: Crops) -> list[list[float]]:
    cells = predictor.networks([crops]).get("chosen_cells")
    if cells is None:
        return []
    grid = predictor.card.networks["recognition"].blueprint.grid
    return [cell_on_photo(int(cell), grid, crops.width, crops.height) for cell in cells[0]]


def _date_map(predictor: Predictor, crops: Crops) -> list[list[float]]:
    """How many years the date moves as each cell of a grid is hidden in turn."""
    columns, rows = fitted_size(crops.width, crops.height, MAP_CELLS)
    places: list[Place] = [
        (x / columns, y / rows, (x + 1) / columns, (y + 1) / rows)
        for y, x in product(range(rows), range(columns))
    ]
    # The first hides nothing, but is compressed again like the rest, so only the hiding differs.
    versions = [hide(crops, place) for place in [(0, 0, 0, 0), *places]]
    outputs = predictor.networks(versions)
    years = np.array(
        [predictor.answer(None, [v], take(outputs, [i])).year for i, v in enumerate(versions)]
    )
    moves: list[list[float]] = (years[1:] - years[0]).reshape(rows, columns).tolist()
    return moves


def _data_address(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()
