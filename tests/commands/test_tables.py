import pytest

from ray_buddha.commands.tables import print_records
from ray_buddha.inference.answers import Failure
from ray_buddha.inference.predictor import Predictor


@pytest.fixture(scope="module")
def predictor(tiny_model):
    return Predictor(tiny_model)


@pytest.fixture(scope="module")
def answer(predictor, sample_catalogue):
    """Makes answers that differ from a real one in the given fields."""
    real = predictor.predict(sample_catalogue.parent / "images" / "0001.jpg")
    plain = {"image": "a.jpg", "year": 1203, "label": "Jizo", "unfamiliar": False}
    plain |= {"learned": False, "out_of_fold": False}
    return lambda **fields: real.model_copy(update=plain | fields)


def test_cautions_come_first_and_marks_are_explained(predictor, answer, capsys):
    card = predictor.card.model_copy(update={"cautions": ["It is no better than a guess."]})
    records = [answer(), answer(unfamiliar=True), answer(learned=True)]

    print_records(card, [*records, answer(learned=True, out_of_fold=True)])

    caution, _, _, plain, unfamiliar, learned, folded, *legend = (
        capsys.readouterr().out.splitlines()
    )
    assert caution == f"Caution: {card.cautions[0]}"
    assert "1203" in plain and "Jizo" in plain
    assert unfamiliar.split() == ["a.jpg", "unfamiliar"]
    assert "learned" in learned and "out of fold" in folded
    assert len(legend) == 3


def test_users_text_is_neither_markup_nor_a_control_code(predictor, answer, capsys):
    records = [
        answer(image="[bold]a[/x].jpg", label="\x1b[2J:cat:"),
        Failure(image=None, error="[/]"),
    ]
    print_records(predictor.card, records)
    out = capsys.readouterr().out
    assert "[bold]a[/x].jpg" in out and ":cat:" in out and "[/]" in out and "\x1b" not in out


def test_a_long_list_is_shown_whole_unless_it_is_a_preview(predictor, answer, capsys):
    print_records(predictor.card, [answer()] * 205)
    assert capsys.readouterr().out.count("a.jpg") == 205
    print_records(predictor.card, [answer()] * 205, most=5)
    out = capsys.readouterr().out
    assert out.count("a.jpg") == 5 and "and 200 more" in out
