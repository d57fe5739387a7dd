"""What a catalogue says about one photo."""

import posixpath
from dataclasses import dataclass, replace

from ray_buddha.catalogue.text import fold, one_line

TRAIN, VALIDATION, TEST = SPLITS = ("train", "validation", "test")
_SPLIT_NAMES = {
    **dict.fromkeys(("train", "training", "trn"), TRAIN),
    **dict.fromkeys(("validation", "validate", "valid", "val", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing", "holdout"), TEST),
}

# How the problems that are counted apart from the rest begin.
NO_PHOTO = "no photo"
BAD_DATE = "date not used"


def read_split(text: str) -> str | None:
    return _SPLIT_NAMES.get(fold(text).removesuffix(" set"))


@dataclass(frozen=True, slots=True)
class Entry:
    """One photo. The fields are flat, so that a list of entries is a table."""

    row: int  # as the spreadsheet shows it
    image: str | None  # absolute, perhaps with "#page"; None where the row has no photo
    stamp: str = ""  # changes when the file does; empty for a web address
    date: str | None = None  # the catalogue's own words
    year_from: int | None = None  # both years or neither
    year_to: int | None = None
    date_kind: str = "none"  # year, range, century, period, open or none
    culture: str | None = None
    label: str | None = None
    title: str | None = None
    object: str = ""
    group: str | None = None
    split: str | None = None
    face: str | None = None  # the cell's text
    problem: str | None = None

    @property
    def is_dated(self) -> bool:
        return self.year_from is not None

    @property
    def has_photo(self) -> bool:
        return self.image is not None and not (self.problem and self.has_problem(self._bad_photo))

    @property
    def problems(self) -> list[str]:
        return self.problem.split("\n") if self.problem else []

    def has_problem(self, kind: str) -> bool:
        return bool(self.problem) and any(line.startswith(kind) for line in self.problems)

    def with_problem(self, problem: str) -> "Entry":
        """The entry with one more problem. Each problem is a line of `problem`."""
        if problem in self.problems:
            return self
        return replace(self, problem="\n".join([*self.problems, problem]))

    def with_bad_photo(self, cause: str) -> "Entry":
        """The entry of a photo that was found but cannot be read. It takes no part in a split."""
        return self.with_problem(f"{self._bad_photo}: {one_line(cause)}")

    @property
    def _bad_photo(self) -> str:
        return f"{posixpath.basename(self.image or '')} cannot be used"

    def without_date(self) -> "Entry":
        return replace(self, year_from=None, year_to=None, date_kind="none")
