import json
import shutil

import pytest

from ray_buddha import UserError, prepare
from ray_buddha.dataset.folder import open_dataset
from ray_buddha.dataset.shards import stored_photos
from ray_buddha.pipelines import spread
from ray_buddha.sample import write_sample


@pytest.fixture
def catalogue(tmp_path):
    return write_sample(tmp_path / "sample", statues=12)


def crops_of(folder):
    dataset = open_dataset(str(folder))
    return {dataset.entries[row].image: crops for row, crops in dataset.crops(dataset.rows())}


def test_ray_data_and_one_process_write_the_same_crops(catalogue, tmp_path, monkeypatch):
    prepare(catalogue, tmp_path / "here", faces=False)
    monkeypatch.setattr(spread, "FEW_PHOTOS", 0)
    prepare(catalogue, tmp_path / "on-ray", faces=False)
    assert len(crops_of(tmp_path / "here")) == 12
    assert crops_of(tmp_path / "on-ray") == crops_of(tmp_path / "here")


def test_only_a_photo_that_changed_is_cropped_again(catalogue, tmp_path, capsys):
    first, second = (catalogue.parent / "images" / f"000{number}.jpg" for number in (1, 2))
    prepare(catalogue, tmp_path / "dataset", faces=False)
    shutil.copyfile(second, first)
    prepare(catalogue, tmp_path / "dataset", faces=False)
    crops = crops_of(tmp_path / "dataset")
    assert crops[str(first)] == crops[str(second)]
    assert "Cropping 1 photo " in capsys.readouterr().err


def test_an_unreadable_photo_is_named_and_skipped(catalogue, tmp_path, capsys):
    broken = catalogue.parent / "images" / "0003.jpg"
    broken.write_bytes(broken.read_bytes()[:900])
    prepared = prepare(catalogue, tmp_path / "dataset", faces=False)
    assert (prepared.photos, prepared.skipped) == (11, 1)
    assert "0003.jpg" in capsys.readouterr().err


def test_mostly_damaged_photos_are_not_taken_for_wrong_paths(catalogue, tmp_path):
    for photo in (catalogue.parent / "images").iterdir():
        photo.write_bytes(photo.read_bytes()[:900])
    with pytest.raises(UserError, match="open in a viewer"):
        prepare(catalogue, tmp_path / "dataset", faces=False)


def test_another_collection_replaces_a_dataset_only_on_request(catalogue, tmp_path):
    folder, other = tmp_path / "dataset", write_sample(tmp_path / "other", statues=4, seed=1)
    prepare(catalogue, folder, faces=False)
    before = crops_of(folder)
    with pytest.raises(UserError, match=r"drop 12 of its 12 photos.*--overwrite"):
        prepare(other, folder, faces=False)
    assert crops_of(folder) == before
    moved = catalogue.parent.rename(tmp_path / "moved") / catalogue.name
    assert prepare(moved, folder, faces=False).photos == 12
    assert prepare(other, folder, faces=False, overwrite=True).photos == 4


def test_a_dataset_can_be_moved_and_outlives_its_photos(catalogue, tmp_path):
    prepare(catalogue, tmp_path / "dataset", faces=False)
    before = crops_of(tmp_path / "dataset")
    shutil.rmtree(catalogue.parent)
    assert crops_of((tmp_path / "dataset").rename(tmp_path / "moved")) == before


def test_a_photo_that_leaves_the_catalogue_leaves_the_dataset(catalogue, tmp_path):
    prepare(catalogue, tmp_path / "dataset", faces=False)
    catalogue.write_bytes(b"".join(catalogue.read_bytes().splitlines(keepends=True)[:-1]))
    prepare(catalogue, tmp_path / "dataset", faces=False)
    assert len(stored_photos(str(tmp_path / "dataset" / "photos"))) == 11
    assert len(crops_of(tmp_path / "dataset")) == 11


def test_a_folder_of_other_files_is_left_alone(catalogue):
    with pytest.raises(UserError, match="holds other files"):
        prepare(catalogue, catalogue.parent, faces=False)


def test_a_newer_format_is_refused(catalogue, tmp_path):
    manifest = tmp_path / "dataset" / "dataset.json"
    prepare(catalogue, manifest.parent, faces=False)
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(UserError, match="upgrade"):
        open_dataset(str(manifest.parent))


def test_a_missing_detector_stops_the_run_and_names_the_flag(catalogue, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_BUDDHA_FACE_DETECTOR", str(tmp_path / "absent.onnx"))
    with pytest.raises(UserError, match="--no-faces"):
        prepare(catalogue, tmp_path / "dataset")
