import pytest

from ray_buddha import UserError
from ray_buddha.commands.evaluate import evaluate, print_evaluation
from ray_buddha.commands.predict import predict
from ray_buddha.commands.prepare import prepare
from ray_buddha.evaluation.metrics import Metrics
from ray_buddha.sample import write_sample


def test_the_training_catalogue_reproduces_the_models_metrics(tiny_model, sample_catalogue, capsys):
    saved = Metrics.model_validate_json((tiny_model / "metrics.json").read_text())
    assert evaluate(tiny_model, sample_catalogue) == saved
    assert f"Left out {300 - saved.recognition.n} statues" in capsys.readouterr().err


def test_new_statues_count_once_however_their_labels_are_spelled(tiny_model, tmp_path, capsys):
    catalogue = write_sample(tmp_path, statues=12, seed=2)
    clean = evaluate(tiny_model, prepare(catalogue, tmp_path / "dataset", faces=False))
    header, *rows = catalogue.read_text("utf-8").splitlines()
    (tmp_path / "images" / "copy.jpg").write_bytes((tmp_path / "images" / "0001.jpg").read_bytes())
    rows.append(rows[0].replace("0001", "copy"))
    text = "\n".join([header, *rows]).replace("Amida", "AMIDA").replace("Yakushi", "薬師如来")
    catalogue.write_text(text, "utf-8")

    print_evaluation(tiny_model, catalogue, json=True)

    assert clean.recognition.n == 12
    assert Metrics.model_validate_json(capsys.readouterr().out).recognition == clean.recognition


def test_a_source_that_can_test_nothing_is_refused(tiny_model, sample_catalogue, tmp_path):
    photos = sorted((sample_catalogue.parent / "images").iterdir())[:8]
    learned = next(answer.image for answer in predict(tiny_model, *photos) if answer.learned)
    (tmp_path / "learned.csv").write_text(f"image,date\n{learned},1203\n")
    (tmp_path / "bare.csv").write_text(f"image\n{learned}\n")
    with pytest.raises(UserError, match="new to the model"):
        evaluate(tiny_model, tmp_path / "learned.csv")
    with pytest.raises(UserError, match="a date or a label"):
        evaluate(tiny_model, tmp_path / "bare.csv")
