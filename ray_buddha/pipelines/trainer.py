"""Ray Train's trainer, with Ctrl-C left to Python."""

from typing import Any

import ray
from ray.train import Result
from ray.train.torch import TorchTrainer


class InterruptibleTrainer(TorchTrainer):
    """Ray's own handler waits on Ray inside another wait, which can crash the process. Where it
    works, it exits with the status of a finished run."""

    _controller: Any = None

    def _register_sigint_handler(self, controller: Any) -> None:
        self._controller = controller

    def fit(self) -> Result:
        try:
            return super().fit()
        except KeyboardInterrupt:
            # A notebook outlives the interrupt, and its workers would train on.
            if self._controller:
                ray.kill(self._controller)
            raise
