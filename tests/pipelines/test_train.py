import csv
import errno
import json
import shutil

import pytest

from ray_buddha import Predictor, UserError, storage, train
from ray_buddha.config import load_config
from ray_buddha.inference import networks
from ray_buddha.inference.folder import open_model
from ray_buddha.pipelines import cluster, tracking
from ray_buddha.pipelines.prepare import survey
from ray_buddha.sample import write_sample
from ray_buddha.training import loop

# Enough to run every stage, and no more.
BRIEF = {
    f"{stage}.{name}": value
    for stage in ("dating.schedule", "recognition.schedule", "recognition.glsa_schedule")
    for name, value in {"epochs": 2, "min_steps": 0}.items()
}
FROZEN = BRIEF | {"dating.trunk.train": "none", "recognition.trunk.train": "none"}


@pytest.fixture
def catalogue(tmp_path):
    return write_sample(tmp_path / "sample", statues=60)


def edit(catalogue, change):
    with catalogue.open(encoding="utf-8-sig") as file:
        rows = [change(row) for row in csv.DictReader(file)]
    with catalogue.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def test_the_tiny_preset_learns_the_sample(tiny_model):
    metrics = json.loads((tiny_model / "metrics.json").read_text())
    assert metrics["dating"]["mae"] < metrics["dating"]["median_guess_mae"] / 2
    assert metrics["recognition"]["top1"] > 0.9


def test_a_model_can_be_moved_and_holds_no_pickle(tiny_model, sample_catalogue, tmp_path):
    moved = shutil.copytree(tiny_model, tmp_path / "moved")
    photo = sample_catalogue.parent / "images" / "0001.jpg"
    assert Predictor(moved).predict(photo) == Predictor(tiny_model).predict(photo)
    suffixes = {file.suffix for file in moved.rglob("*.*")}
    assert suffixes <= {".json", ".yaml", ".html", ".xml", ".bin", ".safetensors", ".parquet"}


def test_only_the_model_that_the_labels_allow_is_trained(catalogue, tmp_path, capsys):
    edit(catalogue, lambda row: row | {"date": ""})
    model = train(catalogue, tmp_path / "model", preset="tiny", settings=FROZEN)
    answer = Predictor(model).predict(catalogue.parent / "images" / "0001.jpg")
    assert "No dater is trained" in capsys.readouterr().err
    assert (answer.year, model.metrics.dating) == (None, None)
    assert answer.label


def test_test_rows_change_nothing_but_the_test(catalogue, tmp_path):
    def is_test(row):
        return row["object"].endswith(("0", "5"))

    edit(catalogue, lambda row: row | {"split": "test" if is_test(row) else "train"})
    first = train(catalogue, tmp_path / "first", preset="tiny", settings=FROZEN)
    edit(catalogue, lambda row: row | ({"date": "1999", "label": "Jizo"} if is_test(row) else {}))
    second = train(catalogue, tmp_path / "second", preset="tiny", settings=FROZEN)
    cards = [
        open_model(m).card.model_dump(exclude={"created", "cautions"}) for m in (first, second)
    ]
    assert cards[0] == cards[1]
    assert second.metrics.dating.mae > first.metrics.dating.mae


def test_only_new_photos_are_decoded_and_encoded(catalogue, tmp_path, capsys):
    train(catalogue, tmp_path / "model", preset="tiny", settings=FROZEN)
    larger = write_sample(tmp_path / "larger", statues=70)
    for number in range(61, 71):
        shutil.copy(larger.parent / "images" / f"{number:04}.jpg", catalogue.parent / "images")
    shutil.copy(larger, catalogue)
    edit(catalogue, lambda row: row | ({"label": "Kannon"} if "0001" in row["image"] else {}))
    capsys.readouterr()
    train(catalogue, tmp_path / "model", overwrite=True, preset="tiny", settings=FROZEN)
    log = capsys.readouterr().err.splitlines()
    work = [line.split(" (")[0] for line in log if "Cropping" in line or "Encoding" in line]
    assert work == ["✓ Cropping 10 photos", "✓ Encoding 10 photos"]


def test_a_model_is_replaced_only_when_asked_and_survives_a_failure(
    catalogue, tiny_model, tmp_path, monkeypatch
):
    model = shutil.copytree(tiny_model, tmp_path / "model")
    before = {file: file.read_bytes() for file in model.rglob("*.*")}
    with pytest.raises(UserError, match="--overwrite"):
        train(catalogue, model, preset="tiny")

    def write_until_full(location, data, write=storage.write_bytes):
        if location.endswith("statues.parquet"):
            raise OSError(errno.ENOSPC, "No space left on device")
        write(location, data)

    monkeypatch.setattr(storage, "write_bytes", write_until_full)
    with pytest.raises(OSError, match="No space"):
        train(catalogue, model, overwrite=True, preset="tiny", settings=FROZEN)
    assert {file: file.read_bytes() for file in model.rglob("*.*")} == before


def test_a_new_model_never_stands_beside_the_figures_of_the_old(
    catalogue, tiny_model, tmp_path, monkeypatch
):
    def write_until_full(location, data, write=storage.write_bytes):
        if location.endswith("metrics.json"):
            raise OSError(errno.ENOSPC, "No space left on device")
        write(location, data)

    model = shutil.copytree(tiny_model, tmp_path / "model")
    monkeypatch.setattr(storage, "write_bytes", write_until_full)
    with pytest.raises(OSError, match="No space"):
        train(catalogue, model, overwrite=True, preset="tiny", settings=FROZEN)
    assert Predictor(model).card.identity != Predictor(tiny_model).card.identity
    assert not (model / "metrics.json").exists() and not (model / "report.html").exists()


def test_a_gpu_that_is_turned_off_is_never_used(catalogue, tmp_path, monkeypatch):
    monkeypatch.setattr(networks, "cuda_devices", lambda: pytest.fail("CUDA was looked for"))
    model = train(catalogue, tmp_path / "m", preset="tiny", settings=FROZEN | {"run.gpus": False})
    assert model.metrics.dating.n


@pytest.mark.parametrize(("changes", "resumes"), [({}, True), ({"dating.beta": 2}, False)])
def test_a_killed_run_resumes_unless_its_settings_changed(
    catalogue, tmp_path, monkeypatch, capsys, changes, resumes
):
    def interrupt(epoch):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(tracking, "describe", interrupt)
        train(catalogue, tmp_path / "model", preset="tiny", settings=FROZEN)
    assert not (tmp_path / "model").exists()
    train(catalogue, tmp_path / "model", preset="tiny", settings=FROZEN | changes)
    assert ("Resuming after epoch 1 of dating" in capsys.readouterr().err) == resumes


def test_a_learned_statue_is_answered_out_of_fold_and_is_not_its_own_parallel(catalogue, tmp_path):
    predictor = Predictor(train(catalogue, tmp_path / "model", preset="tiny", settings=FROZEN))
    for entry in survey(catalogue, load_config("tiny")).entries:
        answer = predictor.predict(entry.image)
        assert answer.learned == answer.out_of_fold == (entry.split != "test")
        assert len(answer.parallels) == 5
        assert entry.object not in [parallel.object for parallel in answer.parallels]


def test_parallels_can_be_left_out(catalogue, tmp_path):
    model = train(catalogue, tmp_path / "model", preset="tiny", settings=FROZEN | {"parallels": 0})
    assert Predictor(model).predict(catalogue.parent / "images" / "0001.jpg").parallels == []
    stored = b"".join(file.read_bytes() for file in (tmp_path / "model").rglob("*.parquet"))
    assert b"Synthetic" not in stored and b"JFIF" not in stored


@pytest.mark.parametrize("trains", ["none", "top"])
def test_the_default_trunk_trains_and_answers(catalogue, tmp_path, unavailable, trains):
    trunk = {"size": 112, "train": trains}
    settings = BRIEF | {"dating.trunk": trunk, "recognition.trunk": trunk}
    try:
        model = train(catalogue, tmp_path / "model", faces=False, settings=settings)
    except UserError as error:
        if "Cannot download" not in str(error):
            raise
        unavailable("the model hub cannot be reached")
    predictor = Predictor(model)
    assert predictor.card.networks["dating"].licence == "apache-2.0"
    assert predictor.predict(catalogue.parent / "images" / "0001.jpg").year is not None


def test_a_lone_cpu_worker_streams_each_photo_once_an_epoch_with_no_ray(
    catalogue, tmp_path, monkeypatch
):
    seen, augment = [], loop.augment

    def watch(batch, kind):
        seen.extend(batch["row"].tolist())
        return augment(batch, kind)

    monkeypatch.setattr(loop, "augment", watch)
    monkeypatch.setattr(cluster, "connect", lambda *_: pytest.fail("Ray was started"))
    edit(catalogue, lambda row: row | {"split": "train"})
    schedule = {"epochs": 1, "min_steps": 0, "batch_size": 4}
    settings = {"tasks": ["dating"], "run.hold_mb": 0, "dating.schedule": schedule}
    train(catalogue, tmp_path / "model", preset="tiny", settings=settings)
    # Up to a fifth is held out, and the last short batch is dropped.
    assert len(seen) == len(set(seen)) >= 44
