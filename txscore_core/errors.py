"""The one error that users are meant to see."""


class InputError(ValueError):
    """A mistake that the user can mend. The message names the file, the place and the remedy."""
