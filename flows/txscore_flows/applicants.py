"""What the flows that give a result for each applicant share."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from txscore_core.model.pipeline import ModelInputs, read_for_model
from txscore_core.runner import Runner
from txscore_core.settings import Settings
from txscore_flows.environment import HOME


def read_applicants(
    run: Runner, model: Path, paths: list[Path], applications: Path | None, out: Path, settings: Settings
) -> ModelInputs:
    """One stage, for a flow that decides: the model comes with the lender's wording and policy."""
    wording, policy = settings.reasons.wording, settings.policy
    return read_for_model(
        run, model, paths, applications, settings.input, exclude=[HOME, out], wording=wording, policy=policy
    )


def count_values(table: pl.LazyFrame, column: str) -> tuple[list[str], str]:
    """The column's values, and how many rows have each, in words."""
    counts = dict(table.group_by(column).len().sort(column).collect().iter_rows())
    return list(counts), ", ".join(f"{count:,} {value}" for value, count in counts.items())


def attention_for(statuses: Collection[str], *, unreadable: bool) -> str | None:
    """What someone should look at, given the applications' statuses and whether any client's files were unreadable."""
    if set(statuses) == {"no_data"}:
        return "No data"
    if unreadable:
        return "Unreadable"
    return "Unreconciled" if "unreconciled" in statuses else None
