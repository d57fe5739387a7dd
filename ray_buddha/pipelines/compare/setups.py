"""The two configs that rows start from: ours and the papers'."""

from dataclasses import asdict, dataclass
from typing import Any

from ray_buddha.config import PRESETS, Config, Overrides, flatten, load_config
from ray_buddha.pipelines.compare.rows import Row

PAPER = "paper."
WEIGHTS = "dating.trunk.weights"
# These reach the papers' rows too, so that one setting or preset makes the whole run short.
SHARED = (
    "dating.schedule.epochs",
    "recognition.schedule.epochs",
    "recognition.trunk.size",
    "recognition.general_set",
)
# At their full size the paper's six recognisers take a CPU many hours on a few hundred photos.
WITHOUT_GPU = {"recognition.trunk.size": 96, "recognition.schedule.epochs": 20}


def share_out(preset: str, given: Overrides) -> tuple[dict[str, Any], dict[str, Any]]:
    """A user's flat settings, as those for our rows and those for the papers'."""
    ours = {key: value for key, value in given.items() if not key.startswith(PAPER)}
    paper = {k: v for k, v in [*flatten(PRESETS.get(preset, {})), *ours.items()] if k in SHARED}
    if preset == "paper":
        moved = [key for key in ours if key.startswith(("dating.", "recognition."))]
    else:
        moved = [WEIGHTS] if WEIGHTS in ours and "dating.trunk.name" not in ours else []
    paper |= {key: ours.pop(key) for key in moved}
    paper |= {k.removeprefix(PAPER): v for k, v in given.items() if k.startswith(PAPER)}
    load_config("paper", overrides=paper)  # so that a mistake shows before any work
    return ours, paper


@dataclass(frozen=True)
class Setups:
    ours: Config
    paper_overrides: Overrides

    @property
    def has_own_dating_trunk(self) -> bool:
        return WEIGHTS in self.paper_overrides or "dating.trunk.name" in self.paper_overrides

    def paper(self, *, gpus: bool) -> Config:
        """Without ArcFace's weights, our dater's trunk stands in for the paper's."""
        published = load_config("paper")
        models = {"dating": published.dating, "recognition": published.recognition}
        changes: dict[str, Any] = {} if gpus else dict(WITHOUT_GPU)
        if self.has_own_dating_trunk:
            changes["dating.trunk.mirror"] = False
        else:
            trunk = self.ours.dating.trunk
            train = "none" if trunk.train == "auto" and trunk.weights != "none" else trunk.train
            changes["dating.trunk"] = asdict(trunk) | {"train": train}
        return self.ours.model_copy(update=models).changed(changes | dict(self.paper_overrides))

    def of(self, row: Row, *, gpus: bool) -> Config:
        base = self.paper(gpus=gpus) if row.from_paper else self.ours
        return base.changed(row.overrides)
