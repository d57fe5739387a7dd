"""The report's parts, put into its template."""

import base64
from collections.abc import Iterable, Sequence

from ray_buddha.catalogue.entry import TEST
from ray_buddha.catalogue.splits import split_notes
from ray_buddha.catalogue.text import counted
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.evaluation.disputes import disputed_dates, disputed_labels
from ray_buddha.evaluation.metrics import Metrics
from ray_buddha.evaluation.outcomes import Outcome
from ray_buddha.evaluation.report.dating import dating_section
from ray_buddha.evaluation.report.recognition import recognition_section
from ray_buddha.evaluation.wording import share, span, year
from ray_buddha.images.views import thumbnail
from ray_buddha.inference.card import Card
from ray_buddha.templating import template

MOST_DISPUTES = 24
PICTURE_SIDE = 240


def render_report(
    card: Card,
    metrics: Metrics,
    outcomes: Sequence[Outcome],
    dataset: Dataset,
    *,
    pictures: bool = True,
) -> str:
    """`outcomes` are those of every statue. However many they are, the page stays small."""
    dating = dating_section(card, outcomes) if metrics.dating else None
    recognition = recognition_section(outcomes) if metrics.recognition else None
    dates, labels = disputed_dates(outcomes), disputed_labels(outcomes)
    galleries = [g for part in (dating, recognition) if part for g in part.galleries.values()]
    shown = [*galleries, dates[:MOST_DISPUTES], labels[:MOST_DISPUTES]]

    whole = "{:,.0f}".format
    page = template(
        __package__, "report.html", share=share, year=year, counted=counted, whole=whole
    )
    page.environment.globals.update(
        span=span, pictures=_pictures(dataset, shown) if pictures else {}
    )
    return page.render(
        card=card,
        metrics=metrics,
        statues=len(outcomes),
        photos=sum(len(outcome.rows) for outcome in outcomes),
        tested=sum(outcome.entry.split == TEST for outcome in outcomes),
        split_notes=split_notes([outcome.entry for outcome in outcomes]),
        dating=dating,
        recognition=recognition,
        disputed_dates=dates,
        disputed_labels=labels,
        dates_checked=sum(outcome.date_chance is not None for outcome in outcomes),
        labels_checked=sum(outcome.label_chance is not None for outcome in outcomes),
        most_disputes=MOST_DISPUTES,
    )


def _pictures(dataset: Dataset, galleries: Iterable[Sequence[Outcome]]) -> dict[int, str]:
    """The first photo of each statue, in base 64, by its row of the dataset."""
    rows = {outcome.rows[0] for gallery in galleries for outcome in gallery}
    return {
        row: base64.b64encode(thumbnail(crops.whole, PICTURE_SIDE)).decode()
        for row, crops in dataset.crops(rows)
    }
