"""What a reader must know of how a table was made."""

from collections.abc import Sequence

from ray_buddha.catalogue.entry import TRAIN, VALIDATION
from ray_buddha.catalogue.text import counted
from ray_buddha.models.settings import Task
from ray_buddha.pipelines.compare.bench import Bench
from ray_buddha.pipelines.compare.rows import Row

AGREEMENT = (
    "The share of the chosen cells that the teacher marks as salient, on test photos of one split. "
    "The usual cells are those that it marks most often on the other photos."
)


def table_notes(task: Task, rows: Sequence[Row], bench: Bench, folds: int | None) -> list[str]:
    split = f"The test statues of {folds} folds, pooled" if folds else "One split"
    notes = [f"{split}. In brackets are 95% intervals over statues."]
    if task == "dating":
        notes.append("Errors are in years, from the middle of each label.")
    if any(row.by_photo for row in rows):
        notes.append(
            "Split by photo, a statue or a group may lie on both sides. That row alone has "
            "another test, and counts photos."
        )
    if papers := [row for row in rows if row.from_paper]:
        notes += _dating(papers, bench) if task == "dating" else _recognition(papers, bench)
    return notes


def _dating(rows: Sequence[Row], bench: Bench) -> list[str]:
    settings = bench.config(rows[-1]).dating
    notes, trunk = [], settings.trunk
    if not bench.setups.has_own_dating_trunk:
        notes.append(
            f"No ArcFace file was given (dating.trunk.weights), so the paper's rows run on our "
            f"default's trunk, {trunk.name}."
        )
    elif trunk.weights == "none":
        notes.append(f"The paper's trunk, {trunk.name}, starts from scratch and not from ArcFace.")
    if trunk.frozen and any("reg" in row.name for row in rows):
        notes.append(
            "That trunk is frozen, and the paper's R acts on features alone, so here it has no "
            "gradient. Rows with R differ only in that undated photos fill their batches and shape "
            "their projection. The frozen backbone and E are the same model."
        )
    if all(row.method in ("nearest", "gaussian-process", "ssdkl") for row in rows):
        return notes
    entries = [bench.dataset.entries[row] for row in bench.dataset.rows(TRAIN, VALIDATION)]
    dated = [entry for entry in entries if entry.is_dated]
    exact = sum(entry.year_from == entry.year_to for entry in dated)
    notes.append(
        f"The paper's daters train for {counted(settings.schedule.epochs, 'epoch')}. Their E "
        f"learns from exact years alone: {exact:,} of {len(dated):,} dated training photos."
    )
    return notes


def _recognition(rows: Sequence[Row], bench: Bench) -> list[str]:
    settings = bench.config(rows[0]).recognition
    start = "scratch" if settings.trunk.weights == "none" else "pretrained weights"
    return [
        f"The paper's networks train from {start} at {settings.trunk.size} px for "
        f"{counted(settings.schedule.epochs, 'epoch')} (paper.recognition.trunk.size, "
        "paper.recognition.schedule.epochs), and keep their best epoch on validation photos."
    ]
