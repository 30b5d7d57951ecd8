"""Messages about bad files quote their cells. Prefect records messages, so it gets them without."""

import re

from txscore_core.errors import InputError

# Text as `repr` quotes it. That takes double quotes only around an apostrophe, so `sign = "auto"` is none.
SINGLE_QUOTED = r"'(?:[^'\\\n]|\\.)*'"
DOUBLE_QUOTED = r'"[^"\'\n]*\'[^"\n]*"'
QUOTED = re.compile(rf"(?P<column>column )?(?<!\w)(?:{SINGLE_QUOTED}|{DOUBLE_QUOTED})")


def without_values(message: str) -> str:
    return QUOTED.sub(lambda quoted: quoted[0] if quoted["column"] else "[withheld]", message)


class WithheldError(InputError):
    """What a task raises for an InputError. The caller of the flow gets the `original`."""

    original: InputError

    @classmethod
    def of(cls, original: InputError) -> "WithheldError":
        error = cls(without_values(str(original)))
        error.original = original
        return error
