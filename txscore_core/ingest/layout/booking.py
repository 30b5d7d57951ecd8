"""What the balances say of single rows: which moved no money, which way the others went, and on which day."""

import polars as pl

from txscore_core.ingest.layout.chain import AMOUNT, BALANCE, MOVED, STEP, explains, oldest_first, statements, steps
from txscore_core.ingest.layout.inference import Spare
from txscore_core.ingest.layout.proof import ProvedReading
from txscore_core.ingest.layout.statuses import BOOKED, NOT_BOOKED, PENDING, UNKNOWN
from txscore_core.ingest.values.parsing import as_text

UNMOVED, NO_AMOUNT = "left the balance unchanged", "without an amount"
# Payments stay pending for days. A balance that is missing for longer is just missing.
PENDING_DAYS = 14
DAY, STATUS, REASON = pl.col("date"), pl.col("status"), pl.col("reason")


def with_bookings(reading: ProvedReading, spare: Spare) -> pl.DataFrame:
    """The reading's rows, corrected where the balances prove it. `against` marks a balance that was turned round."""
    rows, links = reading.rows, reading.links
    proved = reading.proved_files
    links = links.with_columns(is_proved=pl.col("file").is_in(proved) & (pl.col("links") > 0))
    against = links.select(pl.when("is_proved").then("against")).to_series()
    rows = rows.with_columns(against=pl.lit(None, pl.Boolean))
    if not proved:
        return rows
    if against.any():
        turned = pl.col("balance", "other_balance") * pl.when("against").then(-1).otherwise(1) + 0.0
        rows = _scatter(rows, reading.chain["place"], against=against.gather(reading.chain["statement"]))
        rows = rows.with_columns(turned)
    else:
        rows = rows.with_columns(against=pl.when(pl.col("file").is_in(proved)).then(False))
    if links["by_size"].any():
        rows = _signed_by_steps(rows, _in_order(rows, reading, links.filter("by_size", "is_proved")), reading, spare)
    is_plain = REASON.is_not_null() | (STATUS.fill_null(BOOKED) == BOOKED) & pl.all_horizontal(
        pl.col("date", "amount", "balance").is_not_null()
    )
    has_marks = bool(spare.words) or not reading.cells.roles.keys().isdisjoint(["status", "type", "flag"])
    if rows.select(is_plain.all()).item() and not (has_marks and links["breaks"].sum()):
        return rows
    return _booked(rows, reading, links.filter("is_proved"), has_marks)


def _in_order(rows: pl.DataFrame, reading: ProvedReading, links: pl.DataFrame) -> pl.DataFrame:
    """The statements of `links`, oldest row first, with the rows that are said not to be booked."""
    layout, newest = reading.cells.layout, pl.col("newest_first")
    comma = [file for file, is_comma in reading.decimal_comma.items() if is_comma]
    all_rows = rows.with_columns(in_chain=REASON.is_null() | pl.col("stated").is_not_null())
    chain = statements(all_rows, layout, other=pl.col("file").is_in(comma))
    orders = reading.chain.select("place", "statement").join(links, on="statement").select("place", "newest_first")
    chain = chain.join(orders, on="place", how="left", maintain_order="left").with_columns(
        newest.max().over("statement")
    )
    chain = pl.concat(oldest_first(chain.filter(newest == way), way) for way in (False, True))
    return chain.with_columns(rows["status", "blank"][chain["place"]])


def _signed_by_steps(rows: pl.DataFrame, chain: pl.DataFrame, reading: ProvedReading, spare: Spare) -> pl.DataFrame:
    """Unsigned amounts go the way that the balance went. Where it does not show, a column of flags may."""
    chain = chain.filter(STATUS.is_in(NOT_BOOKED).not_().fill_null(True))
    chain = chain.with_columns(written=AMOUNT.sign(), amount=AMOUNT.abs()).with_columns(**steps())
    is_shown = (MOVED == AMOUNT) & (explains(AMOUNT) | explains(-AMOUNT))
    chain = chain.with_columns(side=pl.when(is_shown & (STEP != 0)).then(STEP.sign()))
    side, roles = pl.col("side"), reading.cells.roles
    for at in [*(roles[role] for role in ("flag", "type", "category") if role in roles), *spare.words]:
        word = as_text(reading.cells.table.cells.to_series(at)).gather(chain["place"]).fill_null("")
        usual = side.max().over("file", "word")
        is_flag = (side == usual).all().over("file") & (side.drop_nulls().len() > pl.col("word").n_unique()).over(
            "file"
        )
        opposite = pl.when(pl.col("word").n_unique().over("file") == 2).then(-side.max().over("file"))
        is_flag |= pl.lit(at == roles.get("flag")) & (side == usual).all().over("file")
        chain = chain.with_columns(word=word).with_columns(
            side.fill_null(pl.when(is_flag).then(usual.fill_null(opposite)))
        )
    # A step that no amount explains is a break for the ledger to report, and still shows the likelier way.
    sides = chain.select(side.fill_null(pl.when(MOVED == AMOUNT, STEP != 0).then(STEP.sign()))).to_series()
    sides *= chain["written"]
    rows = rows.with_columns(side=pl.lit(1, pl.Int64))
    rows = _scatter(
        rows, chain["place"], side=sides, directed=chain["directed"] & False, unflagged=chain["directed"] & False
    )
    lost = side.is_null() & (pl.col("amount") != 0)
    return rows.with_columns(pl.col("amount", "other_amount") * side.fill_null(1), unsigned=lost).drop("side")


def _booked(rows: pl.DataFrame, reading: ProvedReading, links: pl.DataFrame, has_marks: bool) -> pl.DataFrame:
    chain = _in_order(rows, reading, links).with_columns(**steps())
    # Whatever its status says, a row moved money if the balance shows it. The newest pending rows may yet fall away.
    is_last_pending = (STATUS.ne_missing(PENDING) & pl.col("stated").is_null()).cum_sum(reverse=True).over(
        "statement"
    ) == 0
    moved = STATUS.is_in(NOT_BOOKED) & (STEP != 0) & explains(AMOUNT) & ~is_last_pending
    chain = chain.with_columns(status=pl.when(moved).then(pl.lit(BOOKED, rows.schema["status"])).otherwise(STATUS))
    rows = _scatter(rows, chain["place"], status=chain["status"])
    chain = chain.filter(STATUS.is_in(NOT_BOOKED).not_().fill_null(True)).with_columns(**steps())
    chain = chain.with_columns(unmoved=_unmoved(chain, has_marks))
    holds = _holds(chain, pl.col("unmoved"))["next"] & ~chain["unmoved"]
    chain = chain.with_columns(holds=holds.fill_null(False))
    rows = _scatter(
        rows.with_columns(unmoved=False, holds=False), chain["place"], **chain["unmoved", "holds"].to_dict()
    )
    reason = pl.when("unmoved").then(pl.lit(UNMOVED)).when("holds", "blank").then(pl.lit(NO_AMOUNT))
    rows = _with_day_balances(rows.with_columns(REASON.fill_null(reason)), chain)
    table, roles = reading.cells.table, reading.cells.roles
    if "status" in roles:
        is_proved = (STATUS == UNKNOWN) & pl.col("holds").any().over("file", as_text(table.column("status")))
        rows = rows.with_columns(pl.when(is_proved).then(None).otherwise(STATUS).alias("status"))
    # Some statements write the date only on a day's first row.
    same_day = pl.col("holds") & pl.lit(as_text(table.column("date")).str.strip_chars().fill_null("") == "")
    above = pl.when(DAY.is_not_null()).then(pl.struct("date", "other_date")).forward_fill().over("file")
    days = {name: pl.when(same_day).then(above.struct[name]).otherwise(name) for name in ("date", "other_date")}
    return rows.with_columns(**days).drop("unmoved", "holds")


def _with_day_balances(rows: pl.DataFrame, chain: pl.DataFrame) -> pl.DataFrame:
    """A line with only a balance, after a transaction that has none, gives that transaction its balance."""
    follows = (pl.col("statement") == pl.col("statement").shift()) & BALANCE.shift().is_null()
    is_balance = pl.col("blank") & BALANCE.is_not_null() & pl.col("stated").is_null() & follows
    is_balance &= ((AMOUNT != 0) & BALANCE.is_not_null()).not_().all().over("statement")
    lines = chain.with_columns(before=pl.col("place").shift()).filter(is_balance)
    rows = _scatter(rows, lines["before"], **rows["balance", "other_balance"][lines["place"]].to_dict())
    return _scatter(rows, lines["place"], reason=pl.repeat(NO_AMOUNT, len(lines), eager=True))


def _unmoved(chain: pl.DataFrame, has_marks: bool) -> pl.Series:
    """Rows with an amount that the balances on both sides leave out: holds, memos and payments still pending."""
    has_amount = AMOUNT != 0
    chain = chain.with_columns(
        repeats=(has_amount & (STEP == 0) & (MOVED == AMOUNT)).fill_null(False) & has_marks,
        silent=has_amount & BALANCE.is_null(),
    )
    repeats, silent = pl.col("repeats"), pl.col("silent")
    without, counted = _holds(chain, repeats | silent), _holds(chain, repeats)
    chain = chain.with_columns(own=without["own"], last=without["last"], next=without["next"], counted=counted["next"])
    own, last, following = pl.col("own"), pl.col("last"), pl.col("next")
    stated_day = pl.when(BALANCE.is_not_null() & ~repeats).then(DAY).forward_fill().over("statement")
    # A day's closing balance may be repeated on each of its rows, and then the balances around it do not add up.
    is_memo = repeats & last.fill_null(stated_day != DAY) & following.fill_null(True)
    is_memo &= (10 * (~own).sum() <= own.sum()).over("statement")
    is_skipped = silent & following & ~pl.col("counted")
    has_every_balance = ((own.sum() >= 2) & ~(silent & pl.col("counted")).any()).over("statement")
    is_recent = ((DAY - stated_day).dt.total_days().abs() <= PENDING_DAYS).fill_null(True)
    is_newest = silent & following.is_null() & last
    is_pending = is_newest & has_every_balance & (is_recent | ~is_newest).all().over("statement")
    return chain.select((is_memo | is_skipped | is_pending).fill_null(False)).to_series()


def _holds(chain: pl.DataFrame, left_out: pl.Expr) -> pl.DataFrame:
    """Without some rows: whether each row's `own` balance adds up, and the `last` and the `next` that is checked."""
    kept = chain.with_columns(
        amount=pl.when(left_out).then(0).otherwise(AMOUNT), balance=pl.when(~left_out).then(BALANCE)
    )
    own = pl.col("own")
    is_checked = BALANCE.forward_fill().shift().is_not_null()  # Nothing vouches for the rows up to the first balance.
    following = pl.when(is_checked).then(own.backward_fill()).otherwise(False)
    return (
        kept.with_columns(**steps())
        .with_columns(own=explains(MOVED))
        .select(own, last=own.forward_fill().over("statement"), next=following.over("statement"))
    )


def _scatter(rows: pl.DataFrame, places: pl.Series, **values: pl.Series) -> pl.DataFrame:
    return rows.with_columns(rows[name].clone().scatter(places, column) for name, column in values.items())
