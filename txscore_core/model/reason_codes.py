"""The reason code of an input, on each side of its typical value."""

import json
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple

from txscore_core.errors import InputError, setting
from txscore_core.features.catalogue import FEATURES, Input
from txscore_core.features.use_columns import name_words
from txscore_core.schema import USE

Side = Literal["low", "high", "missing"]
WORDING_FILE = "wording.json"  # The lender's own, by code. It is no part of the model's id.
OTHER, MISSING, APPLICATION = "other", "missing_information", "application"
FEATURE_OF = {feature.name + period: feature.name for feature in FEATURES for period in feature.periods}
# What a category with one of these roles, or of such a family, is cited as: for little of it, and for much.
SPENDING_CODES: Mapping[str | None, tuple[str | None, str | None]] = {
    "collections": (None, "debt_collection"),
    "penalty": (None, "penalty_fees"),
    "penalty fees": (None, "penalty_fees"),
    "gambling": (None, "gambling"),
    "cash": (None, "cash_withdrawals"),
    "bills": ("few_regular_payments", "high_commitments"),
    "loan": ("few_regular_payments", "high_debt_repayments"),
    "repayment": ("few_regular_payments", "high_debt_repayments"),
}
RECEIPT_CODES: Mapping[str | None, tuple[str | None, str | None]] = {
    "loan": (None, "new_borrowing"),
    "gambling": (None, "gambling"),
    "income": ("low_income", None),
    "repayment": ("low_repayments", None),
}


class Reason(NamedTuple):
    code: str
    name: str = ""  # What the wording's {name} stands for.


def reason_for(input_: Input, side: Side) -> Reason | None:
    """None where nobody could be told that such a value counts against them."""
    kind, _, name = input_.name.partition(":")
    if f"{kind}:" == USE:
        name = input_.family.strip("“”")
        return Reason("_".join([APPLICATION, *name_words(name)]), name)
    if side == "missing":
        return Reason(MISSING)
    if input_.name in FEATURE_OF:
        code = _feature_codes().get((input_.name, side)) or _feature_codes().get((FEATURE_OF[input_.name], side))
        return Reason(code) if code else None
    if kind == "spending_to_use":
        return Reason("low_activity" if side == "low" else "high_spending")
    if kind.endswith("_to_use"):  # The applicant's means as a share of a sum.
        return Reason("large_for_means", name) if side == "low" else None
    much = (side == "high") != (input_.unit == "recency")
    if input_.incoming:
        code = RECEIPT_CODES.get(input_.role, ("category_receipts_low", None))[much]
    else:
        code = SPENDING_CODES.get(input_.role or input_.family, ("category_low", "category_high"))[much]
    return Reason(code, name) if code else None


def customer_wording(reason: Reason, edits: Mapping[str, str]) -> str:
    general = APPLICATION if reason.code.startswith(APPLICATION) else reason.code
    wording = edits.get(reason.code) or edits.get(general) or codes()[general]["wording"]
    return wording.replace("{name}", reason.name.replace("_", " "))


def with_wording(model_files: Mapping[str, bytes], edits: Mapping[str, str]) -> dict[str, bytes]:
    check_codes(edits)
    wording = {**json.loads(model_files.get(WORDING_FILE, "{}")), **edits}
    return {**model_files, WORDING_FILE: json.dumps(wording, ensure_ascii=False, indent=1).encode()}


def check_codes(edits: Mapping[str, str]) -> None:
    if unknown := [code for code in edits if code not in codes() and not code.startswith(APPLICATION)]:
        raise InputError(
            f"{setting('reasons.wording')} has {unknown[0]!r}, which is no reason code. "
            f"The codes are {', '.join(codes())}."
        )


@cache
def codes() -> dict[str, dict[str, Any]]:
    return tomllib.loads(files(__package__).joinpath("reason_codes.toml").read_text(encoding="utf-8"))


@cache
def _feature_codes() -> dict[tuple[str, str], str]:
    sides = ("low", "high")
    return {(name, side): code for code, entry in codes().items() for side in sides for name in entry.get(side, ())}
