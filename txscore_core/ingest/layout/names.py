"""Which role a column's name stands for."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, lru_cache

from txscore_core.ingest.values.shapes import CODES
from txscore_core.ingest.vocabulary import TABLES, keys, pattern, word_key
from txscore_core.settings.input import Column

SMALL_UNITS = {100: pattern("hints", "hundredths"), 1_000: pattern("hints", "thousandths")}
SMALL_UNIT = rf"(?:{'|'.join(SMALL_UNITS.values())})(?:[ _]?units?)?"
UNIT = re.compile(rf"(?i)\(.*?\)|\[.*?\]|[ _,]+([ie]n )?({CODES}|euros?|{SMALL_UNIT})\W*$|^({CODES})[ _]+")
# Banks and aggregators give this name to an account, and lenders to a client.
ACCOUNT_ID = "account id"
# Usual names by role, best first, separated by commas.
CLIENT_NAMES = f"{TABLES['columns']['client_id']}, {ACCOUNT_ID}"
TRANSACTION_NAMES = TABLES["columns"] | {"client_id": CLIENT_NAMES, "second_date": TABLES["columns"]["date"]}
LABEL_NAMES = "default, defaulted, is default, default flag, defaulter, target, label, bad"
TARGET_NAMES = {
    "client_id": f"{CLIENT_NAMES}, id",
    "as_of": "as of, as of date, application date, decision date, loan date, applied, applied on, "
    "date of application, origination date, score date, cutoff date, observation date, snapshot date, "
    "reference date, approval date, contract date, loan start date, disbursement date, issue date, date",
    "default": LABEL_NAMES,
}
# The keys of names that a targets file or a loan book has, and a statement has not.
ABOUT_LOANS = re.compile(
    r"^asof|^(is|dateof|first)?default|^dpd$|pastdue|arrears|^applied|(application|decision|^loan(start)?)(date|day|dt)"
    r"|dateof(application|decision)|originat(ion|ed)|^funded|disburs|charged?off|writ(e|ten)off"
)


@lru_cache(maxsize=1 << 16)
def name_key(name: str) -> str:
    """A name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@cache
def listed(names: str) -> tuple[str, ...]:
    return tuple(map(word_key, names.split(",")))


def has_hint(names: Iterable[str], hint: str) -> bool:
    return not set(map(word_key, names)).isdisjoint(keys("hints", hint))


def has_part(name: str, hint: str) -> bool:
    return any(part in word_key(name) for part in keys("hints", hint))


@lru_cache(maxsize=1_024)
def is_no_amount(name: str) -> bool:
    """Whether a name marks numbers such as a foreign amount or a rate."""
    return any(word_key(word).startswith(keys("hints", "not_amount")) for word in re.split(r"[\W_]+", name))


def units_per_whole(name: str) -> int:
    """100 for a name such as `amount_cents`."""
    words = re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()
    found = (
        count for count, units in SMALL_UNITS.items() if re.search(rf"(?<![a-z])({units})(units?)?(?![a-z])", words)
    )
    return next(found, 1)


def is_description(name: str) -> bool:
    """Also for one of several, such as "Description 2"."""
    return word_key(name).rstrip("0123456789") in (*keys("columns", "payee"), *keys("columns", "description"))


@lru_cache(maxsize=1_024)
def money_role(name: str) -> str | None:
    """The role, if a name is a usual one for an amount, a debit or a credit."""
    role_of = {key: role for role in ("amount", "debit", "credit") for key in keys("columns", role)}
    return role_of.get(usual_key(name, role_of))


def usual_key(name: str, role_of: Mapping[str, str]) -> str:
    """The whole name if it is a usual one; else without its unit; else a half of a name in two languages."""
    if (whole := word_key(name)) in role_of:
        return whole
    bare = "" if is_no_amount(name) else UNIT.sub("", name)
    if role_of.get(word_key(bare), "amount") == "amount":  # As in "Amount (debit)".
        for inner in map(word_key, re.findall(r"[(\uff08](.*?)[)\uff09]", name)):
            if role_of.get(inner) in ("debit", "credit"):
                return inner
    halves = [word_key(half) for half in re.split(r"[/\n]", bare)]
    return halves[0] if word_key(bare) not in role_of and len(set(map(role_of.get, halves))) == 1 else word_key(bare)


def find_roles(
    names: Sequence[str], usual: Mapping[str, str], role_of: Mapping[str, str], chosen: Mapping[str, Column]
) -> dict[str, list[int]]:
    """Every position that each role's best name has. The user's choices come first."""
    roles: dict[str, list[int]] = {}
    for role, choice in chosen.items():
        if isinstance(choice, int):
            roles[role] = [choice - 1] if choice <= len(names) else []
        elif choice:
            exact = [at for at, name in enumerate(names) if name.strip() == choice]
            roles[role] = exact or [at for at, name in enumerate(names) if name_key(name) == name_key(choice)]
    taken = {at for places in roles.values() for at in places}
    free: dict[str, list[int]] = {}
    for at, name in enumerate(names):
        if name and at not in taken and (key := usual_key(name, role_of)) in role_of:
            free.setdefault(key, []).append(at)
    for role, role_names in usual.items():
        if free and not roles.get(role) and chosen.get(role) != "":
            roles[role] = next((free.pop(name) for name in listed(role_names) if name in free), [])
    return {role: places for role, places in roles.items() if places}


def lists_applications(names: Collection[str], *, has_money: bool) -> bool:
    """A statement with an unknown date or amount name must not pass for one, as it would go unread."""
    found = set(filter(None, (word_key(UNIT.sub("", name)) for name in names)))
    ids = found.intersection(listed(TARGET_NAMES["client_id"]))
    has_label = not has_money and not found.isdisjoint(listed(LABEL_NAMES))
    return bool(ids) and (found == ids or has_label or any(map(ABOUT_LOANS.search, found)))
