"""What an underwriter needs to know of one applicant, beside the score."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
import polars as pl
from pydantic_core import to_jsonable_python

from txscore_core.arrays import opens_run
from txscore_core.errors import InputError, private
from txscore_core.features.build import build_features
from txscore_core.features.definitions import FeatureDefinitions
from txscore_core.features.described import applicant_transactions
from txscore_core.features.export import BUDGET
from txscore_core.features.facts import SHORT_TERM_CREDIT
from txscore_core.features.table import FeatureTable
from txscore_core.ingest.ledger.closing_balance import closing_balances
from txscore_core.schema import BOOK, INSTALMENT, LEDGER, MONEY_UNIT, USE
from txscore_core.settings.features import FeatureSettings

Figures = dict[str, Any]  # As JSON has them.

AMOUNT, ROLE, KIND = pl.col("amount"), pl.col("role").cast(pl.String), pl.col("kind").cast(pl.String)
# The first that fits names the event.
RISK_EVENTS = {
    "Failed payment": pl.col("failed"),
    "Returned item": KIND == "returned item",
    "Payment to a debt collector": (ROLE == "collections") & (AMOUNT < 0),
    "Short-term loan received": KIND.is_in(SHORT_TERM_CREDIT) & (AMOUNT > 0),
    "Short-term loan repaid": KIND.is_in(SHORT_TERM_CREDIT),
    "Loan received": (ROLE == "loan") & (AMOUNT > 0) & (KIND != "buy now pay later"),
    "Gambling": (ROLE == "gambling") & (AMOUNT < 0),
    "Penalty fee": (ROLE == "penalty") & (AMOUNT < 0),
}
# The words of these say what befell a payment, which hides what it was for.
OF_ANY_PAYEE = ("Failed payment", "Returned item", "Penalty fee")
# Smaller sources join the unnamed ones, among which sensitive spending then does not stand out.
NAMED_SOURCES, LEAST_NAMED_SHARE = 8, 0.02
MONTHS_SHOWN = 12


def own_rows(
    ledger: pl.DataFrame, applications: pl.DataFrame | None, client_id: str, *, is_known: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The client's part of the LEDGER, and their latest application."""
    is_own = pl.col("client_id").cast(pl.String) == client_id
    rows = pl.concat([LEDGER.to_frame(), ledger.filter(is_own)], how="diagonal_relaxed").select(*LEDGER).cast(LEDGER)
    own = pl.DataFrame({"client_id": [client_id]}) if applications is None else applications.filter(is_own)
    if own.is_empty() or (applications is None and rows.is_empty() and not is_known):
        among = "transaction" if applications is None else "application"
        raise InputError(f"No {among} is from the client {private(repr(client_id))}. Ids are text, so 007 is not 7.")
    return rows, (own.sort("as_of", maintain_order=True) if "as_of" in own.columns else own).tail(1)


def applicant_figures(
    score: pl.DataFrame,
    table: FeatureTable,
    ledger: pl.DataFrame,
    definitions: FeatureDefinitions,
    problems: Sequence[str] = (),
) -> Figures:
    """The score's columns, then the figures. `score` and `table` have one row, and `ledger` has that client's rows."""
    application = table.rows.row(0, named=True)
    applied = table.rows.select("client_id", "as_of")
    if ledger["description"].count() and not definitions.categoriser.reads_text:
        # A model that reads no descriptions would show no rent, no debts and no gambling.
        definitions = FeatureDefinitions.of(FeatureSettings())
        table = build_features(ledger, applied, definitions)
    rows = applicant_transactions(ledger, applied, definitions)
    commitments = _sources(rows, "monthly_commitments")
    instalment = next(filter(None, (application.get(prefix + INSTALMENT) for prefix in (BOOK, USE, ""))), None)
    budget = {name: None if np.isnan(value := table.feature(name)[0]) else round(float(value), 2) for name in BUDGET}
    disposable = budget["monthly_disposable"]
    left = None if disposable is None or instalment is None else round(disposable - instalment, 2)
    figures: Figures = to_jsonable_python(
        score.row(0, named=True)
        | budget
        | {
            "instalment": instalment,
            "monthly_left_after_instalment": left,
            "income_sources": _sources(rows, "monthly_income"),
            "commitments": commitments,
            "months": _months(rows, application["as_of"], _missing(ledger, application["as_of"])),
            "balances": _balances(rows.filter(~pl.col("failed"))),
            "risk_events": _risk_events(rows, [each["name"] for each in commitments]),
            "statements": _statements(ledger, application["as_of"], problems),
        }
    )
    return figures


def _sources(rows: pl.DataFrame, figure: str) -> list[Figures]:
    """Who makes up the monthly `figure`, the largest first. The one with no name is all the others."""
    name = pl.coalesce("payee", pl.col("category").cast(pl.String).replace(["other", "uncategorised"], None))
    parts = rows.filter(pl.col(figure) > 0).with_columns(name=name)
    totals = parts.group_by("name").agg(pl.sum(figure)).drop_nulls().sort(figure, "name", descending=True)
    named = totals.filter(pl.col(figure) >= LEAST_NAMED_SHARE * float(parts[figure].sum())).head(NAMED_SOURCES)["name"]
    details = {
        "kind": KIND.last().replace(["unknown", "ordinary"], None),
        "rhythm": pl.col("rhythm").last(),
        "last_date": pl.max("date"),
    }
    return (
        parts.group_by(name=pl.when(pl.col("name").is_in(named.implode())).then("name"))
        .agg(monthly=pl.sum(figure).round(2), **details)
        .with_columns(pl.when(pl.col("name").is_not_null()).then(pl.col(*details)))
        .sort(pl.col("name").is_null(), -pl.col("monthly"), "name")
        .to_dicts()
    )


def _months(rows: pl.DataFrame, as_of: date | None, missing: list[Figures]) -> list[Figures]:
    """The calendar months that the statements cover whole."""
    if rows.is_empty() or as_of is None:
        return []
    first, last = rows["date"][0], rows["date"][-1]
    # Statements may end well before the application. A silence no longer than an earlier one may be a real one.
    covered_until = min(as_of, last + timedelta(int(np.diff(rows["date"].to_physical().to_numpy()).max(initial=0)) + 1))
    months = pl.date_range(first.replace(day=1), last, "1mo", eager=True).to_frame("month")
    start, end = pl.col("month"), pl.col("month").dt.month_end()
    touched = pl.any_horizontal(False, *((start <= gap["to"]) & (end >= gap["from"]) for gap in missing))
    flows = rows.group_by(month=pl.col("date").dt.month_start()).agg(
        income=AMOUNT.filter("is_income").sum(), spending=AMOUNT.filter("is_spending").abs().sum()
    )
    return (
        months.filter(start >= first, end < covered_until, ~touched)
        .tail(MONTHS_SHOWN)
        .join(flows, on="month", how="left", maintain_order="left")
        .fill_null(0)
        .with_columns(left=pl.col("income") - pl.col("spending"))
        .with_columns(start.dt.strftime("%Y-%m"), pl.col(pl.Float64).round(2))
        .to_dicts()
    )


def _balances(rows: pl.DataFrame) -> list[Figures]:
    """At the end of each day that states one."""
    stated = rows.drop_nulls("balance")
    if stated.is_empty():
        return []
    opens_day = opens_run(stated["date"].to_physical().to_numpy())
    closing, _ = closing_balances(
        opens_day, *(np.rint(stated[name].to_numpy() * MONEY_UNIT) for name in ("amount", "balance"))
    )
    return pl.DataFrame({"date": stated["date"].filter(opens_day), "balance": closing / MONEY_UNIT}).to_dicts()


def _risk_events(rows: pl.DataFrame, named: list[str | None]) -> list[Figures]:
    """A payment that went wrong may have been a sensitive one, so its payee shows only if it is `named` already."""
    event = pl.coalesce(pl.when(fits).then(pl.lit(name)) for name, fits in RISK_EVENTS.items())
    payee = pl.when(~event.is_in(OF_ANY_PAYEE) | pl.col("payee").is_in(pl.Series(named, dtype=pl.String).implode()))
    events = rows.select("date", event.alias("event"), payee.then("payee"), AMOUNT.abs()).drop_nulls("event")
    return events.sort(pl.all(), descending=True).to_dicts()


def _missing(ledger: pl.DataFrame, as_of: date | None) -> list[Figures]:
    gaps = ledger.filter(pl.col("date") < pl.lit(as_of, pl.Date), pl.col("unobserved_days") > 0).sort("date")
    return [
        {"from": day - timedelta(days), "to": day - timedelta(1)}
        for day, days in gaps["date", "unobserved_days"].rows()
    ]


def _statements(ledger: pl.DataFrame, as_of: date | None, problems: Sequence[str]) -> Figures:
    """`reconciled` is None unless balances were checked."""
    past = ledger.filter(pl.col("date") < pl.lit(as_of, pl.Date)).sort("date")
    breaks = past["unreconciled"].drop_nulls().to_list()
    checked = past["checked"].fill_null(False)
    return {
        "first_date": past["date"].min(),
        "last_date": past["date"].max(),
        "accounts": past["account"].n_unique(),
        "reconciled": False if breaks else True if checked.any() else None,
        "unchecked_transactions": int((~checked).sum()),
        "missing": _missing(ledger, as_of),
        "problems": [*problems, *breaks],
    }
