"""Recognises card exports, which list purchases, and often the debt, as positive numbers."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from txscore_core.errors import setting
from txscore_core.ingest.layout.conventions import Conventions
from txscore_core.ingest.notes import SIGN_COUNTS, SIGNS
from txscore_core.settings.input import InputSettings

# Words in a category or description. Bills and repayments tell only on negative rows: a landlord's rent is income.
PURCHASES = "grocer|supermarket|restaurant|dining|food|fuel|petrol|shopping|retail|cloth|pharmac|purchase"
INCOME = (
    r"^(?:salary|salaries|wages?|payroll|paycheck)|income$|^incoming|sales$|takings|revenue|payout|settlement"
    r"|allowance|(?:payment|transfer) from|customer payment"
)
BILLS = r"^rent|tax|supplier|stock|utilit|electric|insurance|withdraw|^atm|wages|payroll|mortgage|^loan"
REPAYMENTS = "thank you|payment received|autopay|^repayment$"
# A convention is recognised from at least this much, by a majority of at least this share.
MIN_ROWS, MIN_CLIENTS, CLEAR_SHARE = 20, 5, 0.75
SAMPLE_ROWS = 500_000
REMEDY = f"Set {setting('input.sign', 'money_in_positive')}, or money_out_positive"
DOUBTS = {
    "unsigned": f"purchases and income are both positive. Name {setting('input.columns.flag')}. Or: {REMEDY}.",
    "unclear": f"most amounts are positive, and nothing shows whether they are purchases or income. {REMEDY}.",
}


def count_signs(rows: pl.DataFrame) -> pl.DataFrame:
    """SIGNS of parsed rows, which are in order of file and lack the columns that the files lack."""
    amount, file = pl.col("amount"), pl.col("file")
    signed = ~pl.col("directed") & (amount != 0)
    income, purchases = _mentions(rows, INCOME), _mentions(rows, PURCHASES)
    has_mcc = pl.col("mcc").is_not_null() if "mcc" in rows else False
    flags = {
        "signed": signed,
        "income": signed & income,
        "purchases": signed & (purchases & ~income | has_mcc),
    }
    flags |= {f"{kind}_positive": flag & (amount > 0) for kind, flag in flags.items()}
    for kind, pattern in [("bills", BILLS), ("repayments", REPAYMENTS)]:
        flags[kind] = signed & (amount < 0) & _mentions(rows, pattern)
    if "balance" in rows:
        flags["balances"] = pl.col("balance").is_not_null()
    counts = rows.lazy().select(file.set_sorted(), **flags).group_by("file").sum()
    zeros = {name: pl.lit(0, pl.UInt32) for name in SIGN_COUNTS if name not in flags}
    return counts.with_columns(**zeros).select(SIGNS.names()).collect(engine="in-memory")


def _mentions(rows: pl.DataFrame, pattern: str) -> pl.Expr:
    if isinstance(kind := rows.schema.get("category"), pl.Enum):
        words = kind.categories
        found = words.filter(words.str.contains(pattern)).to_list()
        return pl.col("category").is_in(found).fill_null(False) if found else pl.lit(False)
    if "description" not in rows:
        return pl.lit(False)
    # Free text is slow to search, and a file of mostly negative amounts raises no question.
    in_question = pl.col("amount").sign().sum().over("file") > 0
    return pl.when(in_question).then("description").str.contains(f"(?i){pattern}").fill_null(False)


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
    if saved is None and set(looks.values()) - {"account", None} and _count_clients(rows) < MIN_CLIENTS:
        looks = dict.fromkeys(looks)
    known = saved.money_out_positive if saved else {key: look == "card" for key, look in looks.items() if look}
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
    sample = rows.filter(pl.col("client_id").hash() % (count // SAMPLE_ROWS + 1) == 0).drop_nulls("balance").collect()

    def chained(sign: int) -> int:
        before = sample.select("client_id", (pl.col("balance") - sign * pl.col("amount")).round(2))
        return before.join(sample, on=["client_id", "balance"], how="semi").height

    return chained(1) >= chained(-1)


def _looks(total: Mapping[str, int]) -> str | None:
    """Whether a layout's rows look like an "account" or a "card", or raise one of DOUBTS. None when too few."""

    def mostly_positive(kind: str) -> bool:
        return total[kind] > 0 and total[f"{kind}_positive"] >= CLEAR_SHARE * total[kind]

    rows, purchases = total["signed"], total["purchases"]
    if rows < MIN_ROWS:
        return None
    if purchases >= MIN_ROWS and mostly_positive("purchases") and (mostly_positive("signed") or purchases > rows / 10):
        return "unsigned" if mostly_positive("income") else "card"
    if not mostly_positive("signed") or mostly_positive("income"):
        return "account"
    # Many small credits and a few large debits fit a shop as well as a card, so the debits must tell.
    negatives = rows - total["signed_positive"]
    if total["repayments"] > max(total["bills"], negatives / 4):
        return "card"
    spending = total["bills"] + (0 if mostly_positive("purchases") else purchases - total["purchases_positive"])
    return "account" if spending > negatives / 4 or (negatives and total["balances"]) else "unclear"


def _decide(
    layout: str, look: str | None, known: Mapping[str, bool], settings: InputSettings, *, training: bool
) -> tuple[bool, str | None]:
    """Whether positive amounts are money out, and the reason to refuse the files, if there is one."""
    if settings.sign != "auto":
        return settings.sign == "money_out_positive", None
    if look in DOUBTS and (training or layout not in known):
        return False, DOUBTS[look]
    if layout in known:
        return known[layout], None
    usual = set(known.values()) or {False}
    if len(usual) > 1 or (look and {look == "card"} != usual):
        return False, f"the portfolio does not show what a positive amount means in this layout. {REMEDY}."
    return usual.pop(), None
