from random import Random

import numpy as np
import pytest
from PIL import Image

from ray_buddha.images.crops import crop_photo
from ray_buddha.images.duplicates import HASH_BYTES, HashIndex, find_duplicates, perceptual_hash
from ray_buddha.sample.statue import MATERIALS, draw_statue


@pytest.fixture(scope="module")
def lookalikes():
    """Different statues of one deity, material and year."""
    return [draw_statue(1200, "Shaka", MATERIALS[0], Random(seed)) for seed in range(100)]


def test_copies_join_their_originals_and_lookalikes_stay_apart(lookalikes, save):
    originals = [perceptual_hash(pixels) for pixels in lookalikes]
    changes = [(256, 30), (120, 70), (2000, 80)]
    copies = [
        crop_photo(
            save(Image.fromarray(pixels).resize((side, side)), "JPEG", quality=q), None
        ).phash
        for pixels, (side, q) in zip(lookalikes, changes, strict=False)
    ]
    assert find_duplicates(originals + copies) == [(0, 100), (1, 101), (2, 102)]
    index = HashIndex(originals[1:])
    assert [index.find(copy) for copy in copies] == [None, 0, 1]


def test_plain_pictures_are_told_apart_by_colour():
    hashes = [perceptual_hash(np.full((30, 30, 3), level, np.uint8)) for level in (0, 255, 0)]
    assert find_duplicates(hashes) == [(0, 2)]


def test_nothing_has_no_duplicates(lookalikes):
    phash = perceptual_hash(lookalikes[0])
    assert find_duplicates([]) == find_duplicates([phash]) == []
    assert HashIndex([]).find(phash) is None


def test_thousands_of_copies_among_thousands_of_lookalikes_give_a_pair_each():
    random = np.random.default_rng(0)
    table = random.normal(0, 25, HASH_BYTES) + random.normal(0, 12, (20000, HASH_BYTES))
    table[1:3000] = table[0] + random.normal(0, 1, (2999, HASH_BYTES))
    table[19000:] = table[5000:6000] + random.normal(0, 1, (1000, HASH_BYTES))
    pairs = find_duplicates([row.tobytes() for row in table.clip(-127, 127).astype(np.int8)])
    crowd = [(0, row) for row in range(1, 3000)]
    assert pairs == crowd + [(5000 + row, 19000 + row) for row in range(1000)]
