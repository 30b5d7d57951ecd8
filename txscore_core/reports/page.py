"""Fills the templates. Every value is escaped, so users' text stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from txscore_core.reports import formats

_TEMPLATES = Environment(
    loader=PackageLoader("txscore_core.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    count=formats.count,
    difference=formats.difference,
    interval=formats.interval,
    number=formats.number,
    percent=formats.percent,
)


def render(template: str, **context: object) -> str:
    return _TEMPLATES.get_template(template).render(context)
