"""Puts each client's files together into one ledger.

What happens to a row depends only on that client's rows up to its date. So one ledger serves every `as_of`.
"""

from typing import NamedTuple

import polars as pl

from txscore_core.ingest.ledger.account_days import account_days
from txscore_core.ingest.ledger.accounts import HANDOVERS, place_sources
from txscore_core.ingest.ledger.overlaps import without_copies
from txscore_core.ingest.ledger.reconciliation import BREAKS, reconcile
from txscore_core.ingest.ledger.rows import ledger_columns
from txscore_core.ingest.ledger.sources import DAY, by_source
from txscore_core.ingest.ledger.stated import apply_stated_balances
from txscore_core.ingest.ledger.totals import with_total_balances
from txscore_core.ingest.ledger.unobserved import gaps_between_statements, unless_proved_quiet
from txscore_core.schema import LARGEST_AMOUNT, MONEY_UNIT

SOURCE, CLIENT = pl.col("source"), pl.col("client")


class Combined(NamedTuple):
    ledger: pl.DataFrame
    copies: int
    breaks: pl.DataFrame  # Each client's first: BREAKS, with the `client_id` and the file's `path` and `layout`.


def combine(rows: pl.DataFrame, files: pl.DataFrame) -> Combined:
    """`rows` are all the readable rows of some clients, each file's in its own order."""
    rows = apply_stated_balances(by_source(rows, files))
    rows = rows.with_columns(opens=(DAY.min() == DAY).over("statement"), too_many=False)
    has_several = rows["statement"].n_unique() > rows["client"].n_unique()
    gaps = gaps_between_statements(rows if has_several else rows.clear())
    transactions = len(rows)
    rows, handovers = _with_accounts(without_copies(rows) if has_several else rows)
    days = account_days(rows)
    breaks, exempt = reconcile(rows, days, handovers)
    breaks = _first_breaks(rows, breaks, files)
    exempt_from = rows.select("account_id").join(exempt, on="account_id", how="left", maintain_order="left")
    is_exempt = (exempt_from["exempt_from"] <= rows["date"]).fill_null(False) | rows["is_derived"]
    checked = pl.col("account_id").is_not_null() & pl.col("checked").fill_null(True) & ~pl.lit(is_exempt)
    rows = with_total_balances(rows.with_columns(checked=checked), handovers)
    # A total, or a balance that was counted up, may pass the limit that each number in a file is held to.
    rows = rows.with_columns(pl.col("balance").clip(-LARGEST_AMOUNT, LARGEST_AMOUNT), account="label")
    notes = unless_proved_quiet(gaps, days, handovers).join(
        breaks.select("client", "date", unreconciled=pl.format("{}, row {}", "path", "row")),
        on=["client", "date"],
        how="full",
        coalesce=True,
    )
    return Combined(_on_one_row(rows, notes).select(ledger_columns()), transactions - len(rows), breaks)


def _with_accounts(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """From its first day with a balance, a source's rows have an `account_id`, and the `label` of that account."""
    has_begun = (pl.when(pl.col("balance").is_not_null()).then(DAY).min().over("source") <= DAY).fill_null(False)
    rows = rows.with_columns(account_id=pl.when(has_begun).then(SOURCE), label="account")
    account_id = pl.col("account_id")
    several = rows.drop_nulls("account_id").filter((SOURCE.min() != SOURCE.max()).over("client"))
    if several.is_empty():
        return rows, HANDOVERS.to_frame().cast({"date": pl.Date})
    accounts, handovers, too_many = place_sources(several)
    placed = rows.select(source=account_id).join(accounts, on="source", how="left", maintain_order="left")
    rows = rows.with_columns(
        account_id=placed["account_id"].fill_null(rows["account_id"]),
        label=placed["label"].fill_null(rows["label"]),
        too_many=pl.col("too_many") | account_id.is_in(too_many).fill_null(False),
    )
    handovers = handovers.cast({"date": pl.Date}).with_columns(pl.col("miss") / MONEY_UNIT)
    return rows, handovers


def _first_breaks(rows: pl.DataFrame, breaks: pl.DataFrame, files: pl.DataFrame) -> pl.DataFrame:
    at_limit = rows.filter("too_many").select("client", "date", "file", "row", since=DAY, miss=pl.lit(None, pl.Float64))
    breaks = pl.concat([breaks, at_limit.select(*BREAKS)])
    breaks = breaks.hstack(files["path", "layout"][breaks["file"]]).sort("date", "path", "row")
    ids = rows.select("client", "client_id").filter(CLIENT.is_first_distinct())
    return breaks.unique("client", keep="first").join(ids, on="client")


def _on_one_row(rows: pl.DataFrame, notes: pl.DataFrame) -> pl.DataFrame:
    """Puts a day's notes on one of its rows, chosen by content, so that the order of the rows does not matter."""
    rows = rows.with_row_index("at")
    noted = rows.select("at", "client", "date", "amount", "balance", "description", "category", "mcc", "account")
    noted = noted.join(notes, on=["client", "date"]).sort(pl.exclude("at")).unique(["client", "date"], keep="first")
    columns = noted.select("unreconciled", "unobserved_days")
    return rows.with_columns(column.clear(len(rows)).scatter(noted["at"], column) for column in columns)
