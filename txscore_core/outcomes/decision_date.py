"""Which column holds the day of the decision. Missing it would let later transactions give the outcome away."""

import re
from datetime import date

import polars as pl

from txscore_core.errors import InputError, setting
from txscore_core.ingest.layout.names import name_key
from txscore_core.outcomes.columns import MOST, Sheet


def _spellings(*events: str) -> str:
    forms = ("{} date", "date {}", "date of {}", "{} on", "{} at", "{} dt", "{} day", "{} time", "{} timestamp")
    return ", ".join(form.format(event) for event in events for form in forms)


# Earliest first, since a decision can only have seen what came before it.
DECISION_NAMES = _spellings(
    *("application", "applied", "app", "request", "requested", "decision", "decided", "submitted", "submission")
)
LOAN_START_NAMES = "origination, " + _spellings(
    *("origination", "originated", "orig", "loan", "loan start", "approval", "approved", "contract", "agreement"),
    *("funded", "funding", "disbursement", "disbursal", "disbursed", "drawdown", "payout", "paid out"),
    *("issue", "issued"),
)
# These may as well be the day on which the file was drawn up.
VAGUE_NAMES = "score date, cutoff date, observation date, snapshot date, reference date, date"
AS_OF_NAMES = f"as of, as of date, {DECISION_NAMES}, applied, {LOAN_START_NAMES}, {VAGUE_NAMES}"
NOT_THE_DECISION = re.compile(r"birth|^dob$|default|charged?off|writ(e|ten)off|matur|expir|since|arrears|employ")
# A loan may close, settle or be paid on its first day too, so these are passed over only beside a likelier date.
UNLIKELY = re.compile(r"clos|settle|paid|payment|due|enddate")
# A decision that comes this long after the application or the payout is rather the day of the export.
LATE_DAYS = 90
STRAY_DAYS, STRAY_SHARE = 366, 0.01


def is_stray(days: pl.Series) -> pl.Series:
    """Marks the few dates that lie more than a year past all the others, as 2064 typed for 2024 does."""
    ordered = days.drop_nulls().sort()
    latest = ordered.tail(2 + int(STRAY_SHARE * len(ordered)))
    after_gap = latest.filter(latest.diff().dt.total_days() > STRAY_DAYS)
    if len(ordered) < 1 / STRAY_SHARE:  # So few loans may well lie years apart.
        after_gap = after_gap.filter(after_gap > date.today())
    return (days >= (after_gap.min() or date.max)).fill_null(False)


def check_decision_date(sheet: Sheet, chosen: object) -> None:
    """Refuse a column of dates that may be the decision's, unless a plainer name or the settings have settled it."""
    names, placed = sheet.table.layout.names, sheet.table.roles.get("as_of")
    if isinstance(chosen, str) and chosen and (placed is None or name_key(names[placed]) != name_key(chosen)):
        sheet.position(chosen)  # It names the columns that there are.
    is_vague = placed is None or name_key(names[placed]) in map(name_key, VAGUE_NAMES.split(","))
    if chosen is not None or not is_vague:
        return
    for at, name in enumerate(names):
        passed_over = NOT_THE_DECISION.search(name_key(name)) or (
            placed is not None and UNLIKELY.search(name_key(name))
        )
        if at in sheet.table.roles.values() or passed_over:
            continue
        if sheet.has_dates(at) or sheet.has_numbered_days(at):
            other = "" if placed is None else names[placed]
            otherwise = "If the file has no such date" if placed is None else f"If {other!r} is"
            raise InputError(
                f"{sheet.path}: the column {sheet.table.layout.title(at)!r} holds dates. If they are the days of the "
                f"loan decisions, rename it `as_of` or set {setting('input.targets.as_of', name or at + 1)}, so that "
                f"later transactions are left out. {otherwise}, set {setting('input.targets.as_of', other)}."
            )


def check_not_long_after_the_loan(sheet: Sheet, as_of: pl.Series) -> None:
    """A loan system's "as of" is the day of the export, and the statements up to then show the outcome."""
    names, placed = sheet.table.layout.names, sheet.table.roles["as_of"]
    starts = set(map(name_key, f"{DECISION_NAMES}, {LOAN_START_NAMES}".split(",")))
    for at, name in enumerate(names):
        if name_key(name) in starts and at != placed and sheet.has_dates(at):
            late = (as_of - sheet.rough_days(at)).dt.total_days() > LATE_DAYS
            if late.sum() > MOST * late.count():
                raise InputError(
                    f"{sheet.path}: {names[placed]!r} mostly lies more than {LATE_DAYS} days after {name!r}, so the "
                    f"transactions up to then may show how the loan went. Set {setting('input.targets.as_of', name)}. "
                    f"If {names[placed]!r} is the day of the decision, set "
                    f"{setting('input.targets.as_of', names[placed])}."
                )
