"""The few lines that say how good a model is."""

from collections.abc import Callable, Sequence

from ray_buddha.catalogue.text import counted
from ray_buddha.evaluation.metrics import DatingMetrics, Metrics, RecognitionMetrics
from ray_buddha.evaluation.wording import share


def summarise(metrics: Metrics, cautions: Sequence[str]) -> str:
    """The cautions, then each headline figure with its interval, beside what a guess scores."""
    parts = [[f"Caution: {caution}" for caution in cautions]]
    if metrics.dating:
        parts.append(_dating(metrics.dating))
    if metrics.recognition:
        parts.append(_recognition(metrics.recognition))
    if len(parts) > 1:
        parts.append(["In brackets are 95% intervals."])
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _dating(result: DatingMetrics) -> list[str]:
    def years(name: str) -> str:
        return _figure(result, name, "{:,.0f}".format, " years")

    return _section(
        f"Dating, on {counted(result.n, 'test statue')}",
        ("mean error", years("mae")),
        ("guessing the median year", years("median_guess_mae")),
        ("dates within the 90% range", _figure(result, "coverage_90", share)),
        ("width of that range", years("width_90")),
    )


def _recognition(result: RecognitionMetrics) -> list[str]:
    return _section(
        f"Recognition, on {counted(result.n, 'test statue')}",
        ("right (top-1)", _figure(result, "top1", share)),
        ("guessing the commonest class", _figure(result, "commonest_guess_top1", share)),
        ("right, each class counting once", _figure(result, "balanced", share)),
    )


def _figure(
    result: DatingMetrics | RecognitionMetrics,
    name: str,
    write: Callable[[float], str],
    unit: str = "",
) -> str:
    ends = result.intervals.get(name)
    brackets = f" ({write(ends[0])} to {write(ends[1])})" if ends else ""
    return f"{write(getattr(result, name))}{unit}{brackets}"


def _section(title: str, *figures: tuple[str, str]) -> list[str]:
    return [title, *(f"  {name:<33}{figure}" for name, figure in figures)]
