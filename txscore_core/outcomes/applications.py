"""Reads the targets or applications file, and tables of ready-made client vectors."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from txscore_core.errors import InputError
from txscore_core.ingest.summary import Problem, problems_error
from txscore_core.outcomes.columns import ROW, Column, Sheet
from txscore_core.schema import AUDIT, LABEL, USE
from txscore_core.settings.input import InputSettings


def read_applications(
    path: str | Path,
    settings: InputSettings = InputSettings(),  # noqa: B008 (frozen)
    *,
    labelled: bool,
    use: Sequence[str] | Mapping[str, str] = (),
    audit: Sequence[str] = (),
) -> pl.DataFrame:
    """APPLICATIONS, with LABEL if `labelled`, and the `use` and `audit` columns under their prefixes.

    A mapping gives each `use` column's kind, "number" or "text"; otherwise its values decide.
    """
    sheet = Sheet(Path(path), settings, ["client_id", LABEL] if labelled else ["client_id"])
    columns: dict[str, Column] = {"client_id": sheet.ids(), "as_of": sheet.days()}
    columns |= {LABEL: sheet.labels()} if labelled else {}
    for name in use:
        at = sheet.position(name)
        if at in (sheet.table.roles.get(LABEL), sheet.table.roles["client_id"]):
            raise InputError(f"{path}: {name!r} is the label or the client's id, and cannot be an input.")
        if at in map(sheet.position, audit):
            raise InputError(f"{path}: {name!r} is audited, so it must not be an input too. Name it once.")
        kind = use[name] if isinstance(use, Mapping) else sheet.kind(at)
        columns[USE + name] = sheet.numbers(at) if kind == "number" else sheet.texts(at)
    columns |= {AUDIT + name: sheet.texts(sheet.position(name)) for name in audit}
    frame = sheet.checked(columns)
    if labelled:
        _check_labels_agree(frame, path)
    return frame.drop(ROW).unique().sort(pl.all()).with_row_index("application")


def read_vectors(path: str | Path, settings: InputSettings = InputSettings()) -> pl.DataFrame:  # noqa: B008
    """LABEL, `client_id` if the file has one, and every other named column as numbers. Blank is 0."""
    sheet = Sheet(Path(path), settings, [LABEL])
    columns: dict[str, Column] = {LABEL: sheet.labels()}
    columns |= {"client_id": sheet.ids()} if "client_id" in sheet.table.roles else {}
    names = {
        at: name for at, name in enumerate(sheet.table.layout.names) if name and at not in sheet.table.roles.values()
    }
    if not names or len(set(names.values())) < len(names):
        raise InputError(f"{path}: beside the label it needs columns of numbers, each with a name of its own.")
    return sheet.checked(columns | {name: sheet.numbers(at) for at, name in names.items()}).drop(ROW).fill_null(0)


def _check_labels_agree(frame: pl.DataFrame, path: str | Path) -> None:
    conflicts = frame.filter(pl.col(LABEL).n_unique().over("client_id", "as_of") > 1)
    problems = []
    for client, day, rows in conflicts.group_by("client_id", "as_of", maintain_order=True).agg(ROW).rows():
        places = " and ".join(map(str, rows[:5]))
        ending = f" on {day}. Keep one." if day else ". Keep one, or tell the loans apart with an as_of column."
        message = f"rows {places} give client {client!r} conflicting labels{ending}"
        problems.append(Problem(file=str(path), message=message))
    if problems:
        raise problems_error(problems)
