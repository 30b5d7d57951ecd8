"""The dashboard's run form: the fields that a flow shows, and how what is typed there is taken."""

import inspect
import re
from functools import cache
from typing import Annotated, Any

from pydantic import Field

from txscore_core.errors import InputError, option
from txscore_flows.flow import Flow

Schema = dict[str, Any]
TABS = {"string": "Text", "integer": "Number", "number": "Number", "array": "List"}


def signature(flow: Flow[...]) -> inspect.Signature:
    """Prefect draws the form from this. It accepts any value, because the flow checks them in better words."""
    return inspect.Signature(
        [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                annotation=Annotated[Any, Field(description=field.get("description"), json_schema_extra=field)],
                default=field.get("default", inspect.Parameter.empty),
            )
            for name, field in _fields(flow).items()
        ]
    )


def as_meant(flow: Flow[...], typed: dict[str, Any]) -> dict[str, Any]:
    """A pasted path comes with spaces, quotes and line breaks. In a list, each line is an entry."""
    meant = typed | {"settings": _unquoted(typed.get("settings"))}
    for name, field in _fields(flow).items():
        value = meant.get(name)
        if field.get("type") == "array" and isinstance(value, list) and all(isinstance(one, str) for one in value):
            meant[name] = _lines("\n".join(value))
        elif field.get("format") == "path" and isinstance(value, str):
            meant[name], *more = _lines(value) or [""]
            if more:
                raise InputError(f"{option(name)} holds several lines. Give one path, on one line.")
    return {name: value for name, value in meant.items() if value not in ("", None)}


def _unquoted(value: Any) -> Any:
    """Messages show a setting's text in quotes, and `""` is the only way to type an empty one."""
    if isinstance(value, dict):
        return {key: _unquoted(inner) for key, inner in value.items()}
    return re.sub(r'^"(.*)"$', r"\1", value.strip()) if isinstance(value, str) else value


def _lines(text: str) -> list[str]:
    return [entry for line in text.splitlines() if (entry := line.strip().strip('"'))]


@cache
def _fields(flow: Flow[...]) -> dict[str, Schema]:
    schema = flow.parameter_model.model_json_schema()
    fields: dict[str, Schema] = _plain(schema, schema["$defs"])["properties"]
    for name, field in fields.items():
        if name not in schema.get("required", ()) and "default" not in field:
            # Prefect shows every default, so an unset parameter needs one that its field accepts.
            field["default"] = {"array": [], "object": {}}.get(field.get("type", ""), "")
            field |= {"enum": ["", *field["enum"]]} if "enum" in field else {}
    sections = fields["settings"]["properties"]
    fields["settings"] = fields.pop("settings") | {
        "description": "The defaults suit most portfolios.",
        "properties": {name: sections[name] for name in flow.sections},
    }
    return fields


def _plain(schema: Schema, definitions: dict[str, Schema]) -> Schema:
    """With references written out, and with no choice of "None": a field that is left empty is unset."""
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]] | schema
    plain = {key: value for key, value in schema.items() if key != "$ref" and value is not None}
    choices = [_plain(choice, definitions) for choice in plain.pop("anyOf", []) if choice.get("type") != "null"]
    if choices:
        tabs = [choice | {"title": TABS.get(choice.get("type", ""), "Other")} for choice in choices]
        plain = (choices[0] if len(choices) == 1 else {"anyOf": tabs}) | plain
    for key in {"items", "additionalProperties", "propertyNames"} & plain.keys():
        plain[key] = _plain(plain[key], definitions) if isinstance(plain[key], dict) else plain[key]
    if "properties" in plain:
        # Each field has its own default, and the settings file may set those that the form leaves out.
        plain = {key: value for key, value in plain.items() if key not in ("default", "additionalProperties")}
        plain["properties"] = {
            name: _plain(field, definitions) | {"title": name.replace("_", " ").title(), "position": position}
            for position, (name, field) in enumerate(plain["properties"].items())
        }
    return plain
