"""What every section of the settings has in common."""

import ast
import inspect
from itertools import pairwise
from textwrap import dedent
from typing import Any

from pydantic import BaseModel, ConfigDict


def _add_help(schema: dict[str, Any], section: type[BaseModel]) -> None:
    """Pydantic's `use_attribute_docstrings` would parse the source in every command, and not only for the form."""
    for owner in section.__mro__[: section.__mro__.index(Section)]:
        for node in ast.walk(ast.parse(dedent(inspect.getsource(owner)))):
            for pair in pairwise(node.body if isinstance(node, ast.ClassDef) else []):
                match pair:
                    case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        schema["properties"][name].setdefault("description", inspect.cleandoc(text))


class Section(BaseModel):
    """Frozen and strict about keys. A docstring under a field is its help text in the dashboard."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", json_schema_extra=_add_help, allow_inf_nan=False, defer_build=True
    )
