"""What to tell the user when a run fails."""

import errno
import traceback
from pathlib import Path

from txscore_core.errors import InputError, in_terminal, private
from txscore_flows.environment import HOME

NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


def explain(error: Exception) -> str:
    """A marked message. What the system or a library says may quote the data, so that is private."""
    if isinstance(error, InputError):
        return error.text
    if not isinstance(error, OSError):
        where = traceback.extract_tb(error.__traceback__)[-1:]
        place = "".join(f" in {Path(frame.filename).name}, line {frame.lineno}" for frame in where)
        return f"This is a fault in txscore: {type(error).__name__}{place}: {private(error)}"
    if not (error.strerror and error.filename):
        return error.strerror or private(error)
    if error.errno in NO_ROOM and Path(str(error.filename)).is_relative_to(HOME):
        remedy = in_terminal(" `txscore cache prune --older-than 0` empties the store.")
        return f"{error.strerror} in {HOME}, where txscore works. Free some room, or set TXSCORE_HOME.{remedy}"
    return f"{error.strerror}: {private(error.filename)}"
