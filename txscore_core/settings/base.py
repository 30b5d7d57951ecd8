"""What every section of the settings has in common."""

import inspect
import re
import sys
from typing import Any

from pydantic import BaseModel, ConfigDict

# A field, the further lines of its declaration, and its docstring.
HELP = re.compile(r'^    (\w+): .*\n(?:    [ )\]].*\n)*    """([\s\S]*?)"""', re.MULTILINE)


def _add_help(schema: dict[str, Any], section: type[BaseModel]) -> None:
    """Pydantic's `use_attribute_docstrings` slows every command, and Python 3.11's `ast` is unsafe among threads."""
    for owner in section.__mro__[: section.__mro__.index(Section)]:
        source = inspect.getsource(sys.modules[owner.__module__]).partition(f"\nclass {owner.__name__}(")[2]
        for name, text in HELP.findall(source.partition("\nclass ")[0]):
            schema["properties"][name].setdefault("description", inspect.cleandoc(text))


class Section(BaseModel):
    """Frozen and strict about keys. A docstring under a field is its help text in the dashboard."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", json_schema_extra=_add_help, allow_inf_nan=False, defer_build=True
    )
