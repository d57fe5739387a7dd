"""The folder that a comparison writes."""

from collections.abc import Iterable, Sequence

from ray_buddha import storage
from ray_buddha.errors import UserError
from ray_buddha.pipelines.compare.tables import Table

SAVED = "saved-rows"
MARKDOWN, PAGE = "results.md", "figures.html"
OUTPUTS = (MARKDOWN, PAGE, "dating.csv", "recognition.csv", "glsa.csv")
_MARK = storage.join(SAVED, "README.txt")


def check_destination(to: str) -> None:
    """Refuse a place where the comparison could not be saved, or would replace other files."""
    storage.check_access(to)
    if storage.stat(to):
        raise UserError(f"{to} is a file. Choose a folder.")
    taken = [name for name in OUTPUTS if storage.exists(storage.join(to, name))]
    if taken and not storage.exists(storage.join(to, _MARK)):
        raise UserError(f"{to} holds a {taken[0]} that is no comparison's. Choose another folder.")
    storage.check_writable(to)


def as_markdown(tables: Iterable[Table]) -> str:
    return "\n\n".join(table.markdown() for table in tables) + "\n"


def save(to: str, tables: Sequence[Table], page: str) -> None:
    files = {
        _MARK: b"`ray-buddha compare` keeps each finished row here, and does not run it again.\n",
        MARKDOWN: as_markdown(tables).encode(),
        PAGE: page.encode(),
    } | {f"{table.name}.csv": table.csv() for table in tables}
    for name, data in files.items():
        storage.write_bytes(storage.join(to, name), data)
    # A table from an earlier run would pass for one of this run.
    for name in set(OUTPUTS) - files.keys():
        storage.remove(storage.join(to, name))
