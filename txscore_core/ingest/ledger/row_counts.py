"""Draws up the summary from what parsing found and what was reading."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import polars as pl

from txscore_core.errors import private, setting
from txscore_core.ingest import notes
from txscore_core.ingest.files import printable
from txscore_core.ingest.layout.conventions import Corrections
from txscore_core.ingest.layout.header import Layout
from txscore_core.ingest.ledger.assembly import BatchReading
from txscore_core.ingest.ledger.clients import client_in_name
from txscore_core.ingest.ledger.rows import Tally
from txscore_core.ingest.notes import FileNotes
from txscore_core.ingest.summary import IngestSummary, LayoutSummary
from txscore_core.ingest.values.parsing import FIRST, OPEN, SECOND
from txscore_core.settings.input import InputSettings

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}


def summarise(
    paths: Sequence[str],
    others: Sequence[str],
    found: FileNotes,
    reading: BatchReading,
    tallies: Sequence[Tally],
    settings: InputSettings,
    digest: str,
) -> IngestSummary:
    """`others` are the files beside `paths` whose names showed them to be no statements."""
    reasons = found.notes.filter(topic=notes.SET_ASIDE).group_by("answer").agg(pl.col("count").sum())
    set_aside = dict(sorted(reasons.rows()))
    set_aside["repeated in an overlapping export"] = sum(tally.copies for tally in tallies)
    read, used = int(found.pieces["rows"].cast(pl.Int64).sum()), sum(tally.rows for tally in tallies)
    set_aside["of unreadable clients"] = reading.unreadable.rows
    tables = [paths[file] for file in found.notes.filter(topic=notes.PASSED_OVER)["file"]]
    by_layout: dict[int, list[int]] = defaultdict(list)
    for file in sorted(reading.layouts, key=paths.__getitem__):
        by_layout[id(reading.layouts[file])].append(file)
    return IngestSummary(
        layouts=[
            _describe(reading.layouts[files[0]], files, paths[files[0]], found, reading, settings)
            for files in sorted(by_layout.values(), key=len, reverse=True)
        ],
        conventions=reading.conventions,
        files=sum(map(bool, paths)) - len(tables),
        bad_files=len({problem.file for problem in reading.unreadable.problems}),
        passed_over=sorted(_name(path) for path in [*others, *tables]),
        clients=sum(tally.clients for tally in tallies),
        unreadable_clients=len(reading.corrections.unreadable_clients),
        first_date=min((tally.first for tally in tallies if tally.first), default=None),
        last_date=max((tally.last for tally in tallies if tally.last), default=None),
        rows_read=read,
        rows_used=used,
        set_aside={reason: count for reason, count in set_aside.items() if count},
        problems=reading.unreadable.problems,
        digest=digest,
    )


def _name(path: str) -> str:
    return printable(path).rpartition(os.sep)[2]


def _describe(
    layout: Layout, files: list[int], example: str, found: FileNotes, reading: BatchReading, settings: InputSettings
) -> LayoutSummary:
    columns = {role: repr(layout.names[at]) if layout.names[at] else layout.title(at) for role, at in layout.roles}
    if "client_id" not in columns:
        client = client_in_name(example, settings.id_pattern)
        columns = {"client_id": f"the file's name, such as {private(repr(client))}", **columns}
    answers = found.notes.filter(pl.col("file").is_in(files)).select("topic", "answer").unique().rows()
    signs = found.signs.filter(pl.col("file").is_in(files))
    conventions = [f"separated by {SEPARATORS[layout.separator]}"] if layout.separator else []
    conventions += _choices(answers, set(files), reading)
    conventions += sorted(f"currency {answer}" for topic, answer in answers if topic == notes.CURRENCY)
    conventions += _signs(signs, set(files), reading.corrections, settings)
    columns.pop("description", None)
    if signs["signed"].sum():
        columns.pop("type", None)
    used = {at for role, at in layout.roles if role in columns}
    return LayoutSummary(
        files=len(files),
        example=_name(example),
        columns={"flag" if role == "type" else role: column for role, column in columns.items()},
        ignored=[name for at, name in enumerate(layout.names) if name and at not in used],
        conventions=conventions,
    )


def _choices(answers: Collection[tuple[str, ...]], files: set[int], reading: BatchReading) -> Iterator[str]:
    """The day order and the decimal mark, in words."""
    for topic, second_files, first, second in [
        (notes.DAY_ORDER, reading.corrections.month_first, "day first", "month first"),
        (notes.DECIMAL, reading.corrections.decimal_comma, "decimal point", "decimal comma"),
    ]:
        shown = [way for way, answer in [(first, FIRST), (second, SECOND)] if (topic, answer) in answers]
        if shown:
            yield shown[0] if len(shown) == 1 else f"{first} or {second}, file by file"
        elif (topic, OPEN) in answers and topic not in reading.open_topics:
            yield second if files.intersection(second_files) else first


def _signs(counts: pl.DataFrame, files: set[int], reading: Corrections, settings: InputSettings) -> Iterator[str]:
    signed, positive = counts["signed"].sum(), counts["signed_positive"].sum()
    if files.intersection(reading.money_out_positive):
        yield "purchases are positive, so signs are reversed"
    elif not signed and counts.height:
        yield "debits are money out"
    elif signed and signed == positive and settings.sign == "auto":
        yield f"every amount is money in (if not, set {setting('input.sign', 'money_out_positive')})"
    else:
        yield "positive amounts are money in"
    if files.intersection(reading.balance_is_debt):
        yield "the balance is a debt, so its sign is reversed"
