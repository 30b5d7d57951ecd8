"""The errors that users are meant to see, and how a message is worded for its reader.

A message marks, where it is written, what is personal and what names an option or a setting:

    InputError(f"{private(path)}: {private(repr(cell))} is no date. Set {setting('input.date_format')}.")

The marks are invisible characters, so they last through f-strings, records and the store. `worded` takes them out.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from pathlib import Path

PRIVATE, CONTROL, TERMINAL, END = "\u2068", "\u2066", "\u2067", "\u2069"
MARKED = re.compile(f"([{PRIVATE}{CONTROL}{TERMINAL}])([^{PRIVATE}{CONTROL}{TERMINAL}{END}]*){END}")


class Origin(Enum):
    """Where a run began."""

    COMMAND = auto()
    FORM = auto()
    PYTHON = auto()


class InputError(ValueError):
    """A mistake that the user can mend. The message names the file, the place and the remedy."""

    @property
    def text(self) -> str:
        """The message with its marks, to store or to quote in another message."""
        return super().__str__()

    def __str__(self) -> str:
        return worded(self.text)


def private(value: object) -> str:
    """A cell, a client's id or a statement's path. The user sees it, and Prefect's database does not."""
    return PRIVATE + printable(MARKED.sub(r"\2", str(value))) + END


def option(name: str, value: object = None) -> str:
    """A flow's parameter, such as `skip_bad_files`."""
    return f"{CONTROL}{name}{'' if value is None else f'={json.dumps(value, ensure_ascii=False)}'}{END}"


def setting(name: str, value: object = None) -> str:
    """A setting, such as `input.columns.date`."""
    return option(f"settings.{name}", value)


def in_terminal(advice: str) -> str:
    """Advice that only someone who typed a command can follow."""
    return f"{TERMINAL}{advice}{END}"


def worded(text: str, origin: Origin = Origin.PYTHON, *, withhold: bool = False) -> str:
    """Marked text as plain text that is safe to print. `withhold` leaves out what is private."""

    def word(marked: re.Match[str]) -> str:
        if marked[1] == PRIVATE:
            return "[withheld]" if withhold else marked[2]
        if marked[1] == TERMINAL:
            return marked[2] if origin is Origin.COMMAND else ""
        name, _, value = marked[2].partition("=")
        return _control(name.split("."), value, origin)

    return "\n".join(map(printable, MARKED.sub(word, text).split("\n")))


def printable(text: str) -> str:
    """Control characters, which a terminal would obey, and bytes that are not text, as escapes."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _control(names: list[str], value: str, origin: Origin) -> str:
    first, *inner = names
    if origin is Origin.FORM:
        return f"“{' > '.join(names).replace('_', ' ').title()}”" + ("" if value in ("", "true") else f" = {value}")
    if origin is Origin.COMMAND and inner:
        section = f"under [{'.'.join(inner[:-1])}]" if inner[:-1] else "at the top"
        return f"{inner[-1]}{f' = {value}' if value else ''} {section} in the settings"
    if origin is Origin.COMMAND:
        return f"--{first.replace('_', '-')}" + ("" if value in ("", "true") else f" {value.strip(chr(34))}")
    value = {"true": "True", "false": "False"}.get(value, value)
    if not inner:
        return f"`{first}={value}`" if value else f"`{first}`"
    for name in reversed(inner[1:]):
        value = f'{{"{name}": {value or "..."}}}'
    return f"Settings({inner[0]}={value or '...'})"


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


@contextmanager
def needing_openmp() -> Iterator[None]:
    """Around the import of LightGBM, whose wheels leave the OpenMP library to the system."""
    try:
        yield
    except OSError as error:
        if found := re.search(r"libg?omp", str(error)):
            remedy = "brew install libomp" if found[0] == "libomp" else "apt-get install libgomp1"
            raise OSError(f"Training needs the OpenMP library, which is missing. Install it: {remedy}") from error
        raise
