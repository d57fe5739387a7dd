"""The one kind of error that users are meant to see."""


class UserError(ValueError):
    """A mistake that the user can mend. The message names the cause and the way on."""
