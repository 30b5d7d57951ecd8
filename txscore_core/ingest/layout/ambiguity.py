"""Settles the day order and the decimal mark of files that leave them open."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from txscore_core.errors import setting
from txscore_core.ingest import notes
from txscore_core.ingest.layout.layout import Layout
from txscore_core.ingest.values.dates import HALF_CONVERTED, YEAR_FIRST, day_order
from txscore_core.ingest.values.parsing import FIRST, OPEN, SECOND
from txscore_core.settings.input import InputSettings

QUESTIONS = {
    notes.DAY_ORDER: ("day first", "month first", setting("input.date_format"), '"%d/%m/%Y" or "%m/%d/%Y"'),
    notes.DECIMAL: ("with a decimal point", "with a decimal comma", setting("input.decimal"), '"." or ","'),
}


@dataclass(frozen=True)
class ChosenReading:
    """The answer to one two-way question: by layout, and for the files that left it open."""

    second_by_layout: dict[str, bool]
    second_files: list[int]
    doubts: pl.DataFrame


def choose_for_layouts(
    found: pl.DataFrame,
    topic: str,
    layouts: Mapping[int, Layout],
    settings: InputSettings,
    saved: Mapping[str, bool] | None,
) -> ChosenReading:
    """`choose_reading`, with each file under the settings for its layout."""
    by_entry: dict[int | None, dict[int, str]] = defaultdict(dict, {None: {}})
    for file, layout in layouts.items():
        by_entry[layout.settings][file] = layout.key
    choices = [
        choose_reading(found.filter(pl.col("file").is_in(list(keys))), topic, keys, settings.for_layout(entry), saved)
        for entry, keys in by_entry.items()
    ]
    return ChosenReading(
        {layout: is_second for choice in choices for layout, is_second in choice.second_by_layout.items()},
        sorted(file for choice in choices for file in choice.second_files),
        pl.concat(choice.doubts for choice in choices),
    )


def choose_reading(
    found: pl.DataFrame,
    topic: str,
    layout_of: Mapping[int, str],
    settings: InputSettings,
    saved: Mapping[str, bool] | None,
) -> ChosenReading:
    """By the file's own evidence, else the settings, else its layout's other files.

    With `saved` answers, the layout's files in training take the place of those in this batch.
    """
    given, found = _given(topic, settings), found.filter(topic=topic)
    files: dict[str, set[int]] = defaultdict(set)
    for file, answer in zip(found["file"].to_list(), found["answer"].to_list(), strict=True):
        files[answer].add(file)
    waiting = files[OPEN] - files[FIRST] - files[SECOND]
    is_second = _agreed(files, layout_of) if saved is None else dict(saved)
    if given:
        is_second |= {layout_of[file]: given == SECOND for file in sorted(waiting)}
    second = (files[OPEN] & files[SECOND]) | {file for file in waiting if is_second.get(layout_of[file])}
    unsettled = {file for file in waiting if layout_of[file] not in is_second}
    examples = [
        found.filter(pl.col("file").is_in(list(doubtful)), answer=answer).with_columns(answer=pl.lit(message))
        for doubtful, answer, message in _doubts(topic, files, unsettled, given)
        if doubtful
    ]
    return ChosenReading(is_second, sorted(second), pl.concat([found.clear(), *examples]))


def _given(topic: str, settings: InputSettings) -> str | None:
    if topic == notes.DAY_ORDER:
        return day_order(settings.date_format)
    return {".": FIRST, ",": SECOND, None: None}[settings.decimal]


def _agreed(files: Mapping[str, set[int]], layout_of: Mapping[int, str]) -> dict[str, bool]:
    """Whether the second reading holds, for each layout whose files show only one."""
    firsts = {layout_of[file] for file in files[FIRST] - files[SECOND]}
    seconds = {layout_of[file] for file in files[SECOND] - files[FIRST]}
    return {layout: layout in seconds for layout in sorted(firsts ^ seconds)}


def _doubts(
    topic: str, files: Mapping[str, set[int]], unsettled: set[int], given: str | None
) -> Iterator[tuple[set[int], str, str]]:
    """Files to refuse, the answer whose first row shows why, and the message."""
    first_way, second_way, name, values = QUESTIONS[topic]
    mixed = files[FIRST] & files[SECOND]
    yield unsettled, OPEN, f"can be read {first_way} or {second_way}. Set {name} to {values}."
    for answer, way in [(FIRST, first_way), (SECOND, second_way)]:
        yield mixed, answer, f"is written {way}, unlike other rows of the file. Use one form."
        if given and given != answer:
            yield (files[OPEN] & files[answer]) - mixed, answer, f"contradicts {name}."
    for message in (YEAR_FIRST, HALF_CONVERTED):
        yield files[message], message, message
