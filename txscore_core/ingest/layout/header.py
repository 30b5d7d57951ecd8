"""Finds a table's header, and which column plays which role."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from pydantic import BaseModel, ConfigDict

from txscore_core.errors import InputError, private, setting
from txscore_core.settings.input import Column, InputSettings

HEADER_SEARCH_ROWS = 60
MAX_COLUMNS = 5_000
# A title such as "Date, 01/03/2024, Amount, 120" names the columns too.
A_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+( [\d:]+)?")
MONEY = ("amount", "debit", "credit")
NUMBERS = (*MONEY, "balance")

# Usual names by role, best first. Case, spacing, punctuation and a unit in brackets do not count.
CLIENT = (
    "client id, case id, customer id, client, customer, client number, client no, customer number, "
    "customer no, cust id, applicant id, applicant, borrower id, borrower, user id, case, account id"
)
TRANSACTION_NAMES = {
    "client_id": CLIENT,
    "date": "transaction date, date, trans date, txn date, tx date, date of transaction, booking date, "
    "book date, booked, posting date, posted date, post date, date posted, date processed, "
    "completed date, operation date, entry date, payment date, transaction date time, date time, "
    "transaction time, timestamp, value date",
    "amount": "amount, sum, transaction amount, txn amount, tx amount, amt, billing amount, value",
    "debit": "debit, debits, debit amount, withdrawal, withdrawals, withdrawal amount, withdrawal amt, "
    "money out, paid out, amount out, outflow, out, dr",
    "credit": "credit, credits, credit amount, deposit, deposits, deposit amount, deposit amt, "
    "money in, paid in, amount in, inflow, in, cr",
    "flag": "debit credit, credit debit, debit or credit, credit or debit, dc, cd, dk, dr cr, cr dr, "
    "debit credit flag, credit debit flag, dc flag, dr cr flag, debit credit indicator, "
    "credit debit indicator, dc indicator, dr cr indicator, cr dr flag, cr dr indicator, "
    "debit credit code, credit debit code, cdt dbt ind, in out",
    "type": "direction, indicator, sign, transaction type, txn type, type, entry type, flag",
    "category": "category, transaction category, category name, spending category, merchant category, "
    "class, subcategory",
    "mcc": "mcc, mcc code, merchant category code",
    "balance": "balance, running balance, running bal, account balance, balance after, "
    "balance after transaction, closing balance",
    "currency": "currency, currency code, ccy",
    "status": "status, transaction status, state",
    "account": "account number, account no, iban, account id, account, card number, account name",
    "description": "description, details, transaction description, narrative, particulars, payee, merchant, memo",
}
# These only give hints, so the first of several columns will do.
HINTS = ("type", "status", "account", "description")
LABEL_NAMES = "default, defaulted, is default, default flag, defaulter, target, label, bad"
DECISION_NAMES = "as of, as of date, application date, decision date, loan date, applied, applied on"
TARGET_NAMES = {
    "client_id": f"{CLIENT}, id",
    "as_of": f"{DECISION_NAMES}, date of application, origination date, score date, "
    "cutoff date, observation date, snapshot date, reference date, approval date, contract date, "
    "loan start date, disbursement date, issue date, date",
    "default": LABEL_NAMES,
}


@lru_cache(maxsize=1 << 16)
def name_key(name: str) -> str:
    """A name without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _bare(name: str) -> str:
    return name_key(re.sub(r"\(.*?\)|\[.*?\]|[ _,]+(in )?(eur|usd|gbp|chf)$", "", name, flags=re.IGNORECASE))


@lru_cache
def _usual(names: str) -> tuple[str, ...]:
    return tuple(map(name_key, names.split(",")))


class Layout(BaseModel):
    """A header, and the position of each role in it. A file with no header has empty names."""

    model_config = ConfigDict(frozen=True)

    names: tuple[str, ...]
    roles: tuple[tuple[str, int], ...]
    separator: str = ""

    @cached_property
    def columns_key(self) -> str:
        """The same for files with the same columns, in any order or format."""
        return " ".join(sorted(filter(None, map(name_key, self.names)))) or "no header"

    @cached_property
    def key(self) -> str:
        """The separator counts, as `;` and `,` files with one header seldom share a decimal mark."""
        return f"{self.columns_key} {self.separator}".rstrip(" ")

    def title(self, position: int) -> str:
        return self.names[position] or f"column {position + 1}"


class NotAStatementError(InputError):
    """A targets, applications or scores file that lies among the statements."""


@dataclass(frozen=True)
class HeaderFinder:
    """The kind of table to look for: its roles, and which sets of them make a header."""

    usual: Mapping[str, str]
    chosen: Mapping[str, Column]
    lacks: Callable[[Collection[str]], list[str]]
    section: str
    sheet: str | None
    known: dict[tuple[str, ...], Layout | None] = field(default_factory=dict)

    def header(self, cells: Sequence[str], separator: str = "") -> Layout | None:
        """The layout that these cells announce, or None when they are no header."""
        key = (separator, *cells)
        if key not in self.known:
            names = tuple(cell.strip() for cell in cells)
            roles = self._roles(names)
            is_header = self._is_whole(roles) and not ("date" in roles and any(map(A_DATE.fullmatch, names)))
            self.known[key] = self._layout(names, roles, separator) if is_header else None
        return self.known[key]

    def headerless(self, rows: Iterable[Sequence[str]], separator: str = "") -> Layout:
        """The layout from positions alone. Without them, explains why no row is a header."""
        rows = list(rows)
        names = ("",) * max(map(len, rows), default=0)
        if not self.lacks(roles := self._roles(names)):
            return self._layout(names, roles, separator)
        if not any(cell.strip() for row in rows for cell in row):
            raise InputError("the file is empty. Export it again.")
        best = max(rows, key=lambda row: (len(self._roles(row)), sum(map(bool, row))))
        if self.section == "columns" and self._lists_applications(best):
            raise NotAStatementError("it lists applications, not transactions.")
        if not (missing := self.lacks(self._roles(best))):
            raise InputError("a column's name holds another separator (tab, ; or |). Take it out of the name.")
        example = ", ".join(setting(f"input.{self.section}.{role}") for role in missing)
        shown = ", ".join(repr(cell[:30]) for cell in best[:12])
        raise InputError(
            f"found no {' and no '.join(missing)} column among {shown if self._roles(best) else private(shown)}. "
            f"Give {example}: a name, or a position from 1 if there is no header."
        )

    def _lists_applications(self, header: Sequence[str]) -> bool:
        """A statement with an unknown date or amount name must not pass for one, as it would go unread."""
        names = set(filter(None, map(_bare, header)))
        ids = names.intersection(_usual(TARGET_NAMES["client_id"]))
        has_money = any(role in MONEY for role in self._roles(header))
        telling = f"default, {DECISION_NAMES}" if has_money else f"{LABEL_NAMES}, {DECISION_NAMES}"
        return bool(ids) and (names == ids or not names.isdisjoint(_usual(telling)))

    def _is_whole(self, roles: Mapping[str, list[int]]) -> bool:
        """Positions match any row, so the names must supply something that is needed."""
        by_position = [role for role in roles if isinstance(self.chosen.get(role), int)]
        by_name = [role for role in roles if role not in by_position]
        return not self.lacks(roles) and bool(self.lacks(by_position) or len(by_name) > 1)

    def _roles(self, names: Sequence[str]) -> dict[str, list[int]]:
        """Every position that each role's best name has. The user's choices come first."""
        roles: dict[str, list[int]] = {}
        for role, choice in self.chosen.items():
            if isinstance(choice, int):
                roles[role] = [choice - 1] if choice <= len(names) else []
            elif choice:
                exact = [at for at, name in enumerate(names) if name.strip() == choice]
                roles[role] = exact or [at for at, name in enumerate(names) if name_key(name) == name_key(choice)]
        taken = {at for places in roles.values() for at in places}
        free: dict[str, list[int]] = {}
        for at, name in enumerate(names):
            if at not in taken:
                free.setdefault(_bare(name), []).append(at)
        for role, usual in self.usual.items():
            if not roles.get(role) and self.chosen.get(role) != "":
                roles[role] = next((free.pop(name) for name in _usual(usual) if name in free), [])
        return {role: places for role, places in roles.items() if places}

    def _layout(self, names: tuple[str, ...], roles: dict[str, list[int]], separator: str) -> Layout:
        if len(names) > MAX_COLUMNS:
            raise InputError(f"it has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}.")
        roles = {role: places for role, places in roles.items() if role not in self._outranked(roles)}
        for role, places in roles.items():
            if len(places) > 1 and role not in HINTS:
                rivals = " and ".join(f"{names[at]!r} (position {at + 1})" for at in places)
                raise InputError(
                    f"{rivals} could each be the {role}. Choose one as {setting(f'input.{self.section}.{role}')}."
                )
        if "amount" in roles and "flag" not in roles and "type" not in roles and any(names):
            beside = roles["amount"][0] + 1  # Card statements put CR in a nameless column here.
            roles |= {"type": [beside]} if names[beside : beside + 1] == ("",) else {}
        first = tuple((role, roles[role][0]) for role in self.usual if role in roles)
        return Layout(names=names, roles=first, separator=separator)

    def _outranked(self, roles: Collection[str]) -> set[str]:
        """Debit and credit columns beat an amount beside them, which may be unsigned."""
        if "debit" in roles and "credit" in roles and not (self.chosen.get("amount") and "amount" in roles):
            return {"amount", "flag", "type"}
        return {"debit", "credit"} | ({"type"} if "flag" in roles else set())


def transactions_finder(settings: InputSettings) -> HeaderFinder:
    def lacks(roles: Collection[str]) -> list[str]:
        has_amount = "amount" in roles or ("debit" in roles and "credit" in roles)
        return [role for role, found in [("date", "date" in roles), ("amount", has_amount)] if not found]

    return HeaderFinder(TRANSACTION_NAMES, dict(settings.columns), lacks, "columns", settings.sheet)


def targets_finder(settings: InputSettings, needed: Sequence[str]) -> HeaderFinder:
    def lacks(roles: Collection[str]) -> list[str]:
        return [role for role in needed if role not in roles]

    finder = HeaderFinder(TARGET_NAMES, dict(settings.targets), lacks, "targets", settings.sheet)
    if isinstance(name := settings.columns.client_id, str) and name:
        return replace(finder, usual={**TARGET_NAMES, "client_id": f"{name}, {TARGET_NAMES['client_id']}"})
    return finder
