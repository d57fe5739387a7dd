"""The tables and the figures on one page, which needs no other file."""

from collections.abc import Iterator, Sequence

from matplotlib.figure import Figure

from ray_buddha.dataset.dataset import Dataset
from ray_buddha.pipelines.compare import figures
from ray_buddha.pipelines.compare.results import Results, tested
from ray_buddha.pipelines.compare.rows import DEFAULT, FULL_DATER
from ray_buddha.pipelines.compare.tables import Table
from ray_buddha.pipelines.pages import data_uri, page

QUALITY = "Each point is a fifth of the test statues, with its 95% interval. Higher is sharper."
HEAT_MAPS = (
    "Test statues in the order of their labels. Each row shows how near the other statues lie to "
    "one: by their labels (p), and by a model's answers (q). A good model's q looks like p."
)
MAPS = (
    "Dated photos of one split, with the test's ringed. Before: the trunk's features at the start. "
    "After: what the head's last layer reads."
)
SALIENCY = "Test photos. Brighter cells are more salient. The local branch gets the chosen cells."


def render_page(dataset: Dataset, results: Results, tables: Sequence[Table]) -> str:
    shown = [
        {"title": title, "caption": caption, "picture": data_uri(figure, "png")}
        for title, caption, figure in _figures(dataset, results)
    ]
    return page("figures.html").render(tables=tables, figures=shown, default=DEFAULT)


def _figures(dataset: Dataset, results: Results) -> Iterator[tuple[str, str, Figure]]:
    def answers(*names: str) -> figures.Answers:
        return {
            row.title: tested(row, found)
            for row, found in results
            if row.task == "dating" and row.name in names
        }

    if whole := answers(DEFAULT, FULL_DATER):
        yield "Error against image quality", QUALITY, figures.error_by_quality(dataset, whole)
    if ablated := answers(DEFAULT, "mse+kl", "mse+reg", FULL_DATER):
        yield "p and q", HEAT_MAPS, figures.heat_maps(ablated)
    for row, (first, *_) in results:
        if first.maps:
            yield f"t-SNE: {row.title}", MAPS, figures.feature_maps(first.maps)
        if first.cells:
            yield f"Saliency: {row.title}", SALIENCY, figures.saliency(dataset, first.cells)
