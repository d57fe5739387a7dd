import pytest

from ray_buddha.catalogue.entry import TEST, Entry
from ray_buddha.evaluation.outcomes import Outcome
from ray_buddha.inference.card import Card
from ray_buddha.inference.years import YearScale


@pytest.fixture
def card():
    return Card(
        identity="abc",
        created="2020-01-02T00:00:00Z",
        made_by="a test",
        crops_version=1,
        finds_faces=False,
        networks={},
        years=YearScale(0, 2000, 101, calibrated=True),
        classes=["Amida", "Jizo"],
        median_year=1000,
        commonest_class="Amida",
    )


@pytest.fixture
def dated():
    """Makes the outcome of a statue whose model's range is 50 years either side of `said`."""

    def make(first, last, said, chance=0.5, split=TEST, **fields):
        kind = "year" if first == last else "range"
        entry = Entry(2, "a.jpg", "", None, first, last, kind, split=split, **fields)
        return Outcome(entry, [0], said, said - 50, said + 50, chance)

    return make


@pytest.fixture
def labelled():
    def make(label, said, probability=0.9, split=TEST):
        chance = probability if label == said else 1 - probability
        entry = Entry(2, "a.jpg", label=label, split=split)
        return Outcome(entry, [0], label=said, probability=probability, label_chance=chance)

    return make
