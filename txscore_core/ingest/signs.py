"""Recognises card exports, which list purchases, and often the debt, as positive numbers."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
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
REMEDY = 'Set sign = "money_in_positive" or "money_out_positive" under [input]'


def count_signs(rows: pl.DataFrame) -> pl.DataFrame:
    """SIGNS of parsed rows, in their files' order. They lack the optional columns that the files lack."""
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
        step = pl.when(file == file.shift()).then(pl.col("balance").diff())
        for name, move in [("balance_follows", step), ("balance_opposes", -step)]:
            # Oldest first, a step is this row's amount; newest first, it undoes the row above.
            flags[name] = ((move - amount).abs() < 0.005) | ((move + amount.shift()).abs() < 0.005)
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
    layout_of: Mapping[int, str],
    settings: InputSettings,
    saved: Conventions | None,
    count_clients: Callable[[], int],
) -> SettledSigns:
    """Training decides by layout, over the whole portfolio; scoring only follows what it saved."""
    by_layout: dict[str, list[int]] = defaultdict(list)
    for at, file in enumerate(signs["file"]):
        by_layout[layout_of[file]].append(at)
    frames = {layout: signs[places] for layout, places in by_layout.items()}
    totals = {layout: frame.sum().row(0, named=True) for layout, frame in frames.items()}
    looks = {layout: _looks(total) for layout, total in totals.items() if total["signed"]}
    if (
        any(look in ("card", "unsigned") for look in looks.values())
        and count_clients() < MIN_CLIENTS
        and not saved
    ):
        looks = dict.fromkeys(looks, None)
    known = (
        saved.money_out_positive if saved else {key: look == "card" for key, look in looks.items() if look}
    )
    settled = SettledSigns({}, {}, [], [], {})
    for layout, frame in frames.items():
        signed_files = frame.filter(pl.col("signed") > 0)["file"].to_list()
        flips = False
        if signed_files:
            flips, doubt = _decide(layout, looks[layout], known, settings, training=saved is None)
            settled.money_out_positive[layout] = flips
            settled.flipped_amounts.extend(signed_files if flips else [])
            settled.doubts.update(dict.fromkeys(signed_files, doubt) if doubt else {})
        if totals[layout]["balance_follows"] + totals[layout]["balance_opposes"] or saved:
            debts = _files_of_debt(frame, signed_files if flips else [], layout, saved)
            settled.balance_is_debt[layout] = bool(debts)
            settled.flipped_balances.extend(debts)
    return settled


def _looks(total: Mapping[str, int]) -> str | None:
    """Whether a layout's rows look like an "account", a "card" or "unsigned"; None when too few."""

    def mostly_positive(kind: str) -> bool:
        return total[kind] > 0 and total[f"{kind}_positive"] >= CLEAR_SHARE * total[kind]

    if total["purchases"] >= MIN_ROWS and mostly_positive("purchases"):
        return "unsigned" if mostly_positive("income") else "card"
    if total["signed"] < MIN_ROWS:
        return None
    # A shop's account also has many credits, but it has a balance that they raise.
    has_other_signs = total["purchases"] >= MIN_ROWS or mostly_positive("income") or total["balance_follows"]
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


def _files_of_debt(
    signs: pl.DataFrame, flipped: Sequence[int], layout: str, saved: Conventions | None
) -> list[int]:
    """The files whose balance falls when money comes in."""
    against = pl.col("balance_opposes").cast(pl.Int64) - pl.col("balance_follows")
    debt = pl.when(pl.col("file").is_in(flipped)).then(-against).otherwise(against)
    if saved is None:
        is_debt = debt.sum() > 0
    elif layout in saved.balance_is_debt:
        is_debt = pl.lit(saved.balance_is_debt[layout])
    else:
        is_debt = debt.sum().over("file") > 0
    return signs.filter(is_debt)["file"].to_list()
