"""Settles the day order and the decimal mark of files that leave them open."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from txscore_core.ingest import notes
from txscore_core.ingest.cells import FIRST, OPEN, SECOND
from txscore_core.ingest.dates import YEAR_FIRST, day_order
from txscore_core.settings.input import InputSettings

QUESTIONS = {
    notes.DAY_ORDER: ("day first", "month first", 'date_format = "%d/%m/%Y" or "%m/%d/%Y"'),
    notes.DECIMAL: ("with a decimal point", "with a decimal comma", 'decimal = "." or ","'),
}
YEAR_FIRST_DOUBT = 'may start with its year. Set date_format, such as "%y-%m-%d", under [input].'


@dataclass(frozen=True)
class Choice:
    """The answer to one two-way question: by layout, and for the files that left it open."""

    second_by_layout: dict[str, bool]
    second_files: list[int]
    doubts: pl.DataFrame


def choose(
    found: pl.DataFrame,
    topic: str,
    layout_of: Mapping[int, str],
    settings: InputSettings,
    saved: Mapping[str, bool] | None,
) -> Choice:
    """By the file's own evidence, else the settings, else its layout's other files.

    With `saved` answers, the layout's files in training take the place of those in this batch.
    """
    given = day_order(settings.date_format) if topic == notes.DAY_ORDER else None
    if topic == notes.DECIMAL and settings.decimal:
        given = FIRST if settings.decimal == "." else SECOND
    found = found.filter(topic=topic)
    files: dict[str, set[int]] = defaultdict(set)
    for file, answer in zip(found["file"].to_list(), found["answer"].to_list(), strict=True):
        files[answer].add(file)
    mixed = files[FIRST] & files[SECOND]
    firsts, seconds = ({layout_of[file] for file in files[answer] - mixed} for answer in (FIRST, SECOND))
    in_batch = {layout: layout in seconds for layout in sorted(firsts ^ seconds)}
    agreed = in_batch if saved is None else dict(saved)
    waiting = files[OPEN] - files[FIRST] - files[SECOND]
    if given:
        agreed |= {layout_of[file]: given == SECOND for file in sorted(waiting)}
    unsettled = {file for file in waiting if layout_of[file] not in agreed}
    contrary = SECOND if given == FIRST else FIRST
    against = (files[OPEN] & files[contrary]) - mixed if given else set()
    second = (files[SECOND] & files[OPEN]) | {file for file in waiting if agreed.get(layout_of[file])}

    first_way, second_way, setting = QUESTIONS[topic]
    doubts = [
        (files[YEAR_FIRST], YEAR_FIRST, YEAR_FIRST_DOUBT),
        (unsettled, OPEN, f"can be read {first_way} or {second_way}. Set {setting} under [input]."),
        (mixed, FIRST, f"is written {first_way}, unlike other rows of the file. Use one form."),
        (mixed, SECOND, f"is written {second_way}, unlike other rows of the file. Use one form."),
        (against, contrary, f"contradicts {setting.split()[0]} under [input]."),
    ]
    examples = [
        found.filter(pl.col("file").is_in(list(files)), answer=answer).with_columns(answer=pl.lit(message))
        for files, answer, message in doubts
        if files
    ]
    return Choice(agreed, sorted(second), pl.concat([found.clear(), *examples]))
