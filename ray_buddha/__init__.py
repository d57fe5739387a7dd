"""Date Buddha statues from photos, and recognise whom they show."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ray_buddha.catalogue.dates import read_date as read_date
    from ray_buddha.commands.check import check as check
    from ray_buddha.commands.compare import compare as compare
    from ray_buddha.commands.demo import demo as demo
    from ray_buddha.commands.evaluate import evaluate as evaluate
    from ray_buddha.commands.import_cleveland import import_cleveland as import_cleveland
    from ray_buddha.commands.predict import predict as predict
    from ray_buddha.commands.prepare import prepare as prepare
    from ray_buddha.commands.serve import serve as serve
    from ray_buddha.commands.train import train as train
    from ray_buddha.commands.tune import tune as tune
    from ray_buddha.errors import UserError as UserError
    from ray_buddha.inference.answers import Answer as Answer
    from ray_buddha.inference.answers import Failure as Failure
    from ray_buddha.inference.predictor import Predictor as Predictor

__version__ = "0.1.0"

# OpenVINO and the hub's client report to their makers unless these are set before their import.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# Otherwise torch's threads spin while they wait, and two runs at once slow each other tenfold.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

# Names load on first use, so that reading a date never pays for torch or Ray.
_HOMES = {
    "Answer": "inference.answers",
    "Failure": "inference.answers",
    "Predictor": "inference.predictor",
    "UserError": "errors",
    "check": "commands.check",
    "compare": "commands.compare",
    "demo": "commands.demo",
    "evaluate": "commands.evaluate",
    "import_cleveland": "commands.import_cleveland",
    "predict": "commands.predict",
    "prepare": "commands.prepare",
    "read_date": "catalogue.dates",
    "serve": "commands.serve",
    "train": "commands.train",
    "tune": "commands.tune",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ray_buddha' has no attribute {name!r}")
    return getattr(import_module(f"ray_buddha.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
