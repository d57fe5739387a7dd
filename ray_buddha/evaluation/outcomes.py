"""A model's answers for a dataset's statues, beside what the catalogue says of them."""

from collections.abc import Mapping
from dataclasses import dataclass

from ray_buddha.catalogue.entry import Entry
from ray_buddha.inference.card import Card
from ray_buddha.inference.years import Floats
from ray_buddha.models.settings import Task


@dataclass(frozen=True, slots=True)
class Outcome:
    """An answer is None where the model cannot give one that it did not learn by heart."""

    entry: Entry
    # The dataset's rows of the statue's photos.
    rows: list[int]
    year: int | None = None
    year_from: int | None = None
    year_to: int | None = None
    # The model's chance of a date at least as far out as the catalogue's range, on that side.
    date_chance: float | None = None
    label: str | None = None
    probability: float | None = None
    # The model's chance of the catalogue's label.
    label_chance: float | None = None


def middle(entry: Entry) -> float:
    assert entry.year_from is not None and entry.year_to is not None
    return (entry.year_from + entry.year_to) / 2


def years_spanned(entry: Entry) -> int:
    assert entry.year_from is not None and entry.year_to is not None
    return entry.year_to - entry.year_from


def judge(card: Card, entry: Entry, rows: list[int], logits: Mapping[Task, Floats]) -> Outcome:
    """Read a statue's pooled logits as the Predictor does."""
    year = first = last = date_chance = label = probability = label_chance = None
    if card.years and "dating" in logits:
        masses = card.years.masses(logits["dating"])
        year, first, last = card.years.read(masses)
        if entry.year_from is not None and entry.year_to is not None:
            date_chance = min(
                card.years.chance_before(masses, entry.year_to),
                1 - card.years.chance_before(masses, entry.year_from),
            )
    if "recognition" in logits:
        chances = dict(zip(card.classes, card.chances(logits["recognition"]).tolist(), strict=True))
        label = max(chances, key=chances.__getitem__)
        probability = chances[label]
        label_chance = chances.get(entry.label, 0.0) if entry.label else None
    return Outcome(entry, rows, year, first, last, date_chance, label, probability, label_chance)
