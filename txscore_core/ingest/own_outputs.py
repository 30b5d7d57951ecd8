"""Tells what txscore wrote from what users gave it. Column names survive copying, renaming and saving again."""

import json
import os
import re
from collections.abc import Collection, Sequence
from enum import StrEnum
from pathlib import Path

import polars as pl

from txscore_core.errors import InputError, private

PLAIN_COLUMNS = ("client_id", "date", "amount", "category", "mcc", "balance")
LEDGER_COLUMNS = (*PLAIN_COLUMNS, "description", "payee", "role", "spending_group")
# A folder that a command wrote holds two of these, so a model counts even if its report has been moved.
FOLDER_MARKS = ("report.html", "checksums.json", "model.json", "monitor.json", "compare.json", "results.csv")
# How one of our pages starts, or an explanation in JSON.
OWN_DOCUMENT = rb'<!doctype html>.{0,1500}? txscore</title>|\{\s*"client_id":[^{\[]*"status":[^{\[]*"pd":'


class TableKind(StrEnum):
    LEDGER = "a ledger"
    # As version 0.1 exported its ledgers, and as users may write their own statements.
    PLAIN_LEDGER = "a ledger of six columns"
    SCORES = "scores"
    FEATURES = "features"
    TARGETS = "targets"
    DOCUMENT = "a report or an explanation"
    STATEMENT = "transactions"
    APPLICATIONS = "applications"


def kind_of(names: Sequence[str]) -> TableKind | None:
    """Which of our own tables has these columns."""
    if tuple(names[: len(LEDGER_COLUMNS)]) == LEDGER_COLUMNS:
        return TableKind.LEDGER
    match names:
        case ["client_id", "as_of", "status", "pd", *_]:
            return TableKind.SCORES
        case ["client_id", "as_of", *others] if "monthly_disposable" in others:
            return TableKind.FEATURES
        case ["client_id", "as_of", "default", *_]:
            return TableKind.TARGETS
    return None


def kind_in(path: Path) -> TableKind | None:
    """What a file holds, as far as it can be told with no settings."""
    from txscore_core.ingest.formats.reader import read_tables  # A run that replaces nothing may need no reader.
    from txscore_core.ingest.formats.table import RawTable
    from txscore_core.ingest.layout.header import targets_finder, transactions_finder
    from txscore_core.settings.input import InputSettings

    with path.open("rb") as stream:
        head = stream.read(2_000)
    if re.match(OWN_DOCUMENT, head, re.DOTALL):
        return TableKind.DOCUMENT
    if kind_of(head.decode(errors="replace").split(",")) is TableKind.SCORES:  # They are large, and replaced often.
        return TableKind.SCORES
    settings = InputSettings()
    if isinstance(table := next(read_tables([str(path)], transactions_finder(settings)), None), RawTable):
        if table.layout.names == PLAIN_COLUMNS:
            return TableKind.PLAIN_LEDGER
        return TableKind.LEDGER if kind_of(table.layout.names) is TableKind.LEDGER else TableKind.STATEMENT
    if isinstance(table := next(read_tables([str(path)], targets_finder(settings, ["client_id"])), None), RawTable):
        return kind_of(table.layout.names) or TableKind.APPLICATIONS
    return None


def ledgers_among_statements(paths: Sequence[str], pieces: pl.DataFrame, named: Collection[str]) -> set[str]:
    """Our exported ledgers, unless they are all there is. `named` are the files that were given one by one."""
    layouts = pieces["layout"].unique().to_list()
    ours = [layout for layout in layouts if kind_of(json.loads(layout)["names"]) is TableKind.LEDGER]
    if len(ours) in (0, len(layouts)):
        return set()
    ledgers = {paths[file] for file in pieces.filter(pl.col("layout").is_in(ours))["file"]}
    if named and ledgers.issuperset(named):  # It was asked for, unlike one that `*.csv` took in.
        raise InputError(f"{private(min(named))}: it is an exported ledger, and may repeat other files. Give it alone.")
    return ledgers


def is_output_folder(folder: str) -> bool:
    return sum(os.path.isfile(f"{folder}/{name}") for name in FOLDER_MARKS) > 1  # noqa: PTH113 (quicker)
