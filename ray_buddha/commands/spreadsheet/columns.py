"""The columns that `predict` adds. None has a header that a catalogue's reader takes for a role."""

from collections.abc import Sequence

import pyarrow as pa

from ray_buddha.catalogue.entry import Entry
from ray_buddha.evaluation.wording import share
from ray_buddha.inference.answers import Answer, Failure
from ray_buddha.inference.card import Card

Cells = dict[str, object]

_DATING = {
    "predicted_year": pa.int32(),
    "predicted_year_from": pa.int32(),
    "predicted_year_to": pa.int32(),
}
_RECOGNITION = {
    "predicted_label": pa.string(),
    "predicted_probability": pa.float64(),
    "predicted_runners_up": pa.string(),
}
_ALWAYS = {
    "unfamiliar": pa.bool_(),
    "learned": pa.bool_(),
    "out_of_fold": pa.bool_(),
    "parallels": pa.string(),
    "prediction_note": pa.string(),
    "model": pa.string(),
}


def added_columns(card: Card) -> dict[str, pa.DataType]:
    return {
        **(_DATING if card.years else {}),
        **({"predicted_periods": pa.string()} if card.culture else {}),
        **(_RECOGNITION if card.classes else {}),
        **_ALWAYS,
    }


def added_cells(card: Card, entry: Entry, records: Sequence[Answer | Failure]) -> Cells:
    """For one row. Its photos are of one statue, so they share an answer."""
    notes = [record.error for record in records if isinstance(record, Failure)]
    cells: Cells = {"model": card.identity}
    if answer := next((record for record in records if isinstance(record, Answer)), None):
        cells |= answer.model_dump(include={"unfamiliar", "learned", "out_of_fold"})
        cells |= {} if answer.unfamiliar else _predictions(entry, answer)
        notes = [*_standing(answer), *notes, *card.cautions]
    return cells | {"prediction_note": " ".join(notes) or None}


def _predictions(entry: Entry, answer: Answer) -> Cells:
    # What was learned by heart would stand beside the catalogue's word as if it confirmed it.
    by_heart = answer.learned and not answer.out_of_fold
    cells: Cells = {"parallels": "; ".join(found.object for found in answer.parallels) or None}
    if not (by_heart and entry.is_dated):
        cells |= {
            "predicted_year": answer.year,
            "predicted_year_from": answer.year_from,
            "predicted_year_to": answer.year_to,
            "predicted_periods": ", ".join(answer.periods) or None,
        }
    if not (by_heart and entry.label):
        others = (f"{c.label} {share(c.probability, certain=False)}" for c in answer.runners_up)
        cells |= {
            "predicted_label": answer.label,
            "predicted_probability": answer.probability,
            "predicted_runners_up": "; ".join(others) or None,
        }
    return cells


def _standing(answer: Answer) -> list[str]:
    if answer.unfamiliar:
        return ["Unlike the model's collection, so no date or deity is given."]
    if answer.out_of_fold:
        return ["Learned in training. Answered out of fold, by a part that never saw it."]
    return ["Learned in training, so no answer can confirm the catalogue."] * answer.learned
