"""What is kept of one row on one split. All tables and figures are made from these."""

from pydantic import BaseModel

from ray_buddha.catalogue.entry import TEST
from ray_buddha.evaluation.outcomes import Outcome
from ray_buddha.pipelines.compare.rows import Row
from ray_buddha.pipelines.planning import has_label


class Cost(BaseModel):
    multiply_adds: int
    trainable: int
    frozen: int


class FeatureMaps(BaseModel):
    """t-SNE of the same dated photos, before and after training."""

    years: list[float]
    tested: list[bool]
    before: list[tuple[float, float]]
    after: list[tuple[float, float]]


class Cells(BaseModel):
    """A test photo's grid, row by row."""

    row: int
    on_photo: list[bool]
    teacher: list[float]
    marked: list[bool]
    glsa: list[float]
    chosen: list[int]


class Result(BaseModel):
    # Of each statue whose label the row did not learn: the test's, and the unlabelled.
    outcomes: list[Outcome]
    cost: Cost | None = None
    maps: FeatureMaps | None = None
    cells: list[Cells] = []


Results = list[tuple[Row, list[Result]]]


def tested(row: Row, results: list[Result]) -> list[Outcome]:
    """The labelled test statues of all splits."""
    return [
        outcome
        for result in results
        for outcome in result.outcomes
        if outcome.entry.split == TEST and has_label(outcome.entry, row.task)
    ]
