"""The rows of the two tables. A row that trains a network is a set of overrides, and no more."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ray_buddha.config import Overrides
from ray_buddha.errors import UserError
from ray_buddha.models.settings import Task

Method = Literal["guess", "network", "nearest", "gaussian-process", "gcnboost", "ssdkl"]

DEFAULT = "default"
# The paper's whole dater. GCNBoost takes its pseudo-labels from it.
FULL_DATER = "mse+kl+reg"


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    task: Task
    overrides: Overrides = field(default_factory=dict)
    # Whether the overrides change the paper's settings, or ours.
    from_paper: bool = False
    method: Method = "network"
    # Split at random over photos, so that a statue or a group may lie on both sides.
    by_photo: bool = False


def _dater(name: str, title: str, overrides: Overrides, method: Method = "network") -> Row:
    return Row(name, title, "dating", {"dating": overrides}, from_paper=True, method=method)


def _recogniser(name: str, title: str, overrides: Overrides) -> Row:
    return Row(name, title, "recognition", {"recognition": overrides}, from_paper=True)


def _one_branch(name: str, title: str, network: str) -> Row:
    return _recogniser(name, title, {"local": "none", "trunk.name": network})


_FROZEN = {"trunk.train": "none"}
_E_ALONE = {"beta": 0, "gamma": 0}

ROWS = (
    Row("median", "Median guess", "dating", method="guess"),
    Row(DEFAULT, "Our default", "dating"),
    Row("no-c", "Our default without C", "dating", {"dating.beta": 0}),
    Row("no-r", "Our default without R", "dating", {"dating.gamma": 0}),
    Row("no-c-no-r", "Our default with neither", "dating", {"dating": _E_ALONE}),
    Row("by-photo", "Our default, split by photo", "dating", by_photo=True),
    _dater("nearest", "Nearest neighbour", _FROZEN, "nearest"),
    _dater("gaussian-process", "Gaussian process", _FROZEN, "gaussian-process"),
    _dater("frozen", "Frozen backbone, E", _FROZEN | _E_ALONE),
    _dater("gcnboost", "GCNBoost", _FROZEN, "gcnboost"),
    _dater("ssdkl", "SSDKL", _FROZEN, "ssdkl"),
    _dater("mse", "Paper's E", _E_ALONE),
    _dater("kl+reg", "Paper's C + R", {"alpha": 0}),
    _dater("mse+kl", "Paper's E + C", {"gamma": 0}),
    _dater("mse+reg", "Paper's E + R", {"beta": 0}),
    _dater(FULL_DATER, "Paper's E + C + R", {}),
    Row("commonest", "Commonest class", "recognition", method="guess"),
    Row(DEFAULT, "Our default", "recognition"),
    Row(
        "random-cells", "Our default, random cells", "recognition", {"recognition.choice": "random"}
    ),
    Row("no-local", "Our default, no local branch", "recognition", {"recognition.local": "none"}),
    Row("by-photo", "Our default, split by photo", "recognition", by_photo=True),
    _one_branch("resnet18", "ResNet-18", "resnet18"),
    _one_branch("resnet50", "ResNet-50", "resnet50"),
    _one_branch("resnext50", "ResNeXt-50", "resnext50_32x4d"),
    _one_branch("efficientnet-b0", "EfficientNet-B0", "efficientnet_b0"),
    _recogniser("dbn", "DBN", {"local": "whole"}),
    _recogniser("dbn-glsa", "DBN-GLSA", {}),
)


def choose_rows(names: str | Sequence[str] | None) -> list[Row]:
    """The named rows, in the tables' order. A text may hold several names, between commas."""
    typed = names if isinstance(names, str) else ",".join(names or ())
    wanted = set(typed.lower().replace(",", " ").split())
    known = dict.fromkeys(row.name for row in ROWS)
    if unknown := sorted(wanted - known.keys()):
        raise UserError(f"There is no row {unknown[0]!r}. Choose from {', '.join(known)}.")
    return [row for row in ROWS if row.name in wanted or not wanted]
