"""The record that every interface returns for a photo."""

from pydantic import BaseModel, Field

Box = list[int]


class Distribution(BaseModel):
    first_year: float = Field(description="The middle of the first bin.")
    step: float = Field(description="Years from one bin to the next.")
    chances: list[float]


class Candidate(BaseModel):
    label: str
    probability: float


class Parallel(BaseModel):
    id: int = Field(description="Names its thumbnail.")
    object: str
    title: str | None
    date: str | None = Field(description="The catalogue's own words.")
    year_from: int | None
    year_to: int | None
    label: str | None
    similarity: float


class Evidence(BaseModel):
    """Pictures are `data:` addresses. Places are shares of the photo's width and height."""

    photo: str = Field(description="The upright photo as the model saw it.")
    head: str | None = Field(description="The aligned crop of the chosen face.")
    faces: list[str] = Field(description="Each face found, in the order of `faces`.")
    cells: list[list[float]] = Field(description="GLSA's cells: left, top, right, bottom.")
    date_map: list[list[float]] | None = Field(
        description="A grid over the photo, by rows: how many years hiding a cell moves the date."
    )


class Answer(BaseModel):
    """What a model was not trained for is null."""

    image: str | None
    year: int | None = None
    year_from: int | None = Field(None, description="The start of the 90% range.")
    year_to: int | None = Field(None, description="The end of the 90% range.")
    calibrated: bool | None = Field(None, description="False where too few statues set the range.")
    periods: list[str] = Field([], description="The periods that the range touches.")
    label: str | None = None
    probability: float | None = None
    runners_up: list[Candidate] = []
    face: Box | None = Field(description="x, y, width and height in the upright photo.")
    faces: list[Box] = Field(description="Every face found. A face's number counts from 1.")
    width: int
    height: int
    unfamiliar: bool = Field(description="Unlike the collection: neither answer should be trusted.")
    learned: bool = Field(description="The model learned this statue's date or label.")
    out_of_fold: bool = Field(description="It was learned, but a head that never saw it answered.")
    parallels: list[Parallel]
    distribution: Distribution | None = None
    evidence: Evidence | None = None
    model: str


class Failure(BaseModel):
    image: str | None
    error: str
