"""From trained networks' outputs to a calibrated model, its collection and its test results."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from ray_buddha import storage
from ray_buddha.catalogue.dates import periods_between
from ray_buddha.catalogue.entry import TEST, Entry
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.evaluation.calibration import (
    calibrate_years,
    class_temperature,
    familiar_from,
    narrowest,
)
from ray_buddha.evaluation.outcomes import Outcome, judge, middle, years_spanned
from ray_buddha.images.views import thumbnail
from ray_buddha.inference.card import SEEN_BY_ALL, Card
from ray_buddha.inference.collection import PHOTOS, PHOTOS_FILE, STATUES, STATUES_FILE
from ray_buddha.inference.years import Floats
from ray_buddha.models.settings import Task

THUMBNAIL_SIDE = 160
# Statues whose looks are kept to tell the unfamiliar, however few may be shown as parallels.
LOOKS = 5000
# The share of dated statues that one culture needs for its periods to be named.
ONE_CULTURE = 0.9


@dataclass(frozen=True, slots=True)
class Statue:
    entry: Entry
    rows: list[int]
    # The fold of each label that the model learned.
    folds: Mapping[Task, int]
    # Pooled over its photos, from heads that did not learn it where there are any.
    logits: Mapping[Task, Floats]
    look: Floats

    def unseen(self, task: Task) -> bool:
        return self.folds.get(task) != SEEN_BY_ALL


def calibrate(card: Card, statues: Sequence[Statue]) -> Card:
    """Test statues play no part here."""
    found: dict[str, Any] = {}
    if card.years:
        dated = [s for s in statues if "dating" in s.folds]
        held = [s for s in dated if s.unseen("dating")]
        spans = np.array([years_spanned(s.entry) for s in held])
        held = list(compress(held, narrowest(spans)))
        logits = np.array([s.logits["dating"] for s in held])
        found["years"] = calibrate_years(
            card.years, logits, np.array([middle(s.entry) for s in held])
        )
        found["median_year"] = round(np.median([middle(s.entry) for s in dated]))
        found["culture"] = _one_culture([s.entry for s in dated])
    if card.classes:
        labelled = [s for s in statues if "recognition" in s.folds]
        held = [s for s in labelled if s.unseen("recognition")]
        labels = np.array([card.classes.index(str(s.entry.label)) for s in held])
        logits = np.array([s.logits["recognition"] for s in held])
        found["class_temperature"] = class_temperature(logits, labels)
        found["commonest_class"] = Counter(s.entry.label for s in labelled).most_common(1)[0][0]
    known = [statues[i] for i in _kept(statues, LOOKS) if statues[i].entry.split != TEST]
    groups = np.unique([s.entry.group or s.entry.object for s in known], return_inverse=True)[1]
    if groups.max() < 2:
        groups = np.arange(len(known))
    found["familiar_from"] = familiar_from(np.array([s.look for s in known], np.float32), groups)
    return card.model_copy(update=found)


def outcomes(card: Card, statues: Sequence[Statue]) -> list[Outcome]:
    return [
        judge(card, s.entry, s.rows, {task: v for task, v in s.logits.items() if s.unseen(task)})
        for s in statues
    ]


def collection_files(
    dataset: Dataset, statues: Sequence[Statue], parallels: int
) -> dict[str, bytes]:
    hashes = [(dataset.photo(row).phash, n) for n, s in enumerate(statues) for row in s.rows]
    # A photo of a triad was learned if any of its figures was.
    folds: defaultdict[bytes, dict[Task, int]] = defaultdict(dict)
    for phash, number in hashes:
        folds[phash].update(statues[number].folds)
    photos = [{"phash": phash, "statue": number, **folds[phash]} for phash, number in hashes]
    kept = _kept(statues, max(LOOKS, parallels))
    shown = {statues[number].rows[0]: number for number in kept[:parallels]}
    details = {
        shown[row]: _details(statues[shown[row]].entry, crops.whole)
        for row, crops in dataset.crops(shown)
    }
    table = [
        {
            "statue": number,
            "is_test": statues[number].entry.split == TEST,
            "look": statues[number].look.astype(np.float16).tobytes(),
            **details.get(number, {}),
        }
        for number in kept
    ]
    return {
        PHOTOS_FILE: storage.parquet_bytes(pa.Table.from_pylist(photos, PHOTOS)),
        STATUES_FILE: storage.parquet_bytes(pa.Table.from_pylist(table, STATUES)),
    }


def _kept(statues: Sequence[Statue], most: int) -> list[int]:
    """A fair sample, in which statues that the catalogue says something about come first."""
    mixed = np.random.default_rng(0).permutation(len(statues)).tolist()
    return sorted(mixed, key=lambda i: not (statues[i].entry.is_dated or statues[i].entry.label))[
        :most
    ]


def _details(entry: Entry, whole: bytes) -> dict[str, Any]:
    names = ("object", "title", "date", "year_from", "year_to", "label")
    return {name: getattr(entry, name) for name in names} | {
        "thumbnail": thumbnail(whole, THUMBNAIL_SIDE)
    }


def _one_culture(entries: Sequence[Entry]) -> str | None:
    """Museums add regions to a culture's name, so cultures are told apart by their periods."""
    cultures = Counter(entry.culture for entry in entries if entry.culture)
    if not cultures:
        return None
    periods = {culture: periods_between(-3000, 3000, culture) for culture in cultures}
    commonest = cultures.most_common(1)[0][0]
    alike = sum(count for name, count in cultures.items() if periods[name] == periods[commonest])
    return commonest if alike >= ONE_CULTURE * cultures.total() else None
