"""`ray-buddha check`: how every row was read. It trains nothing."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict, Unpack

from ray_buddha import storage
from ray_buddha.catalogue.entry import BAD_DATE, SPLITS
from ray_buddha.catalogue.problems import problem_lines, stop_if_mostly_unreadable
from ray_buddha.catalogue.splits import split_notes
from ray_buddha.catalogue.text import counted, listed
from ray_buddha.commands.check_page import is_check_page, render_page
from ray_buddha.commands.options import Options, configure
from ray_buddha.config import Config
from ray_buddha.dataset.dataset import Dataset
from ray_buddha.dataset.shards import digest
from ray_buddha.errors import UserError
from ray_buddha.images.duplicates import find_duplicates
from ray_buddha.pipelines.prepare import survey
from ray_buddha.pipelines.workspace import with_workspace

_DATE_KINDS = {
    "year": "to the year",
    "range": "to a range",
    "century": "to a century",
    "period": "to a period",
    "open": "open-ended",
    "none": "undated",
    "unread": "not used",
}


class CheckedRow(TypedDict):
    """A line of `check --json`. A row with several photos has a line for each."""

    row: int
    image: str | None
    date: str | None
    year_from: int | None
    year_to: int | None
    date_kind: str
    label: str | None
    object: str
    group: str | None
    split: str | None
    face: list[int] | None
    faces: list[list[int]]
    problem: str | None


@dataclass(frozen=True, slots=True)
class Checked:
    rows: list[CheckedRow]
    counts: dict[str, str]  # a line of the summary for each topic
    notes: list[str]
    problems: list[str]  # the first few; `rows` has them all
    page: str

    def __str__(self) -> str:
        page = self.page if storage.is_s3(self.page) else Path(self.page).as_uri()
        blocks = [
            [f"{topic:<12}{line}" for topic, line in self.counts.items()],
            self.notes,
            ["Problems:", *(f"  {line}" for line in self.problems)] if self.problems else [],
            [f"Rows and faces: {page}"],
        ]
        return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def check(
    source: storage.Location,
    *,
    to: storage.Location | None = None,
    fetch: bool = False,
    **options: Unpack[Options],
) -> Checked:
    """Read SOURCE as `train` would, and write a page of its rows to `to` or else to the cache.

    Photos at web addresses are fetched only with `fetch`. The crops are kept for `train`.
    """
    source = storage.absolute(source)
    page = _page_location(source, to)
    dataset, notes = _survey(source, with_workspace(configure(options), page), fetch)
    read = dataset.rows()
    if unfetched := sum(entry.has_photo for entry in dataset.entries) - len(read):
        notes.append(
            f"Not fetched: {counted(unfetched, 'web address', 'web addresses')}. Add --fetch to "
            "see their faces and duplicates; training always fetches them."
        )
    try:
        stop_if_mostly_unreadable(dataset.entries)
    except UserError as error:
        notes.append(f"Training would stop here. {error}")
    pairs = find_duplicates([dataset.photo(row).phash for row in read])
    copies = {read[index] for pair in pairs for index in pair}
    counts = _counts(dataset, copies)
    storage.write_bytes(page, render_page(source, dataset, counts, notes, copies).encode())
    return Checked(_rows(dataset), counts, notes, problem_lines(dataset.entries), page)


def _page_location(source: str, to: storage.Location | None) -> str:
    if to is None:
        return str(storage.cache_folder() / "checks" / f"{digest(source)}.html")
    page = storage.absolute(to)
    if not page.lower().endswith((".html", ".htm")):
        raise UserError(f"The page is a web page: name it with .html, not {storage.name(page)}.")
    storage.check_access(page)
    if storage.exists(page) and not is_check_page(page):
        raise UserError(f"{page} exists, and `check` did not write it. Give --to another name.")
    storage.check_writable(storage.parent(page))
    return page


def _survey(source: str, config: Config, fetch: bool) -> tuple[Dataset, list[str]]:
    """Dates and labels are worth seeing even before the face detector is in place."""
    try:
        dataset, missing = survey(source, config, fetch=fetch), []
    except UserError as error:
        if not config.faces:
            raise
        # Any other mistake is raised again here.
        dataset = survey(source, config.changed({"faces": False}), fetch=fetch)
        missing = [f"Faces were not looked for. {error}"]
    return dataset, [*dataset.notes, *split_notes(dataset.entries), *missing]


def _rows(dataset: Dataset) -> list[CheckedRow]:
    return [
        CheckedRow(
            row=entry.row,
            image=entry.image,
            date=entry.date,
            year_from=entry.year_from,
            year_to=entry.year_to,
            date_kind=entry.date_kind,
            label=entry.label,
            object=entry.object,
            group=entry.group,
            split=entry.split,
            face=photo.face if photo else None,
            faces=photo.faces if photo else [],
            problem=entry.problem,
        )
        for entry, photo in zip(dataset.entries, dataset.photos, strict=True)
    ]


def _counts(dataset: Dataset, copies: set[int]) -> dict[str, str]:
    entries, photos = dataset.entries, [photo for photo in dataset.photos if photo]
    rows = {entry.row: entry for entry in entries}.values()
    kinds = Counter("unread" if row.has_problem(BAD_DATE) else row.date_kind for row in rows)
    labels = Counter(row.label for row in rows if row.label)
    classes = [f"{label} {count:,}" for label, count in labels.most_common()]
    sides = Counter(entry.split for entry in entries if entry.has_photo)
    counts = {
        "Rows": f"{len(rows):,}, of {counted(len({row.object for row in rows}), 'statue')}",
        "Photos": _tally(
            {
                "read": len(photos),
                "not fetched": sides.total() - len(photos),
                "missing": sum(entry.image is None for entry in entries),
                "unreadable": sum(bool(entry.image and not entry.has_photo) for entry in entries),
            }
        ),
        "Dates": _tally({words: kinds[kind] for kind, words in _DATE_KINDS.items()}),
        "Classes": f"{len(labels):,}: {listed(classes, 8)}" if labels else "none",
    }
    if labels and (unlabelled := len(rows) - labels.total()):
        counts["Classes"] += f"; {counted(unlabelled, 'row')} unlabelled"
    if photos and dataset.detector:
        found = sum(photo.face is not None for photo in photos)
        several = sum(len(photo.faces) > 1 for photo in photos)
        counts["Faces"] = f"in {found:,} of {counted(len(photos), 'photo')}; several in {several:,}"
    if photos:
        counts["Duplicates"] = (
            f"{len(copies):,} photos, kept with their twins" if copies else "none"
        )
    if sides:
        counts["Split"] = _tally({side: sides[side] for side in SPLITS})
    troubled = len({entry.row for entry in entries if entry.problem})
    return counts | {"Problems": f"in {counted(troubled, 'row')}" if troubled else "none"}


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
