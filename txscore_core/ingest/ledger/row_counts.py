"""Draws up the summary from what parsing found and what was decided."""

import os
from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from txscore_core.errors import private
from txscore_core.ingest import notes
from txscore_core.ingest.files import printable
from txscore_core.ingest.layout.conventions import Conventions
from txscore_core.ingest.layout.description import describe
from txscore_core.ingest.layout.layout import Layout
from txscore_core.ingest.ledger.assembly import BatchReading
from txscore_core.ingest.ledger.clients import Owner
from txscore_core.ingest.ledger.tally import Tally
from txscore_core.ingest.notes import FileNotes
from txscore_core.ingest.summary import IngestSummary, LayoutSummary


def summarise(
    paths: Sequence[str],
    owners: Sequence[Owner],
    others: Sequence[str],
    found: FileNotes,
    reading: BatchReading,
    tally: Tally,
    conventions: Conventions,
    digest: str,
) -> IngestSummary:
    """`others` are the files beside `paths` whose names showed them to be no statements."""
    reasons = found.notes.filter(topic=notes.SET_ASIDE).group_by("answer").agg(pl.col("count").sum())
    set_aside = dict(sorted(reasons.rows()))
    set_aside["repeated in an overlapping export"] = tally.copies
    read, used = int(found.pieces["rows"].cast(pl.Int64).sum()), tally.rows
    set_aside["of unreadable clients"] = reading.unreadable.rows
    tables = [paths[file] for file in found.notes.filter(topic=notes.PASSED_OVER)["file"]]
    by_layout: dict[int, list[int]] = defaultdict(list)
    for file in sorted(reading.layouts, key=paths.__getitem__):
        by_layout[id(reading.layouts[file])].append(file)
    return IngestSummary(
        layouts=[
            _describe(reading.layouts[files[0]], files, paths[files[0]], owners[files[0]], found, reading, conventions)
            for files in sorted(by_layout.values(), key=len, reverse=True)
        ],
        conventions=conventions,
        files=sum(map(bool, paths)) - len(tables),
        bad_files=len({problem.file for problem in reading.unreadable.problems}),
        passed_over=sorted(_name(path) for path in [*others, *tables]),
        clients=tally.clients,
        unreadable_clients=len(reading.corrections.unreadable_clients),
        first_date=min(tally.dates, default=None),
        last_date=max(tally.dates, default=None),
        rows_read=read,
        rows_used=used,
        set_aside={reason: count for reason, count in set_aside.items() if count},
        problems=reading.unreadable.problems,
        unreconciled_clients=sum(map(len, tally.breaks)),
        breaks=tally.first_breaks(),
        digest=digest,
    )


def _name(path: str) -> str:
    return printable(path).rpartition(os.sep)[2]


def _describe(
    layout: Layout,
    files: list[int],
    example: str,
    owner: Owner,
    found: FileNotes,
    reading: BatchReading,
    saved: Conventions,
) -> LayoutSummary:
    summary = describe(layout, files, _name(example), found.notes, reading.corrections, reading.open_topics)
    if "client_id" not in summary.columns:
        origin = f"the {'folder' if owner.by_folder else 'file'}'s name, such as {private(repr(owner.client))}"
        summary.columns = {"client_id": origin, **summary.columns}
    if not saved.balances_add_up.get(layout.columns_key, True):
        summary.conventions.append("most clients' balances do not add up, so none are checked")
    return summary
