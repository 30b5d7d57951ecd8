"""Reads files straight into a frame, for use from Python."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from txscore_core.ingest.files import Paths, find_files
from txscore_core.ingest.layout.conventions import Conventions
from txscore_core.ingest.layout.transactions import parse_files
from txscore_core.ingest.ledger.assembly import settle
from txscore_core.ingest.ledger.rows import ROWS, ledger_of, readable
from txscore_core.ingest.notes import Findings
from txscore_core.ingest.summary import problems_error
from txscore_core.settings.input import InputSettings


def read_ledger(
    paths: Paths,
    settings: InputSettings = InputSettings(),  # noqa: B008 (frozen)
    conventions: Conventions | None = None,
    *,
    exclude: Sequence[str | Path] = (),
) -> pl.DataFrame:
    """The LEDGER of files and folders. Raises one InputError that lists every problem.

    For scoring, pass the `conventions` that were saved with the model.
    """
    files = find_files(paths, exclude).files
    frames, findings = zip(*parse_files(files, settings), strict=True)
    rows = pl.concat([ROWS.to_frame(), *frames], how="diagonal").lazy()
    settled = settle(files, Findings.joined(findings), rows, settings, conventions)
    if settled.damage.problems:
        raise problems_error(settled.damage.problems)
    return ledger_of(readable(rows, settled.reading), may_overlap=len(files) > 1)
