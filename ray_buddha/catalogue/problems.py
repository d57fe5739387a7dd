"""Telling the user what could not be read, before any training."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ray_buddha.catalogue.entry import BAD_DATE, NO_PHOTO, Entry
from ray_buddha.catalogue.splits import split_notes
from ray_buddha.catalogue.text import counted, named_rows
from ray_buddha.console import say, warn
from ray_buddha.errors import UserError

MOST_LINES = 20
# With fewer failures than this, the rows themselves say more than a guess at their cause.
FEWEST_FOR_ONE_CAUSE = 3


def problem_lines(entries: Sequence[Entry], most: int = MOST_LINES) -> list[str]:
    """A line for each problem, with its rows. When they are too many, every kind still shows."""
    rows: defaultdict[str, list[int]] = defaultdict(list)
    for entry in entries:
        for problem in entry.problems:
            rows[problem].append(entry.row)
    seen: defaultdict[str, int] = defaultdict(int)
    turn = {}
    for problem in rows:
        kind = re.sub(r"^.*\.\w+ (?=cannot)|'.*'|\".*\"|\(.*\)|\d+", "", problem)[:24]
        turn[problem] = seen[kind] = seen[kind] + 1
    shown = sorted(sorted(rows, key=turn.__getitem__)[:most], key=lambda problem: rows[problem][0])
    lines = [f"{named_rows(rows[problem])}: {problem}" for problem in shown]
    if len(rows) > most:
        lines.append(f"and {len(rows) - most:,} more: `ray-buddha check --json` lists them all")
    return lines


def report_problems(entries: Sequence[Entry], notes: Sequence[str]) -> None:
    for note in dict.fromkeys([*notes, *split_notes(entries)]):
        say(note)
    if rows := {entry.row for entry in entries if entry.problem}:
        warn(f"Problems in {counted(len(rows), 'row')}:")
        for line in problem_lines(entries):
            warn(f"  {line}")


def stop_if_mostly_unreadable(entries: Sequence[Entry]) -> None:
    """Stop when so much failed that one mistake is the likely cause."""
    lost = [entry for entry in entries if not entry.has_photo]
    # A museum's export lists many objects that were never photographed: that is no mistake.
    failed = [entry for entry in lost if not entry.has_problem(NO_PHOTO)]
    if len(lost) == len(entries) or _is_most(len(failed), len(entries) - len(lost)):
        raise UserError(
            f"{len(lost):,} of {counted(len(entries), 'photo')} cannot be used"
            f"{_example(failed or lost)}. {_photo_advice(failed)}"
        )
    photos = [entry for entry in entries if entry.has_photo]
    unread = [entry for entry in photos if entry.has_problem(BAD_DATE)]
    read = sum(entry.date_kind != "none" for entry in photos)
    if _is_most(len(unread), read):
        raise UserError(
            f"{len(unread):,} of {len(unread) + read:,} dates cannot be used{_example(unread)}. "
            "If another column holds them, add --column date=HEADER; if they need a country, "
            "--set catalogue.culture=NAME. To leave a role's columns out: --column date="
        )


def _is_most(failures: int, successes: int) -> bool:
    return failures > successes and failures >= FEWEST_FOR_ONE_CAUSE


def _example(entries: Sequence[Entry]) -> str:
    first = next((entry for entry in entries if entry.problem), None)
    return f" (row {first.row}: {first.problems[0].rstrip('.')})" if first else ""


def _photo_advice(failed: Sequence[Entry]) -> str:
    if 2 * sum(entry.image is not None for entry in failed) > len(failed):
        return "Check that they open in a viewer: a copy or a download may be unfinished."
    return (
        "Paths count from the spreadsheet's folder. If the photos are elsewhere, add "
        "--images DIR; if another column names them, --column image=HEADER."
    )
