"""Decides, over all the files of a run, how their rows are to be read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

import polars as pl

from txscore_core.errors import InputError, private, setting
from txscore_core.ingest import notes
from txscore_core.ingest.layout.ambiguity import choose_for_layouts
from txscore_core.ingest.layout.conventions import Conventions, Corrections
from txscore_core.ingest.layout.corrected import second_reading
from txscore_core.ingest.layout.layout import Layout
from txscore_core.ingest.layout.names import name_key
from txscore_core.ingest.layout.signs import decide_signs
from txscore_core.ingest.ledger.clients import Owner, namesakes
from txscore_core.ingest.ledger.unreadable import Unreadable, find_unreadable
from txscore_core.ingest.notes import FileNotes
from txscore_core.ingest.values.currencies import settle_currency
from txscore_core.settings.input import InputSettings


@dataclass(frozen=True)
class BatchReading:
    conventions: Conventions
    corrections: Corrections
    layouts: dict[int, Layout]
    unreadable: Unreadable
    open_topics: set[str]


def decide_reading(
    paths: Sequence[str],
    owners: Sequence[Owner],
    found: FileNotes,
    rows: pl.LazyFrame,
    shards: Sequence[pl.LazyFrame],
    settings: InputSettings,
    saved: Conventions | None,
) -> BatchReading:
    """`shards` are the `rows` in parts that fit in memory, each with whole clients."""
    parse_layout = cache(Layout.model_validate_json)
    layouts = {file: parse_layout(layout) for file, layout, _ in found.pieces.rows()}
    if saved is None:
        _check_named_columns(set(map(parse_layout, found.pieces["layout"].unique())), settings)
    days = choose_for_layouts(found.notes, notes.DAY_ORDER, layouts, settings, saved.month_first if saved else None)
    marks = choose_for_layouts(found.notes, notes.DECIMAL, layouts, settings, saved.decimal_comma if saved else None)
    dated = [shard.with_columns(second_reading("date", days.second_files)) for shard in shards]
    signs = decide_signs(dated, layouts, settings, saved)
    currency, foreign = settle_currency(found.notes, saved)
    bad = found.notes.filter(pl.col("topic").is_in([notes.BAD_VALUE, notes.REFUSED]))
    faults = pl.concat([bad, days.doubts, marks.doubts, foreign], how="diagonal")
    by_path = [
        file for file, layout in layouts.items() if owners[file].within and "client_id" not in dict(layout.roles)
    ]
    doubts = [*signs.doubts, *namesakes({file: (paths[file], owners[file]) for file in by_path})]
    unreadable = find_unreadable(paths, owners, rows, faults, doubts)
    if not layouts and not unreadable.problems:
        raise InputError(f"{private(paths[0])}: it lists applications, and there are no transaction files.")
    conventions = saved or Conventions(
        month_first=days.second_by_layout,
        decimal_comma=marks.second_by_layout,
        money_out_positive=signs.money_out_positive,
        balance_is_debt=signs.balance_is_debt,
        currency=currency,
    )
    corrections = Corrections(
        month_first=days.second_files,
        decimal_comma=marks.second_files,
        money_out_positive=signs.amounts,
        balance_is_reversed=signs.balances,
        cards=signs.cards,
        only_money_in=signs.all_positive,
        unreadable_clients=unreadable.clients,
    )
    return BatchReading(conventions, corrections, layouts, unreadable, set(faults["topic"]))


def _check_named_columns(layouts: Collection[Layout], settings: InputSettings) -> None:
    """A misspelt name must not pass for a column that these files happen to lack."""
    found = {name_key(name) for layout in layouts for name in layout.names}
    for role, name in settings.columns:
        if isinstance(name, str) and name and layouts and name_key(name) not in found:
            raise InputError(f"no file has the column {name!r}, which is given as {setting(f'input.columns.{role}')}.")
