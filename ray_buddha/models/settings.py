"""What can be chosen about the two models.

These are plain dataclasses so that the models run without pydantic. `config.py` validates them,
and reads the limits in each field's metadata.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

View = Literal["head", "face", "whole"]
Task = Literal["dating", "recognition"]

YEAR_BINS = 96


def setting(default: Any, description: str, **limits: float) -> Any:
    return field(default=default, metadata={"description": description, **limits})


class Strict:
    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid", "allow_inf_nan": False}


@dataclass(frozen=True)
class TrunkSettings(Strict):
    name: str = setting("vit_small_patch14_dinov2.lvd142m", "A timm model, `iresnet50` or `tiny`.")
    weights: str = setting("hub", "Where the trunk starts: `hub`, `none` (scratch) or a file.")
    size: int = setting(224, "The side of each view, in pixels.", ge=32, le=1024)
    views: tuple[View, ...] = setting(
        ("head", "whole"), "The crops that it sees: `head`, `face`, `whole`.", min_length=1
    )
    train: Literal["auto", "none", "top", "all"] = setting(
        "auto", "What trains: `none`, the `top` third or `all`. `auto` picks `none` or `top`."
    )
    mirror: bool | None = setting(
        None,
        "A frozen trunk also sees the head's mirror image. By default, under 500 dated photos.",
    )
    int8: bool = setting(True, "On a CPU, a frozen ViT runs in 8 bits unless its features stray.")

    @property
    def frozen(self) -> bool:
        return self.train == "none"

    @property
    def is_transformer(self) -> bool:
        return self.name.startswith("vit_")

    @property
    def quantised(self) -> bool:
        return self.int8 and self.frozen and self.is_transformer

    @property
    def one_view(self) -> "TrunkSettings":
        """The same trunk, for any single picture."""
        return replace(self, views=("whole",))


@dataclass(frozen=True)
class Schedule(Strict):
    epochs: int = setting(12, "How often the model is scored and saved.", ge=1)
    min_steps: int = setting(
        300, "A small collection repeats until it gives this many steps.", ge=0
    )
    batch_size: int = setting(256, "Photos in a step, over all workers.", ge=2)
    learning_rate: float = setting(3e-3, "Of AdamW.", gt=0)
    trunk_rate: float = setting(0.01, "The trunk's share of the learning rate.", gt=0)
    weight_decay: float = setting(0.05, "Of AdamW.", ge=0)
    anneal: bool = setting(True, "Warm the rate up, then lower it along a cosine.")
    augment: Literal["none", "flip", "plates"] = setting(
        "plates", "For a trunk that trains. `plates` also shifts, and imitates book plates."
    )


@dataclass(frozen=True)
class DatingSettings(Strict):
    alpha: float = setting(1.0, "α, the weight of E: the error against each label.", ge=0)
    beta: float = setting(0.01, "β, the weight of C: pairs keep their distance in time.", ge=0)
    gamma: float = setting(0.03, "γ, the weight of R: undated photos smooth the answer.", ge=0)
    length_scale: float = setting(0.75, "l, how far R's kernel reaches.", gt=0)
    form: Literal["distribution", "paper"] = setting(
        "distribution", "A distribution over years, or the paper's one number and printed losses."
    )
    label_blur: float = setting(
        0.35, "Widens each of 1,000 labels by this share of the dates' spread; fewer, more.", gt=0
    )
    hidden: int = setting(64, "The width of the distribution's head.", ge=1)
    ridge: float = setting(0.7, "Noise on a pretrained trunk's features, as a ridge penalty.", ge=0)
    trunk: TrunkSettings = TrunkSettings()
    schedule: Schedule = Schedule()


@dataclass(frozen=True)
class RecognitionSettings(Strict):
    local: Literal["tokens", "crops", "whole", "none"] = setting(
        "tokens", "The local branch: pooled `tokens`, real `crops`, the `whole` view (DBN), `none`."
    )
    choice: Literal["glsa", "random"] = setting("glsa", "What chooses the local branch's cells.")
    grid: int = setting(8, "N: the whole view is cut into N×N cells.", ge=2, le=32)
    proximity: int = setting(4, "Cells in each square group that attend to one another.", ge=1)
    cells: int = setting(8, "How many cells the local branch gets.", ge=1)
    salient_share: float = setting(0.2, "The share of cells that the teacher marks.", gt=0, lt=1)
    glsa_width: int = setting(64, "GLSA's channels a cell.", ge=16, multiple_of=16)
    teacher_photos: int | None = setting(
        None, "How many photos the teacher marks for GLSA. By default an eighth: 64 to 256.", ge=2
    )
    general_set: str | None = setting(None, "Other statues for GLSA to learn from: any SOURCE.")
    balance: float = setting(0.5, "A class weighs its size to the power of minus this.", ge=0, le=1)
    ridge: float = setting(1.0, "Noise on a pretrained trunk's features, as a ridge penalty.", ge=0)
    trunk: TrunkSettings = TrunkSettings()
    schedule: Schedule = Schedule(learning_rate=2e-2, trunk_rate=0.0015)
    glsa_schedule: Schedule = Schedule(
        epochs=6, min_steps=150, batch_size=32, learning_rate=3e-3, augment="none"
    )

    def __post_init__(self) -> None:
        fitting = [side * side for side in range(1, self.grid + 1) if self.grid % side == 0]
        if self.proximity not in fitting:
            raise ValueError(
                f"proximity {self.proximity} does not fit a grid of {self.grid}×{self.grid}: "
                f"choose from {', '.join(map(str, fitting))}"
            )
        if self.cells > self.grid**2:
            raise ValueError(f"a grid of {self.grid}×{self.grid} has no {self.cells} cells")
        if self.local != "none" and "whole" not in self.trunk.views:
            raise ValueError("the local branch needs `whole` among trunk.views")
        if self.local in ("crops", "whole") and self.trunk.train != "all":
            raise ValueError(f"local={self.local} trains on pixels, so it needs trunk.train=all")
        if self.glsa_schedule.augment != "none":
            raise ValueError("GLSA learns marks at fixed places, so its `augment` must be none")
        if self.local == "crops" and self.trunk.size % self.grid:
            raise ValueError(f"a grid of {self.grid} does not divide {self.trunk.size} pixels")

    @property
    def has_cells(self) -> bool:
        return self.local in ("tokens", "crops")

    @property
    def has_glsa(self) -> bool:
        return self.has_cells and self.choice == "glsa"

    @property
    def group_side(self) -> int:
        return math.isqrt(self.proximity)


@dataclass(frozen=True)
class TrunkShape:
    """What a trunk gives for one view: an embedding of several blocks, and a token a cell."""

    blocks: int
    channels: int
    token_width: int


@dataclass(frozen=True)
class Blueprint:
    """All that it takes to build one model's network."""

    settings: DatingSettings | RecognitionSettings
    shape: TrunkShape
    grid: int
    folds: int
    classes: int = 0
