"""Decides whether a statement writes money out as positive, as cards and some aggregators do.

A statement is one client's rows in one file, where no flag or debit column gives their direction. Its own earliest
rows decide. Where they do not, it follows its layout: in training the portfolio, and afterwards what the model saved.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from txscore_core.errors import setting
from txscore_core.ingest.layout.conventions import Conventions, Statements
from txscore_core.ingest.layout.layout import Layout
from txscore_core.ingest.layout.names import has_hint
from txscore_core.ingest.layout.sign_evidence import CLEAR_SHARE, STATEMENT, Signs, statement_signs
from txscore_core.runner import side_by_side
from txscore_core.settings.input import InputSettings

# A layout's convention is told from at least this much.
MIN_ROWS, MIN_CLIENTS = 20, 5
REMEDY = f"Set {setting('input.sign', 'money_in_positive')}, or money_out_positive"
DOUBTS = {
    Signs.UNSIGNED: f"purchases and income are both positive. Name {setting('input.columns.flag')}. Or: {REMEDY}.",
    Signs.UNCLEAR: f"most amounts are positive, and nothing shows whether they are purchases or income. {REMEDY}.",
}
SIGNS, POSITIVE, NEGATIVE = pl.col("signs"), pl.col("positive"), pl.col("negative")


@dataclass(frozen=True)
class DecidedSigns:
    """`doubts` has the file, the client and the message of each statement that is refused."""

    money_out_positive: dict[str, bool] = field(default_factory=dict)
    balance_is_debt: dict[str, bool] = field(default_factory=dict)
    amounts: Statements = Statements()  # noqa: RUF009 (frozen)
    balances: Statements = Statements()  # noqa: RUF009
    cards: Statements = Statements()  # noqa: RUF009
    doubts: list[tuple[int, str, str]] = field(default_factory=list)
    all_positive: list[int] = field(default_factory=list)


def decide_signs(
    shards: list[pl.LazyFrame], layouts: Mapping[int, Layout], settings: InputSettings, saved: Conventions | None
) -> DecidedSigns:
    """`shards` are ROWS, each of whole clients, with their day order settled."""
    files = _files(layouts, settings)
    found = pl.concat(side_by_side(partial(statement_signs, files=files), shards), how="diagonal_relaxed")
    if found.is_empty():
        return DecidedSigns()
    if (found["signs"] == Signs.WRITTEN).all() and not found["given"].any() and found["negative"].min():
        return DecidedSigns(dict.fromkeys(sorted(found["layout"].unique()), False))
    known = saved.money_out_positive if saved else _by_layout(found)
    layout_reverses = pl.col("layout").replace_strict(known, default=None, return_dtype=pl.Boolean)
    is_positive = POSITIVE >= CLEAR_SHARE * (POSITIVE + NEGATIVE)
    usual = layout_reverses.fill_null(is_positive & (set(known.values()) == {True}))
    # One file holds one convention, so among many clients an odd one is no card.
    follows = usual | (pl.col("has_clients") & layout_reverses.is_not_null() & (pl.col("purchases") < 3))
    is_unclear = (SIGNS == Signs.UNCLEAR) & ~follows
    is_unclear |= (SIGNS == Signs.OPEN) & layout_reverses.is_null() & ~usual & _is_a_mystery(saved is None)
    by_evidence = pl.when(SIGNS == Signs.REVERSED).then(True).when(SIGNS == Signs.WRITTEN).then(False).otherwise(usual)
    given = pl.col("given")
    found = found.with_columns(
        reverses=given.fill_null(by_evidence),
        doubt=pl.when(given.is_null() & (is_unclear | (SIGNS == Signs.UNSIGNED))).then(SIGNS),
    )
    turned = found.filter("reverses", pl.col("doubt").is_null())
    if saved is None:
        shares = turned.filter("has_balance").group_by("layout").agg(pl.col("against").mean().fill_null(0) <= 0.5)
        is_debt = dict(sorted(shares.rows()))
        known |= dict(found.drop_nulls("given").select("layout", "given").unique().sort("layout").rows())
    else:
        is_debt = saved.balance_is_debt
    # Parsing has turned round the balances that run against their amounts, so those turn back with them.
    usually_debt = pl.col("layout").replace_strict(is_debt, default=all(is_debt.values()), return_dtype=pl.Boolean)
    balances = turned.filter(pl.col("against").is_not_null() | pl.col("has_balance") & usually_debt)
    is_card = pl.col("against").not_().fill_null(pl.col("is_card"))
    doubts = found.drop_nulls("doubt").sort(STATEMENT).select(*STATEMENT, "doubt").rows()
    only_income = found.group_by("file").agg(
        ((NEGATIVE == 0) & given.is_null() & ~pl.col("reverses")).all().alias("is")
    )
    return DecidedSigns(
        known,
        is_debt,
        _statements(turned, found),
        _statements(balances, found),
        _statements(turned.filter(is_card), found),
        [(file, client, DOUBTS.get(signs, DOUBTS[Signs.UNCLEAR])) for file, client, signs in doubts],
        sorted(only_income.filter("is")["file"]),
    )


def _files(layouts: Mapping[int, Layout], settings: InputSettings) -> pl.DataFrame:
    """What the header and the settings say of each file's signs."""
    by_layout: dict[int, list[int]] = defaultdict(list)
    for file, layout in layouts.items():
        by_layout[id(layout)].append(file)
    records = []
    for files in by_layout.values():
        layout = layouts[files[0]]
        sign = settings.for_layout(layout.settings).sign
        hints = has_hint(layout.names, "card"), has_hint(layout.names, "money_out_positive")
        given = None if sign == "auto" else sign == "money_out_positive"
        records.append(
            (
                files,
                layout.columns_key,
                given,
                *hints,
                layout.is_guessed,
                "debit" in dict(layout.roles),
                "client_id" in dict(layout.roles),
            )
        )
    flags = dict.fromkeys(
        ["given", "card_header", "aggregator", "is_guessed", "two_columns", "has_clients"], pl.Boolean()
    )
    return pl.DataFrame(records, {"file": pl.List(pl.UInt32), "layout": pl.String, **flags}, orient="row").explode(
        "file"
    )


def _by_layout(found: pl.DataFrame) -> dict[str, bool]:
    """Whether each layout reverses, where nearly all of its statements that tell agree."""
    known: dict[str, bool] = {}
    for (layout,), same in sorted(found.group_by("layout"), key=lambda pair: pair[0]):
        votes, (positive, negative) = Counter(same["signs"]), same.select(POSITIVE.sum(), NEGATIVE.sum()).row(0)
        if told := votes[Signs.WRITTEN] + votes[Signs.REVERSED]:
            agreed = [signs for signs in (Signs.WRITTEN, Signs.REVERSED) if votes[signs] >= CLEAR_SHARE * told]
            known |= {
                str(layout): signs == Signs.REVERSED
                for signs in agreed
                if signs == Signs.WRITTEN or len(same) >= MIN_CLIENTS
            }
        elif positive + negative >= MIN_ROWS and positive < CLEAR_SHARE * (positive + negative):
            known[str(layout)] = False
    return known


def _is_a_mystery(training: bool) -> pl.Expr:
    """Many rows, mostly positive and with no words to go by: in a training portfolio, or in one later statement."""
    positive, negative = POSITIVE, NEGATIVE
    if training:
        positive, negative = POSITIVE.sum().over("layout"), NEGATIVE.sum().over("layout")
    is_mystery = (positive + negative >= MIN_ROWS) & (positive >= CLEAR_SHARE * (positive + negative))
    return is_mystery & (pl.col("client_id").n_unique() >= MIN_CLIENTS) if training else is_mystery


def _statements(chosen: pl.DataFrame, found: pl.DataFrame) -> Statements:
    if chosen.is_empty():
        return Statements()
    mixed = pl.col("file").is_in(found.join(chosen, on=STATEMENT, how="anti")["file"].unique().implode())
    pairs = chosen.filter(mixed).sort(STATEMENT).select(STATEMENT).rows()
    return Statements(files=sorted(chosen.filter(~mixed)["file"].unique()), clients=[f"{a} {b}" for a, b in pairs])
