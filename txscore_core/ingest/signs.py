"""Recognises card exports, which list purchases, and often the debt, as positive numbers."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from txscore_core.ingest.conventions import Conventions
from txscore_core.ingest.notes import SIGN_COUNTS, SIGNS
from txscore_core.settings.input import InputSettings

PURCHASES = re.compile(
    "grocer|supermarket|restaurant|dining|food|fuel|petrol|shopping|retail|cloth|pharmac|purchase"
)
INCOME = re.compile("^(salary|salaries|wages?|payroll|income|paycheck)$")
# A convention is recognised from at least this much, by a majority of at least this share.
MIN_ROWS, MIN_CLIENTS, CLEAR_SHARE = 20, 5, 0.75
SAMPLE_ROWS = 500_000
REMEDY = 'Set sign = "money_in_positive" or "money_out_positive" under [input]'


def count_signs(rows: pl.DataFrame) -> pl.DataFrame:
    """SIGNS of parsed rows, which are in order of file and lack the columns that the files lack."""
    amount, file = pl.col("amount"), pl.col("file")
    signed = ~pl.col("directed") & (amount != 0)
    flags = {"signed": signed}
    if "category" in rows:
        words = rows["category"].unique().drop_nulls().to_list()
        for kind, pattern in [("purchases", PURCHASES), ("income", INCOME)]:
            flags[kind] = signed & pl.col("category").is_in(list(filter(pattern.search, words)))
    if "mcc" in rows:
        flags["purchases"] = flags.get("purchases", False) | signed & pl.col("mcc").is_not_null()
    flags |= {f"{kind}_positive": flag & (amount > 0) for kind, flag in flags.items()}
    if "balance" in rows:
        flags["balances"] = pl.col("balance").is_not_null()
    counts = rows.lazy().select(file.set_sorted(), **flags).group_by("file").sum()
    zeros = {name: pl.lit(0, pl.UInt32) for name in SIGN_COUNTS if name not in flags}
    return counts.with_columns(**zeros).select(SIGNS.names()).collect(engine="in-memory")


@dataclass(frozen=True)
class SettledSigns:
    money_out_positive: dict[str, bool]
    balance_is_debt: dict[str, bool]
    flipped_amounts: list[int]
    flipped_balances: list[int]
    doubts: dict[int, str]


def settle_signs(
    signs: pl.DataFrame,
    rows: pl.LazyFrame,
    layout_of: Mapping[int, str],
    settings: InputSettings,
    saved: Conventions | None,
) -> SettledSigns:
    """Training decides by layout, over the whole portfolio; scoring only follows what it saved."""
    signs = signs.filter(pl.col("signed") > 0)
    places: dict[str, list[int]] = defaultdict(list)
    for at, file in enumerate(signs["file"].to_list()):
        places[layout_of[file]].append(at)
    totals = {layout: signs[at].sum().row(0, named=True) for layout, at in sorted(places.items())}
    looks = {layout: _looks(total) for layout, total in totals.items()}
    if saved is None and {"card", "unsigned"} & set(looks.values()) and _count_clients(rows) < MIN_CLIENTS:
        looks = dict.fromkeys(looks)
    known = (
        saved.money_out_positive if saved else {key: look == "card" for key, look in looks.items() if look}
    )
    settled = SettledSigns({}, {}, [], [], {})
    for layout, total in totals.items():
        files = signs["file"].gather(places[layout]).to_list()
        flips, doubt = _decide(layout, looks[layout], known, settings, training=saved is None)
        settled.money_out_positive[layout] = flips
        settled.flipped_amounts.extend(files if flips else [])
        settled.doubts.update(dict.fromkeys(files, doubt) if doubt else {})
        if flips and total["balances"]:
            if saved is None:
                is_debt = _balance_is_debt(rows.filter(pl.col("file").is_in(files)), total["balances"])
            else:
                is_debt = saved.balance_is_debt.get(layout, all(saved.balance_is_debt.values()))
            settled.balance_is_debt[layout] = is_debt
            settled.flipped_balances.extend(files if is_debt else [])
    return settled


def _count_clients(rows: pl.LazyFrame) -> int:
    return int(rows.select(pl.col("client_id").n_unique()).collect().item())


def _balance_is_debt(rows: pl.LazyFrame, count: int) -> bool:
    """Whether purchases raise it: then a balance less its amount is another of the client's balances."""
    sample = (
        rows.filter(pl.col("client_id").hash() % (count // SAMPLE_ROWS + 1) == 0)
        .drop_nulls("balance")
        .collect()
    )

    def chained(sign: int) -> int:
        before = sample.select("client_id", (pl.col("balance") - sign * pl.col("amount")).round(2))
        return before.join(sample, on=["client_id", "balance"], how="semi").height

    return chained(1) >= chained(-1)


def _looks(total: Mapping[str, int]) -> str | None:
    """Whether a layout's rows look like an "account", a "card" or "unsigned"; None when too few."""

    def mostly_positive(kind: str) -> bool:
        return total[kind] > 0 and total[f"{kind}_positive"] >= CLEAR_SHARE * total[kind]

    if total["purchases"] >= MIN_ROWS and mostly_positive("purchases"):
        return "unsigned" if mostly_positive("income") else "card"
    if total["signed"] < MIN_ROWS:
        return None
    # A shop's account also has many credits, and a balance.
    has_other_signs = total["purchases"] >= MIN_ROWS or mostly_positive("income") or total["balances"]
    return "card" if mostly_positive("signed") and not has_other_signs else "account"


def _decide(
    layout: str, look: str | None, known: Mapping[str, bool], settings: InputSettings, *, training: bool
) -> tuple[bool, str | None]:
    """Whether positive amounts are money out, and the reason to refuse the files, if there is one."""
    if settings.sign != "auto":
        return settings.sign == "money_out_positive", None
    if look == "unsigned" and (training or layout not in known):
        return (
            False,
            f"purchases and income are both positive. Name a flag under [input.columns]. Or: {REMEDY}.",
        )
    if layout in known:
        return known[layout], None
    usual = set(known.values()) or {False}
    if len(usual) > 1 or (look and {look == "card"} != usual):
        return False, f"the portfolio does not show what a positive amount means in this layout. {REMEDY}."
    return usual.pop(), None
