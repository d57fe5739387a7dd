"""The one kind of error that users are meant to see."""

import os


class UserError(ValueError):
    """A mistake that the user can mend. The message names the cause and the way on."""


def is_verbose() -> bool:
    """Whether the user asked to see tracebacks and Ray's logs."""
    return bool(os.environ.get("RAY_BUDDHA_VERBOSE"))
