"""How to read a catalogue, and how to split it."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from ray_buddha.catalogue.columns import ROLES


class CatalogueSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    columns: dict[str, str] = Field(
        default={},
        description="The header of each role that is not recognised; '' turns a role off.",
    )
    images: str | None = Field(
        default=None,
        description="The folder of photos, matched to rows by file name or accession number.",
    )
    encoding: str = Field(default="utf-8", description="The text encoding of a CSV or TSV file.")
    worksheet: str | None = Field(
        default=None,
        description="The tab of a workbook; by default, the one with the most known headers.",
    )
    culture: str | None = Field(
        default=None,
        description="The culture of rows that name none. It settles a date like 'Jin dynasty'.",
    )
    periods: str | None = Field(default=None, description="A table of your own periods and eras.")
    merge_synonyms: bool = Field(
        default=False,
        description="Make one class of the names of one deity, such as Kannon and Guanyin.",
    )
    test_share: float = Field(
        default=0.2, ge=0, lt=1, description="The share of statues held out for the test."
    )
    validation_share: float = Field(
        default=0.1, ge=0, lt=1, description="The share of statues held out for validation."
    )

    @field_validator("columns")
    @classmethod
    def _roles_exist(cls, columns: dict[str, str]) -> dict[str, str]:
        columns = {role.strip().lower(): header for role, header in columns.items()}
        for role in columns:
            if role not in ROLES:
                raise ValueError(f"{role!r} is not a role; the roles are {', '.join(ROLES)}")
        return columns

    @model_validator(mode="after")
    def _some_statues_train(self) -> Self:
        if self.test_share + self.validation_share >= 1:
            raise ValueError("test_share and validation_share leave nothing to train on")
        return self
