import json
import shutil
import subprocess
import sys

import pytest
from PIL import Image

from ray_buddha import UserError, storage
from ray_buddha.commands.predict import answers, predict, print_answers
from ray_buddha.commands.prepare import prepare
from ray_buddha.inference import networks
from ray_buddha.inference.answers import Answer, Failure
from ray_buddha.inference.predictor import Predictor
from ray_buddha.pipelines import cluster, spread
from ray_buddha.sample import write_sample


@pytest.fixture(scope="module")
def strangers(tmp_path_factory):
    """The catalogue of statues that the model has never seen."""
    return write_sample(tmp_path_factory.mktemp("strangers"), statues=6, seed=1)


@pytest.fixture
def photos(strangers, tmp_path):
    return sorted(shutil.copytree(strangers.parent / "images", tmp_path / "images").iterdir())


def test_every_kind_of_path_gets_the_predictors_answers(tiny_model, strangers, tmp_path):
    predictor, folder = Predictor(tiny_model), strangers.parent / "images"
    photos = sorted(folder.iterdir())
    dataset = prepare(strangers, tmp_path / "dataset", faces=False)

    records = predict(tiny_model, *photos, folder, strangers, dataset)

    assert records == [predictor.predict(photo) for photo in photos] * 4


def test_each_page_of_a_scan_is_answered(tiny_model, photos, tmp_path):
    first, second = (Image.open(photo) for photo in photos[:2])
    book = tmp_path / "book.tif"
    first.save(book, save_all=True, append_images=[second])

    one, two, named = predict(tiny_model, book, f"{book}#2")

    assert (one.image, two.image) == (f"{book}#1", f"{book}#2")
    assert two == named and one.distribution != two.distribution


def test_photos_of_one_object_share_an_answer_and_keep_their_order(tiny_model, photos, tmp_path):
    sheet = tmp_path / "views.csv"
    rows = zip(photos[:3], "aba", strict=True)
    sheet.write_text("image,object\n" + "".join(f"{photo},{name}\n" for photo, name in rows))

    front, other, back = records = predict(tiny_model, sheet)

    assert [record.image for record in records] == list(map(str, photos[:3]))
    pooled = Predictor(tiny_model).predict(photos[0], photos[2])
    assert front.distribution == back.distribution == pooled.distribution != other.distribution


def test_the_figures_of_a_triad_are_not_pooled_under_their_one_number(photos, tmp_path):
    sheet = tmp_path / "triad.csv"
    sheet.write_text(f"image,object,face\n{photos[0]},a,1\n{photos[0]},a,2\n")
    assert prepare(sheet, tmp_path / "dataset", faces=False).statues == 2


def test_a_gpu_can_be_declined_and_a_missing_one_is_refused(tiny_model, photos, monkeypatch):
    monkeypatch.setattr(cluster, "cuda_devices", lambda: 0)
    with pytest.raises(UserError, match="needs 1 GPU"):
        answers(tiny_model, photos[0], settings={"run.gpus": True})
    for module in (cluster, networks):
        monkeypatch.setattr(module, "cuda_devices", lambda: 1)
    monkeypatch.setitem(sys.modules, "ray_buddha.inference.torch_graph", None)
    assert predict(tiny_model, photos[0], settings={"run.gpus": False})[0].label


def test_a_bad_row_fails_alone(tiny_model, photos, tmp_path):
    photos[1].write_bytes(b"not a photo")
    sheet = tmp_path / "rows.csv"
    sheet.write_text(f"image\n{photos[0]}\nlost.jpg\n{photos[1]}\n{photos[2]}\n")

    records = predict(tiny_model, sheet)

    assert list(map(type, records)) == [Answer, Failure, Failure, Answer]
    assert "Row 3" in records[1].error and "lost.jpg" in records[1].error


def test_mistakes_are_raised_before_any_work(tiny_model, photos, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match=r"no file or folder .*phot0\.jpg"):
        answers(tiny_model, photos[0], tmp_path / "phot0.jpg")
    with pytest.raises(UserError, match="no photos in"):
        answers(tiny_model, tmp_path / "empty")
    with pytest.raises(UserError, match="cannot be read"):
        answers(tiny_model, photos[0], face="left")
    with pytest.raises(UserError, match=r"model comes first, and .*tiny is one"):
        answers(photos[0], tiny_model)
    with pytest.raises(UserError, match="at least one"):
        answers(tiny_model)


def test_a_face_that_the_model_cannot_use_is_pointed_out(tiny_model, photos, capsys):
    assert predict(tiny_model, photos[0], face=2) == predict(tiny_model, photos[0], face="none")
    assert capsys.readouterr().err.count("--face changes nothing") == 1


def test_ray_data_gives_the_same_answers(tiny_model, photos, monkeypatch):
    here = predict(tiny_model, *photos)
    monkeypatch.setattr(spread, "FEW_PHOTOS", 1)
    assert predict(tiny_model, *photos) == here


def test_photos_and_results_may_be_in_s3(tiny_model, photos, s3_bucket):
    storage.write_bytes(f"{s3_bucket}/photos/one.jpg", photos[0].read_bytes())

    local, remote = predict(
        tiny_model, photos[0], f"{s3_bucket}/photos", to=f"{s3_bucket}/o.parquet"
    )

    assert remote == local.model_copy(update={"image": f"{s3_bucket}/photos/one.jpg"})
    assert storage.read_table(f"{s3_bucket}/o.parquet")["image"][1].as_py() == remote.image


def test_one_photo_needs_no_heavy_library(tiny_model, photos):
    script = (
        "import sys; from ray_buddha.commands.predict import print_answers;"
        "from ray_buddha.hardware import cuda_devices;"
        "print_answers(*sys.argv[1:], json=True);"
        "heavy = 'ray torch sklearn scipy pandas matplotlib openpyxl boto3'.split();"
        "loaded = sys.modules.keys() & heavy;"
        "assert not loaded or cuda_devices(), loaded"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tiny_model, photos[0]])
    assert json.loads(output)["image"] == str(photos[0])


def test_the_command_says_whether_anything_was_answered(tiny_model, photos, capsys):
    photos[0].write_bytes(b"")
    assert not print_answers(tiny_model, photos[0], json=True)
    assert json.loads(capsys.readouterr().out).keys() == {"image", "error"}
    assert print_answers(tiny_model, *photos)
