import json

import pytest

from ray_buddha import Predictor, UserError, predict, prepare, storage, train
from ray_buddha.pipelines import spread
from ray_buddha.sample import write_sample


def test_the_flow_runs_from_s3_to_s3_on_two_workers(s3_bucket, tmp_path, monkeypatch):
    write_sample(tmp_path, statues=80)
    for file in tmp_path.rglob("*.*"):
        storage.write_bytes(f"{s3_bucket}/{file.relative_to(tmp_path)}", file.read_bytes())
    monkeypatch.setattr(spread, "FEW_PHOTOS", 50)
    dataset = prepare(f"{s3_bucket}/catalogue.csv", f"{s3_bucket}/dataset", preset="tiny")
    assert dataset.photos == 80

    settings = {"run.hold_mb": 0, "run.work": f"{s3_bucket}/work"}
    for stage in ("dating.schedule", "recognition.schedule", "recognition.glsa_schedule"):
        settings |= {f"{stage}.epochs": 2, f"{stage}.min_steps": 0}
    # The dater streams pixels, and the recogniser features.
    settings["recognition.trunk.train"] = "none"
    model = train(dataset, f"{s3_bucket}/model", preset="tiny", workers=2, settings=settings)
    metrics = json.loads(storage.read_bytes(f"{s3_bucket}/model/metrics.json"))
    assert metrics["dating"]["n"] > 0 and metrics["recognition"]["n"] > 0

    (from_s3,) = predict(model, f"{s3_bucket}/images/0001.jpg")
    from_disk = Predictor(model).predict(tmp_path / "images" / "0001.jpg")
    assert (from_s3.year, from_s3.probability) == (from_disk.year, from_disk.probability)


def test_a_wrong_bucket_is_one_clear_message(s3_server, tmp_path):
    with pytest.raises(UserError, match=r"s3://no-such-bucket.*NoSuchBucket"):
        prepare("s3://no-such-bucket/catalogue.csv", tmp_path / "dataset")


def test_a_wrong_key_is_one_clear_message(s3_bucket, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(UserError, match="AWS_SECRET_ACCESS_KEY"):
        prepare(f"{s3_bucket}/catalogue.csv", tmp_path / "dataset")
