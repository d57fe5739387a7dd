"""The papers' figures."""

from collections.abc import Mapping, Sequence
from math import isqrt

import numpy as np
import torch
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from ray_buddha.dataset.dataset import Dataset
from ray_buddha.evaluation.metrics import interval
from ray_buddha.evaluation.outcomes import Outcome, middle, years_spanned
from ray_buddha.images.quality import QUALITY_NAME, quality
from ray_buddha.images.views import make_view
from ray_buddha.models.losses.closeness import log_neighbours
from ray_buddha.pipelines.compare.results import Cells, FeatureMaps
from ray_buddha.pipelines.pages import BLUE, GOLD, GREY
from ray_buddha.training.targets import EXACT_SIGMA, sample

# Each row's outcomes for the same statues, in the same order.
Answers = Mapping[str, Sequence[Outcome]]

QUALITY_BINS = 5
QUALITY_STATUES, HEAT_MAP_STATUES, SHOWN_PHOTOS = 2000, 300, 8
PHOTO_SIDE = 224


def error_by_quality(dataset: Dataset, answers: Answers) -> Figure:
    statues = next(iter(answers.values()))
    kept = sample(list(range(len(statues))), QUALITY_STATUES)
    rows = [statues[place].rows[0] for place in kept]
    measured = {row: quality(crops.head or crops.whole) for row, crops in dataset.crops(rows)}
    sharpness = np.array([measured[row] for row in rows])
    bins = np.array_split(sharpness.argsort(), min(QUALITY_BINS, len(rows)))

    figure = Figure((10, 3.4), layout="constrained")
    counts, errors = figure.subplots(1, 2, sharex=True)
    for axes in (counts, errors):
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_prop_cycle(color=[GOLD, BLUE])
    counts.hist(sharpness, bins=20, color=GREY, edgecolor="white")
    counts.yaxis.set_major_locator(MaxNLocator(integer=True))
    counts.set(xlabel=QUALITY_NAME, ylabel="test statues")
    places = [sharpness[part].mean() for part in bins]
    for title, outcomes in answers.items():
        error = np.array([abs((o.year or 0) - middle(o.entry)) for o in outcomes])[kept]
        errors.plot(places, [error[part].mean() for part in bins], "o-", label=title)
        low, high = np.array([interval(error[part]) for part in bins]).T
        errors.fill_between(places, low, high, alpha=0.15)
    errors.set(xlabel=QUALITY_NAME, ylabel="mean error, years", ylim=(0, None))
    errors.legend(frameon=False)
    return figure


def heat_maps(answers: Answers) -> Figure:
    statues = next(iter(answers.values()))
    kept = sample(list(range(len(statues))), HEAT_MAP_STATUES)
    kept.sort(key=lambda place: middle(statues[place].entry))
    entries = [statues[place].entry for place in kept]
    spans = torch.tensor([years_spanned(entry) for entry in entries])
    sigma, pairs = (spans / 4).clamp_min(EXACT_SIGMA), torch.tensor(True)
    labels = [middle(entry) for entry in entries]
    panels = {"p: the labels": labels} | {
        f"q: {title}": [float(outcomes[place].year or 0) for place in kept]
        for title, outcomes in answers.items()
    }
    ticks = np.linspace(0, len(kept) - 1, 4).round().astype(int)

    figure = Figure((2.9 * len(panels) + 1, 3.2), layout="constrained")
    grid = figure.subplots(1, len(panels), sharey=True)
    for axes, (title, years) in zip(grid, panels.items(), strict=True):
        chances = log_neighbours(torch.tensor(years), sigma, pairs).exp().numpy()
        image = axes.imshow(chances, norm=PowerNorm(0.3, 0, 1), interpolation="nearest")
        axes.set_title(title, fontsize=10)
        axes.set_xticks(ticks, [f"{labels[tick]:.0f}" for tick in ticks])
        axes.set_yticks(ticks, [f"{labels[tick]:.0f}" for tick in ticks])
    figure.colorbar(image, ax=grid, shrink=0.8, ticks=[0, 0.01, 0.1, 0.5, 1])
    return figure


def feature_maps(maps: FeatureMaps) -> Figure:
    figure = Figure((10, 4.2), layout="constrained")
    grid = figure.subplots(1, 2)
    edges = ["black" if tested else "none" for tested in maps.tested]
    panels = {"before training": maps.before, "after training": maps.after}
    for axes, (title, points) in zip(grid, panels.items(), strict=True):
        dots = axes.scatter(*np.array(points).T, c=maps.years, s=24, edgecolors=edges, lw=0.7)
        axes.set(title=title, xticks=[], yticks=[])
        axes.spines[:].set_color(GREY)
    figure.colorbar(dots, ax=grid, label="year")
    return figure


def saliency(dataset: Dataset, photos: Sequence[Cells]) -> Figure:
    shown = photos[:: max(1, len(photos) // SHOWN_PHOTOS)][:SHOWN_PHOTOS]
    crops = dict(dataset.crops(photo.row for photo in shown))
    figure = Figure((1.6 * len(shown) + 0.3, 4.9), layout="constrained")
    grid = figure.subplots(3, len(shown), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    for photo, (teacher, glsa, chosen) in zip(shown, grid.T, strict=True):
        side = isqrt(len(photo.teacher))
        extent = (0, side, side, 0)
        pixels = make_view("whole", None, crops[photo.row].whole, PHOTO_SIDE)
        for axes, scores in ((teacher, photo.teacher), (glsa, photo.glsa)):
            heat = np.where(photo.on_photo, scores, np.nan).reshape(side, side)
            axes.imshow(pixels.mean(-1), cmap="gray", extent=extent)
            axes.imshow(heat, cmap="inferno", alpha=0.55, extent=extent)
        chosen.imshow(pixels, extent=extent)
        for down, across in (divmod(cell, side) for cell in photo.chosen):
            chosen.add_patch(Rectangle((across, down), 1, 1, fill=False, edgecolor="cyan"))
    for axes, title in zip(grid[:, 0], ("teacher", "GLSA", "chosen cells"), strict=True):
        axes.set_ylabel(title)
    return figure
