"""One message for a failure that Ray has given up on."""

from collections.abc import Iterator
from contextlib import contextmanager

from ray.exceptions import RayActorError, RayError, WorkerCrashedError

from ray_buddha.errors import UserError, is_verbose

# The attributes in which Ray's errors hold their causes.
WRAPPED = ("cause", "controller_failure", "health_check_failure", "_base_exc")


@contextmanager
def explained(what: str, kind: type[Exception]) -> Iterator[None]:
    """`kind` is the error that one of Ray's libraries raises besides those of its core."""
    try:
        yield
    except (RayError, kind) as error:
        if is_verbose():
            raise
        raise UserError(
            f"{what} failed for good ({_describe(_causes(error))}). Checkpoints and datasets are "
            "kept for the next attempt. RAY_BUDDHA_VERBOSE=1 shows Ray's logs."
        ) from None


def _causes(error: BaseException) -> list[BaseException]:
    held = [getattr(error, name, None) for name in WRAPPED]
    held += getattr(error, "worker_failures", {}).values()
    inner = [cause for e in held if isinstance(e, BaseException) for cause in _causes(e)]
    return inner or [error]


def _describe(causes: list[BaseException]) -> str:
    # When one worker dies, the others fail for want of it.
    if any(isinstance(cause, RayActorError | WorkerCrashedError) for cause in causes):
        return "a worker or its node died, perhaps for want of memory"
    first_line = str(causes[0]).strip().partition("\n")[0]
    return f"{type(causes[0]).__name__}: {first_line}"
