"""What a statement's earliest rows show of its signs. The first day that settles them counts, and no later one."""

from enum import StrEnum

import polars as pl

from txscore_core.ingest.vocabulary import pattern


class Signs(StrEnum):
    WRITTEN = "written"
    REVERSED = "reversed"
    UNSIGNED = "unsigned"
    UNCLEAR = "unclear"
    OPEN = "open"
    """Nothing tells, and nothing is odd."""


STATEMENT = ["file", "client_id"]
# A statement that has this many negative amounts before as many positive ones is as it seems.
RACE = 8
# Nothing counts after the day on which a statement has this many rows and has lasted this many days.
ENOUGH_ROWS, ENOUGH_DAYS = 20, 45
CLEAR_SHARE = 0.75
# This many positive amounts, with no word to explain them, may be a card's purchases.
SUSPICIOUS = 5
# Points, of which a positive purchase gives one.
TO_REVERSE, TO_KEEP = 8, 6
REPAYMENT, HINT, INCOME, SPENDING = 8, 8, 4, 2
# Codes of banks and money transfers, which come on money in too.
FINANCIAL_MCC = r"^(?:4829|6\d\d\d)$"
AMOUNT, DAY, POSITIVE, NEGATIVE = pl.col("amount"), pl.col("date"), pl.col("positive"), pl.col("negative")
PURCHASES, EARNINGS = pl.col("purchases"), pl.col("earnings")


def statement_signs(rows: pl.LazyFrame, files: pl.DataFrame) -> pl.DataFrame:
    """A row for each statement, with its `signs`, its counts, and the columns of `files`."""
    rows = rows.filter(~pl.col("directed"), AMOUNT != 0, DAY.is_not_null(), pl.col("client_id").is_not_null())
    found = _races(rows.select(*STATEMENT, DAY, is_positive=AMOUNT > 0).collect(engine="in-memory"))
    if found.is_empty():
        return found
    found = found.join(files, on="file")
    is_plain = pl.col("wins_race") & ~pl.col("aggregator") & pl.col("given").ne_missing(True)
    plain = found.filter(is_plain).with_columns(
        signs=pl.lit(Signs.WRITTEN), purchases=0, is_card=False, has_balance=False, against=False
    )
    if (rest := found.filter(~is_plain)).is_empty():
        return plain
    rows = rows.filter(pl.col(name).is_in(rest[name].unique().implode()) for name in STATEMENT)
    rows = rows.select(*STATEMENT, DAY, AMOUNT, "category", "description", "mcc", "balance", "against")
    rows = rows.join(rest.lazy().drop("positive", "negative"), on=STATEMENT)
    return pl.concat([plain, rest.join(_by_words(rows), on=STATEMENT)], how="diagonal_relaxed")


def _races(rows: pl.DataFrame) -> pl.DataFrame:
    """Each statement's numbers of `positive` and `negative` amounts, and whether the negative ones win the RACE."""
    import numpy as np  # A cached run loads no NumPy.

    from txscore_core.ingest.runs import groups_of

    if rows.is_empty():
        return pl.DataFrame()
    statement, found = groups_of(rows.select(STATEMENT))
    side, day = 2 * statement + rows["is_positive"].to_numpy(), rows["date"].to_physical().to_numpy()
    keys = np.sort((side << 32) + (day - day.min()))
    edges = np.searchsorted(keys, np.arange(2 * len(found) + 1) << 32)
    negative, positive = np.diff(edges).astype(np.uint32).reshape(-1, 2).T
    earliest = keys.take(edges[:-1] + np.arange(RACE)[:, None], mode="clip") % (1 << 32)
    paid, received = earliest[:, ::2], earliest[:, 1::2]
    wins_race = (negative >= RACE) & ((positive < RACE) | (paid[-1] < received[-1]))
    wins_race &= (positive < SUSPICIOUS) | (paid[0] <= received[SUSPICIOUS - 1])
    return pl.DataFrame(found.to_dict() | {"positive": positive, "negative": negative, "wins_race": wins_race})


def _by_words(rows: pl.LazyFrame) -> pl.DataFrame:
    seen, age = pl.int_range(pl.len()).over(STATEMENT), DAY - DAY.first().over(STATEMENT)
    is_enough = (seen >= ENOUGH_ROWS - 1) & (age >= pl.duration(days=ENOUGH_DAYS))
    last_day = pl.when(is_enough).then(DAY).min().over(STATEMENT).fill_null(DAY)
    marks = _marks()
    days = (
        rows.sort(*STATEMENT, "date")
        .filter(last_day >= DAY)
        .with_columns(
            text=pl.concat_str("category", "description", separator=" ", ignore_nulls=True).str.to_lowercase()
        )
        .with_columns(**{name: mark.fill_null(False).cast(pl.Int64) for name, mark in marks.items()})
        .with_columns(
            pl.col(*marks).cum_sum().over(STATEMENT),
            has_balance=(pl.col("balance").cum_count() > 0).over(STATEMENT),
            against=pl.col("against").max().over(STATEMENT),
        )
        .filter(pl.struct(*STATEMENT, "date").is_last_distinct())
    )
    # A balance that falls as the amounts rise is a debt, or else it is the amounts that are the wrong way round.
    is_hinted = pl.col("card_header") | pl.col("aggregator") | pl.col("against").fill_null(False)
    for_reversed = PURCHASES + REPAYMENT * pl.col("repayments") + HINT * is_hinted
    for_reversed += INCOME * pl.col("negative_income") * (is_hinted | (PURCHASES > 0))
    lead = for_reversed - INCOME * EARNINGS - SPENDING * pl.col("spending")
    days = days.with_columns(so_far=_so_far(lead, is_hinted))
    # What began like a card is not made an account by its later rows.
    is_suspicious = (pl.col("so_far") != Signs.OPEN) & (POSITIVE >= SUSPICIOUS) & (NEGATIVE + EARNINGS == 0)
    was_suspicious = (is_suspicious.cum_sum() > 0).over(STATEMENT)
    is_kept = (NEGATIVE > 0) & (-lead >= TO_KEEP) | (NEGATIVE >= RACE) & (NEGATIVE >= POSITIVE) & ~pl.col("aggregator")
    # Until a negative amount has come, the amounts may have no signs at all.
    settled = (
        pl.when((NEGATIVE > 0) & (POSITIVE >= 3) & (POSITIVE >= 2 * NEGATIVE) & (lead >= TO_REVERSE))
        .then(pl.lit(Signs.REVERSED))
        .when(is_kept & ~was_suspicious)
        .then(pl.lit(Signs.WRITTEN))
    )
    is_cleared = was_suspicious & pl.col("so_far").is_in([Signs.OPEN, Signs.WRITTEN])
    is_card = ((pl.col("repayments") > 0) | pl.col("card_header")) & (pl.col("negative_income") == 0)
    days = days.with_columns(
        signs=settled.when(is_cleared).then(pl.lit(Signs.UNCLEAR)).otherwise("so_far"),
        is_settled=settled.is_not_null(),
        is_card=is_card & ~pl.col("aggregator"),
    )
    deciding_day = pl.col("is_settled").cum_sum().shift(fill_value=0).over(STATEMENT) == 0
    columns = pl.col("signs", "purchases", "is_card", "has_balance", "against")
    return days.filter(deciding_day).group_by(STATEMENT).agg(columns.last()).collect(engine="in-memory")


def _marks() -> dict[str, pl.Expr]:
    def mentions(kind: str) -> pl.Expr:
        return pl.col("text").str.contains(rf"(?:^|[^\pL])(?:{pattern('signs', kind)})")

    is_up, is_down = (AMOUNT > 0) & ~mentions("neither"), (AMOUNT < 0) & ~mentions("neither")
    is_income, is_repayment = mentions("income"), mentions("repayments")
    is_purchase = ~is_income & (mentions("purchases") | ~pl.col("mcc").str.contains(FINANCIAL_MCC))
    return {
        "positive": AMOUNT > 0,
        "negative": AMOUNT < 0,
        "purchases": is_up & is_purchase,
        "earnings": is_up & (is_income | is_repayment),
        "spending": is_down & ~is_repayment & (is_purchase.fill_null(False) | mentions("bills")),
        "repayments": is_down & is_repayment,
        "negative_income": is_down & is_income & ~is_repayment,
        "texts": (AMOUNT > 0)
        & pl.col("description").is_not_null()
        & pl.struct(*STATEMENT, "description").is_first_distinct(),
    }


def _so_far(lead: pl.Expr, is_hinted: pl.Expr) -> pl.Expr:
    """What the rows up to a day suggest, where no day has settled it."""
    is_positive = POSITIVE >= CLEAR_SHARE * (POSITIVE + NEGATIVE)
    is_named_enough = (POSITIVE >= SUSPICIOUS) & (pl.col("texts") >= 3)
    is_short_card = (POSITIVE >= 3) & (pl.col("texts") + NEGATIVE >= 3) & (EARNINGS == 0) & ~pl.col("has_balance")
    # Two nameless columns may be either way round, and a negative salary is no good sign.
    is_odd = pl.col("two_columns") | (PURCHASES >= 3) | (pl.col("negative_income") > 0) & (POSITIVE >= 3)
    cases = [
        (pl.col("aggregator") & (lead >= TO_REVERSE), Signs.REVERSED),
        (is_hinted & (POSITIVE > NEGATIVE) & (lead >= TO_REVERSE) & ((EARNINGS == 0) | (NEGATIVE > 0)), Signs.REVERSED),
        (pl.col("against") & (pl.col("negative_income") > 0) & (lead >= TO_REVERSE), Signs.REVERSED),
        (pl.col("against") & (POSITIVE == NEGATIVE) & (lead == HINT), Signs.UNCLEAR),
        ((pl.col("repayments") > 0) & (POSITIVE >= NEGATIVE) & (lead >= TO_REVERSE), Signs.REVERSED),
        (is_odd & (POSITIVE >= NEGATIVE) & (lead >= 0) & pl.col("against").is_null() & ~is_positive, Signs.UNCLEAR),
        (~is_positive & (NEGATIVE > POSITIVE) & (NEGATIVE >= 3) & (lead < 0), Signs.WRITTEN),
        (~is_positive, Signs.OPEN),
        ((EARNINGS >= CLEAR_SHARE * POSITIVE) | (NEGATIVE > 0) & (lead < 0), Signs.WRITTEN),
        ((NEGATIVE == 0) & (EARNINGS > 0) & (PURCHASES > 0) & (POSITIVE >= 3), Signs.UNSIGNED),
        ((PURCHASES == POSITIVE) & (POSITIVE >= 3), Signs.REVERSED),
        ((NEGATIVE > 0) & pl.col("has_balance") & (lead <= 0) & ~is_named_enough, Signs.WRITTEN),
        (is_named_enough | pl.col("is_guessed") | (PURCHASES >= 3) | (pl.col("repayments") > 0), Signs.UNCLEAR),
        (is_short_card & (pl.col("texts") > 0), Signs.UNCLEAR),
    ]
    return pl.coalesce(*(pl.when(case).then(pl.lit(signs)) for case, signs in cases), pl.lit(Signs.OPEN))
