import numpy as np

from ray_buddha.catalogue.entry import Entry
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.dataset.shards import Photo
from ray_buddha.evaluation.finishing import Statue, collection_files
from ray_buddha.images.duplicates import HASH_BYTES
from ray_buddha.inference.collection import PHOTOS_FILE, STATUES_FILE, Collection


def test_a_photo_counts_as_learned_when_any_of_its_figures_was():
    entries = [Entry(2, "triad.jpg", face="1"), Entry(3, "triad.jpg", face="2")]
    photo = Photo("shard", 0, "key", [], None, bytes([7]) * HASH_BYTES)
    statues = [
        Statue(entries[row], [row], folds, {}, np.ones(4))
        for row, folds in enumerate([{}, {"dating": 3}])
    ]
    files = collection_files(Dataset(entries, [photo, photo], None), statues, parallels=0)
    known = Collection(files[PHOTOS_FILE], files[STATUES_FILE]).find(photo.phash)
    assert known.learned and known.folds["dating"] == 3
