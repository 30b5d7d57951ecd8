"""How a run ended, in two forms: in full for its owner, and without what is private for Prefect."""

import errno
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from txscore_core.errors import InputError, Origin, in_terminal, private, worded
from txscore_flows.environment import HOME
from txscore_flows.runs import RunPage

if TYPE_CHECKING:
    from txscore_flows.flow import Outcome

NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
OFFERED = {".html", ".csv", ".xlsx"}
TRY_AGAIN = "\n\nTo change the form and try again, choose “Copy to new run” in the ⋮ menu below."


@dataclass(frozen=True)
class Ending:
    """`state` is Completed, Failed, or what needs attention."""

    page: RunPage
    state: str
    message: str
    log: str = ""

    @classmethod
    def of(cls, result: "Outcome | Exception", origin: Origin) -> Self:
        if isinstance(result, Exception):
            text = explain(result)
            more = TRY_AGAIN if origin is Origin.FORM else ""
            if not isinstance(result, InputError | OSError):
                more = "".join(["\n\n", *traceback.format_exception(result)])
            page = RunPage("Nothing was written", worded(text + more, origin))
            return cls(page, "Failed", worded(text, origin, withhold=True))
        files = [file for file in sorted(result.out.glob("*")) if file.suffix in OFFERED] or [result.out]
        heading = f"{result.attention}: look at {result.out}" if result.attention else f"Wrote {result.out}"
        page = RunPage(worded(heading), worded(str(result), origin), [*map(str, files)], done=not result.attention)
        summary = worded(str(result), origin, withhold=True)
        return cls(page, result.attention or "Completed", summary.rpartition("\n\n")[2], summary)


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
