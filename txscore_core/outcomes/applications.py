"""Reads the targets or applications file, and tables of ready-made client vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

import polars as pl

from txscore_core.errors import InputError, private
from txscore_core.ingest.layout.header import targets_finder
from txscore_core.ingest.layout.names import name_key
from txscore_core.ingest.summary import InputProblem, problems_error
from txscore_core.outcomes.columns import ROW, Column, Sheet
from txscore_core.outcomes.decision_date import (
    AS_OF_NAMES,
    check_decision_date,
    check_not_long_after_the_loan,
    is_stray,
)
from txscore_core.schema import AUDIT, BOOK, DEFINITION, INSTALMENT, LABEL, USE
from txscore_core.settings.input import InputSettings

# Columns that are read, in a labelled file, without being asked for.
BOOK_NUMBERS = {
    "exposure": "exposure",
    "lossgivendefault": "loss_given_default",
    "lgd": "loss_given_default",
    "margin": "margin",
}
INSTALMENT_NAMES = (
    "instalment, installment, monthly instalment, monthly installment, monthly payment, monthly repayment, emi"
)


def read_applications(
    path: str | Path,
    settings: InputSettings = InputSettings(),  # noqa: B008 (frozen)
    *,
    labelled: bool,
    use: Sequence[str] | Mapping[str, str] = (),
    audit: Sequence[str] = (),
    numbers: Mapping[str, str] | None = None,
) -> pl.DataFrame:
    """APPLICATIONS, with LABEL if `labelled`, and the `use` and `audit` columns under their prefixes.

    A mapping gives each `use` column's kind, "number" or "text"; otherwise its values decide.
    `numbers` names, by role, columns that are no inputs, such as the exposure. They come under BOOK.
    """
    finder = targets_finder(settings, ["client_id", LABEL] if labelled else ["client_id"])
    usual = {**finder.usual, "as_of": AS_OF_NAMES, **({} if labelled else {INSTALMENT: INSTALMENT_NAMES})}
    sheet = Sheet(Path(path), settings, replace(finder, usual=usual))
    check_decision_date(sheet, settings.targets.as_of)
    undated = pl.repeat(None, sheet.table.cells.height, dtype=pl.Date, eager=True)
    as_of = sheet.days(sheet.table.roles["as_of"]) if "as_of" in sheet.table.roles else undated
    columns: dict[str, Column] = {"client_id": sheet.ids(), "as_of": as_of}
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
    for at, name in enumerate(sheet.table.layout.names if labelled else ()):
        if name_key(name) == name_key(DEFINITION):
            columns[BOOK + "definition"] = sheet.texts(at)
        elif name_key(name) in BOOK_NUMBERS and sheet.kind(at) == "number":
            columns[BOOK + BOOK_NUMBERS[name_key(name)]] = sheet.shares(at)
    if INSTALMENT in sheet.table.roles and sheet.kind(sheet.table.roles[INSTALMENT], share=1) == "number":
        columns[BOOK + INSTALMENT] = sheet.numbers(sheet.table.roles[INSTALMENT])
    for role, name in (numbers or {}).items():
        has_usual_name = name == INSTALMENT and name in sheet.table.roles
        columns[BOOK + role] = sheet.shares(sheet.table.roles[name] if has_usual_name else sheet.position(name))
    frame = sheet.checked(columns)
    if labelled:
        if "as_of" in sheet.table.roles and settings.targets.as_of is None:
            check_not_long_after_the_loan(sheet, frame["as_of"])
        _check_outcomes_are_past(frame, path)
        _check_labels_agree(frame, path)
    return frame.drop(ROW).unique().sort(pl.all()).with_row_index("application")


def read_vectors(path: str | Path, settings: InputSettings = InputSettings()) -> pl.DataFrame:  # noqa: B008
    """LABEL, `client_id` if the file has one, and every other named column as numbers. Blank is 0.

    A row with no label is left out.
    """
    sheet = Sheet(Path(path), settings, targets_finder(settings, [LABEL]))
    columns: dict[str, Column] = {LABEL: sheet.labels()}
    columns |= {"client_id": sheet.ids()} if "client_id" in sheet.table.roles else {}
    names = {
        at: name for at, name in enumerate(sheet.table.layout.names) if name and at not in sheet.table.roles.values()
    }
    if not names or len(set(names.values())) < len(names):
        raise InputError(f"{path}: beside the label it needs columns of numbers, each with a name of its own.")
    vectors = sheet.checked(columns | {name: sheet.numbers(at) for at, name in names.items()})
    return vectors.drop_nulls(LABEL).drop(ROW).fill_null(0)


def _check_outcomes_are_past(frame: pl.DataFrame, path: str | Path) -> None:
    slips = frame.filter(is_stray(frame["as_of"]), pl.col("as_of") > date.today(), pl.col(LABEL).is_not_null())
    for row, day in slips[ROW, "as_of"].iter_rows():
        raise InputError(f"{path}, row {row}: the loan has an outcome, but its date is {private(day)}. Correct it.")


def _check_labels_agree(frame: pl.DataFrame, path: str | Path) -> None:
    conflicts = frame.filter(pl.col(LABEL).n_unique().over("client_id", "as_of") > 1)
    problems = []
    for client, day, rows in conflicts.group_by("client_id", "as_of", maintain_order=True).agg(ROW).rows():
        places = " and ".join(map(str, rows[:5]))
        ending = f" on {day}. Keep one." if day else ". Keep one, or tell the loans apart with an as_of column."
        message = f"rows {places} give client {private(repr(client))} conflicting labels{ending}"
        problems.append(InputProblem(file=str(path), message=message))
    if problems:
        raise problems_error(problems)
