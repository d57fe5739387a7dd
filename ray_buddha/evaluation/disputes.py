"""Catalogue entries that the model contradicts, judged only by heads that never saw them."""

from collections import Counter
from collections.abc import Sequence

from ray_buddha.catalogue.entry import TEST
from ray_buddha.evaluation.outcomes import Outcome

# A label is disputed where the model finds another this many times as likely.
ODDS = 5
# A head that saw fewer examples of a class cannot be expected to know it.
FEWEST_EXAMPLES = 5


def disputed_dates(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Statues whose whole catalogue range lies outside the model's, the least likely first."""
    disputed = [outcome for outcome in outcomes if years_apart(outcome) > 0]
    return sorted(disputed, key=lambda outcome: (outcome.date_chance, -years_apart(outcome)))


def disputed_labels(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Statues that the model takes for another class, the least likely label first."""
    examples = Counter(o.entry.label for o in outcomes if o.entry.split != TEST)
    disputed = [
        outcome
        for outcome in outcomes
        if outcome.label_chance is not None
        and (outcome.probability or 0) > max(0.5, ODDS * outcome.label_chance)
        and examples[outcome.entry.label] >= FEWEST_EXAMPLES
    ]
    return sorted(disputed, key=lambda outcome: outcome.label_chance or 0)


def years_apart(outcome: Outcome) -> int:
    """The gap between the catalogue's range and the model's, or 0."""
    first, last = outcome.entry.year_from, outcome.entry.year_to
    if first is None or last is None or outcome.year_from is None or outcome.year_to is None:
        return 0
    return max(0, first - outcome.year_to, outcome.year_from - last)
