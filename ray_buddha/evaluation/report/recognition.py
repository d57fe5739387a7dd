"""What the report shows of the recogniser: which classes it knows, and which it confuses."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ray_buddha.catalogue.entry import TEST
from ray_buddha.evaluation.metrics import Interval, share_interval
from ray_buddha.evaluation.outcomes import Outcome

MOST_CLASSES = 60
MOST_IN_MATRIX = 24
GALLERY = 6


@dataclass(frozen=True)
class ClassRow:
    name: str
    statues: int
    right: float
    interval: Interval
    taken_for: str | None


@dataclass(frozen=True)
class RecognitionSection:
    classes: list[ClassRow]
    # The matrix's rows and columns. None stands for all the classes that it has no room for.
    names: list[str | None]
    confusion: dict[str | None, Counter[str | None]]
    galleries: dict[str, list[Outcome]]


def recognition_section(outcomes: Sequence[Outcome]) -> RecognitionSection:
    tested = [o for o in outcomes if o.entry.split == TEST and o.entry.label and o.label]
    answers: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for outcome in tested:
        answers[str(outcome.entry.label)][str(outcome.label)] += 1
    largest = sorted(answers, key=lambda name: (-answers[name].total(), name))
    only_answered = sorted({str(outcome.label) for outcome in tested} - set(answers))
    every = [*largest, *only_answered]
    names: list[str | None] = [*every[:MOST_IN_MATRIX]]
    names += [None] * (len(every) > MOST_IN_MATRIX)

    confusion: dict[str | None, Counter[str | None]] = {name: Counter() for name in names}
    for outcome in tested:
        truth, answer = (
            n if n in confusion else None for n in (outcome.entry.label, outcome.label)
        )
        confusion[truth][answer] += 1
    return RecognitionSection(
        classes=[_class_row(name, answers[name]) for name in largest[:MOST_CLASSES]],
        names=names,
        confusion=confusion,
        galleries=_galleries(tested),
    )


def _class_row(name: str, answers: Counter[str]) -> ClassRow:
    hits = [answer == name for answer in answers.elements()]
    mistaken = next((answer for answer, _ in answers.most_common(2) if answer != name), None)
    return ClassRow(name, len(hits), answers[name] / len(hits), share_interval(hits), mistaken)


def _galleries(tested: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    surest = sorted(tested, key=lambda outcome: -(outcome.probability or 0))
    right: dict[str | None, Outcome] = {}
    for outcome in surest:
        if outcome.label == outcome.entry.label:
            right.setdefault(outcome.label, outcome)
    galleries = {
        "The surest right answers, no class twice": list(right.values()),
        "The surest mistakes": [o for o in surest if o.label != o.entry.label],
    }
    return {title: gallery[:GALLERY] for title, gallery in galleries.items() if gallery}
