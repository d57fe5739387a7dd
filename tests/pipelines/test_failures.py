"""These use Ray's own errors, so that they fail when Ray moves a cause to another attribute."""

import pytest
from ray.exceptions import ActorDiedError, RayTaskError
from ray.train import ControllerError, TrainingFailedError, WorkerGroupError
from ray.train.v2._internal.exceptions import (
    UserExceptionWithTraceback,
    WorkerHealthCheckFailedError,
)

from ray_buddha import UserError
from ray_buddha.pipelines.failures import explained

CAUSE = MemoryError("no room\nin many more words")
NAMED = "(MemoryError: no room)"
DEATH = WorkerHealthCheckFailedError("no answer", ActorDiedError())


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (RayTaskError("map", "a traceback", CAUSE), NAMED),
        (ControllerError(CAUSE), NAMED),
        (WorkerGroupError("", {0: UserExceptionWithTraceback(CAUSE, "a traceback")}), NAMED),
        (WorkerGroupError("", {0: CAUSE, 1: DEATH}), "a worker or its node died"),
    ],
)
def test_a_failure_is_one_line_that_names_its_first_cause(monkeypatch, error, reason):
    monkeypatch.delenv("RAY_BUDDHA_VERBOSE", raising=False)
    with pytest.raises(UserError) as raised, explained("Training", TrainingFailedError):
        raise error
    assert reason in str(raised.value) and "\n" not in str(raised.value)
