"""Finds the rows that overlapping exports of one account share, so that they count once."""

import polars as pl

DETAILS = ("category", "mcc", "balance")
# Banks book a few transactions late, so a later export may differ by one row in this many.
MATCHES_PER_MISS = 10
# With this many equal dates and amounts, exports match even if the later one has recategorised them.
BEYOND_CHANCE = 5
PAIR = ["client_id", "file", "file_b"]


def spans(rows: pl.LazyFrame) -> pl.DataFrame:
    """The first and last day and the number of rows of each client in each file."""
    day = pl.col("date")
    return rows.group_by("client_id", "file").agg(first=day.min(), last=day.max(), rows=pl.len()).collect()


def overlapping_clients(spans: pl.DataFrame) -> pl.Series:
    """The clients with files whose dates overlap."""
    several = spans.filter(pl.col("client_id").is_duplicated()).sort("client_id", "first")
    client = pl.col("client_id")
    # In order of start, some file overlaps another only if one overlaps the next.
    return several.filter(client == client.shift(), pl.col("first") <= pl.col("last").shift())["client_id"].unique()


def copies(rows: pl.DataFrame, clients: pl.Series) -> pl.Series:
    """The places of those rows of `clients` that another file also has."""
    same = ["client_id", "date", "amount"]
    rows = rows.select("file", "account", *same, *DETAILS).with_row_index("place")
    rows = rows.filter(pl.col("client_id").is_in(clients.implode()))
    # Of two copies the fuller one stays, and the hash keeps the files' order from deciding the rest.
    gaps = pl.sum_horizontal(pl.col(DETAILS).is_null()).cast(pl.UInt64)
    rank = gaps * 2**60 + pl.struct(DETAILS).hash() // 2**4
    # The nth equal fare of one file matches the nth of another.
    twins = rows.filter(pl.struct(same).hash().is_duplicated()).sort("account", *DETAILS)
    twins = twins.with_columns(rank=rank, nth=pl.int_range(pl.len()).over("file", *same))
    pairs = _plausible(twins.join(twins, on=[*same, "nth"], suffix="_b").filter(pl.col("file") < pl.col("file_b")))
    pairs = pairs.join(_overlapping_files(rows, pairs), on=PAIR, how="semi")
    copy = pl.when(pl.col("rank") > pl.col("rank_b")).then("place").otherwise("place_b")
    return pairs.select(copy.unique()).to_series()


def _plausible(pairs: pl.DataFrame) -> pl.DataFrame:
    """The pairs of rows, equal in date and amount, that nothing else tells apart."""

    def agree(name: str) -> pl.Expr:
        return (pl.col(name) == pl.col(f"{name}_b")).fill_null(True)

    # Two accounts may pay the same fees for a year, but their balances do not meet.
    gap = (pl.col("balance") - pl.col("balance_b")).abs().min().over(PAIR).fill_null(0)
    is_one_account = (pl.len().over(PAIR) >= BEYOND_CHANCE) & (gap < 1)
    return pairs.filter(agree("account")).filter(pl.all_horizontal(map(agree, DETAILS)) | is_one_account)


def _overlapping_files(rows: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """The pairs of a client's files that have the same rows over the dates that they share."""
    day = pl.col("date")
    both_ways = pl.concat(
        [pairs.select(*PAIR, "date"), pairs.select("client_id", file="file_b", file_b="file", date="date")]
    )
    matched = both_ways.group_by(*PAIR, "date").agg(matched=pl.len())
    others = spans(rows.lazy()).select("client_id", "first", "last", file_b="file")
    first, last = pl.col("first"), pl.col("last")
    # An export may start or end part-way through a day.
    cut_short = (day == first) & (day > day.min().over(PAIR)) | (day == last) & (day < day.max().over(PAIR))
    days = (
        matched.select(PAIR)
        .unique()
        .join(rows.group_by("client_id", "file", "date").agg(rows=pl.len()), on=["client_id", "file"])
        .join(others, on=["client_id", "file_b"])
        .with_columns(cut_short=cut_short)
        .filter(day.is_between(first, last))
        .join(matched, on=[*PAIR, "date"], how="left")
        .with_columns(pl.col("matched").fill_null(0), excused=pl.col("cut_short") & (pl.len().over(PAIR) > 1))
    )
    ends = pl.col("file"), pl.col("file_b")
    missed = (pl.col("rows") - pl.col("matched")).filter(~pl.col("excused")).sum()
    return (
        days.group_by("client_id", file=pl.min_horizontal(ends), file_b=pl.max_horizontal(ends))
        .agg(overlap=missed * MATCHES_PER_MISS <= pl.col("matched").sum() / 2)
        .filter("overlap")
    )
