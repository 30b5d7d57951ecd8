"""The errors that users are meant to see: their own mistakes, and the system's."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(ValueError):
    """A mistake that the user can mend. The message names the file, the place and the remedy."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Polars gives the system's errors, such as a full disk, as text in its own. This raises them as OSError."""
    try:
        yield
    except Exception as error:
        if found := re.search(r"\(os error (\d+)\)", str(error)):
            raise OSError(int(found[1]), os.strerror(int(found[1])), str(path)) from error
        if isinstance(error, OSError) and error.errno and not error.filename:
            error.filename = str(path)
        raise
