"""Reads the lists in `tables/`: headings in brackets, then entries between commas."""

from collections.abc import Iterator
from importlib.resources import files

TABLES = files("txscore_core.categories") / "tables"


def sections(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each heading with its entries, in order. A heading may come more than once."""
    lines = ("," + line if line[:1] != "[" else "\n" + line for line in text.splitlines() if line[:1] != "#")
    for section in "".join(lines).split("\n[")[1:]:
        heading, _, entries = section.partition("]")
        yield heading, [entry for entry in map(str.strip, entries.split(",")) if entry]


def built_in_sections(name: str) -> Iterator[tuple[str, list[str]]]:
    return sections((TABLES / f"{name}.txt").read_text(encoding="utf-8"))
