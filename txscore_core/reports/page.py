"""Fills the templates. Every value is escaped, so users' text stays text."""

import inspect

from jinja2 import Environment, PackageLoader, StrictUndefined

from txscore_core.reports import formats

_TEMPLATES = Environment(
    loader=PackageLoader("txscore_core.reports"),
    autoescape=True,
    extensions=["jinja2.ext.do"],
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(inspect.getmembers(formats, inspect.isfunction))


def render(template: str, **context: object) -> str:
    return _TEMPLATES.get_template(template).render(context)
