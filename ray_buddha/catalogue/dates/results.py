"""What reading a date gives: a range of years, or the reason why there is none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ray_buddha.errors import UserError

Kind = Literal["year", "range", "century", "period", "open"]


@dataclass(frozen=True, slots=True)
class DateRange:
    """Years, both included, negative before the common era. An open end is None."""

    year_from: int | None
    year_to: int | None
    kind: Kind

    def __str__(self) -> str:
        first, last = _written(self.year_from), _written(self.year_to)
        if not first:
            return f"{last} or earlier"
        if not last:
            return f"{first} or later"
        return first if first == last else f"{first}–{last}"


def _written(year: int | None) -> str:
    if year is None:
        return ""
    return f"{-year} BCE" if year < 0 else f"{year} CE" if year < 100 else str(year)


class DateError(UserError):
    """A text that gives no date, or texts that contradict each other."""


class AmbiguousDate(DateError):
    """A text with several readings, which `candidates` lists in order of time."""

    def __init__(self, message: str, candidates: Sequence[DateRange] = ()) -> None:
        super().__init__(message)
        self.candidates = tuple(candidates)


class Unreadable(Exception):
    """The cause alone. The reader adds the text that it is about."""
