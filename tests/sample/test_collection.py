import csv
from collections import Counter
from random import Random

import numpy as np
import pytest

from ray_buddha import read_date
from ray_buddha.images.crops import crop_photo
from ray_buddha.images.duplicates import find_duplicates
from ray_buddha.images.pixels import resize
from ray_buddha.sample import write_sample
from ray_buddha.sample.figure import DEITIES
from ray_buddha.sample.statue import MATERIALS, draw_statue


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("sample"), statues=120)


@pytest.fixture(scope="module")
def rows(catalogue):
    return list(csv.DictReader(catalogue.read_text("utf-8-sig").splitlines()))


def test_the_catalogue_is_balanced_and_says_that_it_is_synthetic(rows):
    assert Counter(row["label"] for row in rows) == dict.fromkeys(DEITIES, 30)
    assert all("Synthetic" in row["title"] for row in rows)
    assert len({row["object"] for row in rows}) == 120


def test_dates_are_of_every_kind_and_all_readable(rows):
    texts = [row["date"] for row in rows]
    for kind in ("年", "century", "世紀", "period", "時代"):
        assert any(text.endswith(kind) for text in texts)
    assert "" in texts
    assert all(500 < read_date(text, "Japan").year_from <= 1800 for text in texts if text)


def test_no_two_statues_are_duplicates(catalogue, rows):
    photos = [(catalogue.parent / row["image"]).read_bytes() for row in rows]
    assert find_duplicates([crop_photo(photo, None).phash for photo in photos]) == []


def test_the_seed_alone_decides_a_statue(catalogue, tmp_path):
    def first_photo(catalogue):
        return (catalogue.parent / "images" / "0001.jpg").read_bytes()

    assert first_photo(write_sample(tmp_path, 1)) == first_photo(catalogue)
    assert first_photo(write_sample(tmp_path, 1, seed=1)) != first_photo(catalogue)


def test_even_a_linear_model_can_read_year_and_deity():
    random = Random(0)
    years, classes = np.array([random.randint(600, 1800) for _ in range(300)]), np.arange(300) % 4
    statues = [
        draw_statue(year, DEITIES[deity], random.choice(MATERIALS), random)
        for year, deity in zip(years.tolist(), classes, strict=True)
    ]
    pixels = np.array([resize(statue, 16, 16).ravel() for statue in statues]) / 255
    pixels -= pixels.mean(axis=0)
    known, new = pixels[:240], pixels[240:]
    targets = np.column_stack([years - 1200, np.eye(4)[classes]])[:240]
    guesses = new @ known.T @ np.linalg.solve(known @ known.T + np.eye(240), targets)
    assert np.abs(guesses[:, 0] + 1200 - years[240:]).mean() < 100
    assert (guesses[:, 1:].argmax(axis=1) == classes[240:]).mean() > 0.9
