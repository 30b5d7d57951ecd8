"""Whether a reading's amounts lead from each stated balance to the next. One that does is a *link*, else a *break*.

This only ranks the readings of one file, in the order of its rows. Reconciling a client is the ledger's work.
"""

import polars as pl

from txscore_core.arrays import stable_order
from txscore_core.ingest.layout.layout import Layout
from txscore_core.ingest.runs import groups_of

# Money in whole thousandths, so that running sums are exact.
UNIT, CENT = 1_000, 10
SETTLING_LINKS = 3
AMOUNT, BALANCE, STATEMENT = pl.col("amount"), pl.col("balance"), pl.col("statement")
STEP, MOVED, STATED = pl.col("step"), pl.col("moved"), pl.col("stated")
LINKS = pl.Schema(
    {
        **dict.fromkeys(["file", "statement"], pl.UInt32),
        **dict.fromkeys(["links", "breaks", "turns", "run"], pl.Int64),
        **dict.fromkeys(["newest_first", "against", "by_size"], pl.Boolean),
    }
)


def statements(rows: pl.DataFrame, layout: Layout, *, other: pl.Expr | bool = False) -> pl.DataFrame:
    """The rows that are `in_chain`, with their `place` in `rows`. A `statement` is one account's rows in one file.

    Where `other` holds, numbers are read with the other decimal mark.
    """

    def thousandths(name: str) -> pl.Expr:
        value = pl.col(name) if other is False else pl.when(other).then(f"other_{name}").fill_null(pl.col(name))
        return (value * UNIT).round().cast(pl.Int64).alias(name)

    has_clients = "client_id" in dict(layout.roles)
    keys = ["file", *(["client_id"] if has_clients else []), *(["account"] if layout.balance_per_account else [])]
    place = pl.int_range(pl.len(), dtype=pl.UInt32).alias("place")
    columns = [*keys, "date", "stated", "directed", "unflagged", "in_chain"]
    chain = rows.select(*columns, place, thousandths("amount").fill_null(0), thousandths("balance")).filter("in_chain")
    chain = chain.with_columns(statement=pl.Series(groups_of(chain.select(keys))[0], dtype=pl.UInt32))
    if layout.balance_in_date_order:
        return chain.sort("statement", "date", maintain_order=True)
    return chain if chain["statement"].is_sorted() else chain[stable_order(chain["statement"].to_numpy())]


def oldest_first(chain: pl.DataFrame, newest_first: bool) -> pl.DataFrame:
    """An opening or closing balance that stands outside the rows, such as in a footer, moves to its proper end."""
    chain = chain.reverse() if newest_first else chain
    if chain["stated"].null_count() == chain.height:
        return chain
    passed = STATED.is_null().cum_sum().over("statement")
    is_outside = (passed == 0) | (passed == passed.max().over("statement"))
    end = pl.when(is_outside & STATED.is_not_null()).then(pl.when(STATED == "opening").then(-1).otherwise(1))
    return chain.sort("statement", end.fill_null(0), maintain_order=True)


def steps() -> dict[str, pl.Expr]:
    """On a row with a balance: its `step` from the last one, and the money that `moved` in between."""

    def last(value: pl.Expr) -> pl.Expr:
        return pl.when(BALANCE.is_not_null()).then(value).forward_fill().shift()

    step = pl.when(last(STATEMENT) == STATEMENT).then(BALANCE - last(BALANCE))
    return {"step": step, "moved": AMOUNT.cum_sum() - last(AMOUNT.cum_sum())}


def explains(moved: pl.Expr) -> pl.Expr:
    """Whether this much money accounts for the `step`, to a cent or to the rounding of whole balances."""
    is_rounded = (STEP % UNIT == 0) & (BALANCE % UNIT == 0) & (moved.abs() >= 2 * UNIT)
    miss = (STEP - moved).abs()
    return (miss <= CENT) | (is_rounded & (miss < UNIT))


def count_links(chain: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """LINKS for each statement, under the order and the signs that suit it best.

    `against` is true where the balance falls as the amounts rise, and `by_size` where the amounts have no sign.
    `turns` counts the dates that are out of order, and `run` the links before the first break.
    """
    if (quick := _unbroken(chain)) is not None:
        return quick
    days = pl.when(STATEMENT.shift() == STATEMENT).then(pl.col("date").to_physical().diff())
    facts = chain.lazy().with_columns(up=days > 0, down=days < 0, signed=(AMOUNT < 0) | pl.col("directed"))
    facts = facts.group_by("statement").agg(pl.col("file").first(), pl.col("up", "down", "signed", "unflagged").sum())
    counts = [_count(oldest_first(chain, newest)).with_columns(newest_first=newest) for newest in (False, True)]
    up, down, along, against, by_size = map(pl.col, ["up", "down", "along", "against", "by_size"])
    fits_dates = pl.when("newest_first").then(down >= up).otherwise(up >= down)
    # Read backwards, a balance from before each row and one that runs against the amounts pass for each other.
    may_be_against = fits_dates & (up != down)
    along = along * may_be_against if layout.balance_before_row else along
    # The earliest balances settle the way round, so that no later row changes the past.
    starts_against = may_be_against & (pl.col("against_run") >= SETTLING_LINKS)
    is_mostly_against = may_be_against & (2 * against >= pl.col("checks")) & (pl.col("along_run") < SETTLING_LINKS)
    against, along = against * (starts_against | is_mostly_against), along * ~starts_against
    by_size = by_size * ((pl.col("signed").sum() == 0) | (pl.col("unflagged").sum() > 0)).over("file")
    links = pl.max_horizontal(along, against, by_size).cast(pl.Int64)
    return (
        pl.concat(counts)
        .join(facts, on="statement")
        .with_columns(
            links=links,
            breaks=pl.col("checks") - links,
            run=pl.max_horizontal(pl.min_horizontal("along_run", along), pl.col("against_run") * may_be_against),
            turns=pl.min_horizontal(up, down),
            against=(against > along) & (against == links),
            by_size=by_size > pl.max_horizontal(along, against),
            fits=fits_dates,
        )
        .sort("statement", "links", "fits", "newest_first", descending=[False, True, True, False])
        .filter(STATEMENT.is_first_distinct())
        .select(pl.col(name).cast(kind) for name, kind in LINKS.items())
        .collect(engine="in-memory")
    )


def _unbroken(chain: pl.DataFrame) -> pl.DataFrame | None:
    """The quick answer for the usual table, in which the rows are in date order and each leads to its own balance."""
    if chain["balance"].has_nulls() or chain["stated"].count():
        return None
    for newest, back in [(False, 1), (True, -1)]:
        is_first = STATEMENT.ne_missing(STATEMENT.shift(back))
        follows = (BALANCE - BALANCE.shift(back) == AMOUNT) & (pl.col("date") >= pl.col("date").shift(back))
        marks = chain.select("file", STATEMENT.set_sorted(), holds=is_first | follows, links=~is_first & (AMOUNT != 0))
        if marks["holds"].all(ignore_nulls=False):
            links = marks.group_by("statement", maintain_order=True).agg(pl.col("file").first(), pl.col("links").sum())
            links = links.with_columns(
                breaks=0, turns=0, run="links", newest_first=newest, against=False, by_size=False
            )
            return links.select(LINKS.names()).cast(LINKS)
    return None


def _count(chain: pl.DataFrame) -> pl.LazyFrame:
    moves = (STEP != 0) & (MOVED != 0)
    along, against = explains(MOVED) & moves, explains(-MOVED) & moves
    checks = STEP.is_not_null() & ((STEP != 0) | (MOVED != 0))
    marks = chain.lazy().with_columns(**steps()).select("statement", along=along, against=against, checks=checks)
    marks = marks.with_columns(by_size=pl.col("along") | pl.col("against"), number=pl.col("checks").cum_sum())
    number, total = pl.col("number"), pl.col("checks").sum()

    def run(way: str) -> pl.Expr:
        first_break = number.filter(pl.col("checks") & ~pl.col(way)).min()
        return (total - (number.max() - first_break + 1)).fill_null(total).alias(f"{way}_run")

    sums = pl.col("along", "against", "by_size", "checks").sum()
    return marks.group_by("statement").agg(sums, run("along"), run("against"))
