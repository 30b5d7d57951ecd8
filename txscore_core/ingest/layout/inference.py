"""Gives the roles that the header does not name to columns, by their content."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

from txscore_core.errors import private, setting
from txscore_core.ingest.layout.cells import ParsedCells
from txscore_core.ingest.layout.content import FEW, MOST, Content, Kind, contents
from txscore_core.ingest.layout.header import lacking, missing_columns, rival_columns
from txscore_core.ingest.layout.layout import Layout
from txscore_core.ingest.layout.names import ACCOUNT_ID, has_hint, is_money, is_no_amount
from txscore_core.ingest.vocabulary import word_key

Contents = Mapping[int, Content]
Roles = tuple[tuple[str, int], ...]

# Enough to tell what a column holds, where names have given the date and the amount.
SAMPLE_ROWS = 100
# The search by the balances tries no more columns than this.
MAX_SPARE_COLUMNS = 12
# Columns that are named for these may hold something else.
LOOSE_ROLES = ("type", "flag", "currency", "second_amount")
CHECKED_ROLES = ("description", "account")
ID_AS_NAME = re.compile(r"(?!(19|20)\d\d(\d\d){0,2}$)[A-Za-z]{0,4}[-_]?\d+")
MAYBE_CLIENTS = (
    "column 1 may hold the ids of several clients. If it does, set "
    f"{setting('input.columns.client_id', 1)}; if not, set {setting('input.columns.client_id', '')}."
)


class Spare(NamedTuple):
    """What the balances may choose from, and what is wrong with the files unless they do."""

    numbers: tuple[int, ...] = ()
    amounts: tuple[Roles, ...] = ()
    words: tuple[int, ...] = ()
    doubt: str | None = None


def infer_layouts(cells: ParsedCells) -> Iterator[tuple[ParsedCells, Spare]]:
    """The files in groups, each under its completed layout. A group with no date or no amount has a `doubt`."""
    layout, roles = cells.layout, cells.roles
    named = {at for role, at in layout.roles if role not in LOOSE_ROLES and not _is_account_id(layout, role)}
    free = [at for at in range(len(layout.names)) if at not in named]
    checked = [*CHECKED_ROLES, *(["debit", "credit"] if lacking(roles) else [])]
    columns = [*free, *(roles[role] for role in checked if role in roles)]
    if layout.source or not (free or lacking(roles) or ("account" in roles and "client_id" not in roles)):
        yield cells, Spare()
        return
    found = dict(contents(cells.table, columns, None if lacking(roles) else SAMPLE_ROWS)) if columns else {}
    groups: dict[tuple[tuple[tuple[str, int | None], ...], Spare], set[int]] = defaultdict(set)
    for run in cells.table.runs:
        given, spare = _infer(cells, found.get(run.file, {}), cells.owners[run.file])
        groups[tuple(given.items()), spare].add(run.file)
    for (given_roles, spare), files in groups.items():
        yield cells.only(files).under(layout.with_roles(dict(given_roles), "by_content")), spare


def _infer(cells: ParsedCells, found: Contents, owner: str | None) -> tuple[dict[str, int | None], Spare]:
    layout, roles, chosen = cells.layout, cells.roles, cells.settings.columns
    kinds: dict[Kind, list[int]] = defaultdict(list)
    for at, content in found.items():
        kinds[content.kind] += [at] if at not in map(roles.get, [*CHECKED_ROLES, "debit", "credit"]) else []
    given: dict[str, int | None] = {}
    if roles.get("currency") in kinds[Kind.DATE]:  # "Valuta" is a currency in Dutch, and a value date in German.
        given["currency"] = None
    if "date" not in roles:
        fullest = sorted(kinds[Kind.DATE], key=lambda at: found[at].filled < found[at].rows)
        given |= dict(zip(["date", "second_date"], fullest, strict=False))
    if _is_account_id(layout, "client_id") and _holds_accounts(cells, found.get(roles["client_id"]), owner):
        given["account"] = roles["client_id"]
    elif "client_id" not in roles and not chosen.account and _is_counterparty(found.get(roles.get("account", -1))):
        given["account"] = None
    offers = {
        "status": kinds[Kind.STATUS],
        "flag": [at for at in kinds[Kind.FLAG] if "amount" in roles or "debit" not in roles if _is_flag(found[at])],
        "currency": kinds[Kind.CURRENCY] if len(kinds[Kind.CURRENCY]) == 1 and not any(layout.names) else [],
    }
    for role, columns in offers.items():
        if columns and role not in roles and getattr(chosen, role) != "" and roles.get("type") != columns[0]:
            given["type" if role == "flag" else role] = columns[0]
    if (text := _description(cells, found, kinds[Kind.TEXT])) is not None:
        given["payee" if "description" in roles else "description"] = text
    money = sorted(kinds[Kind.MONEY] + [at for at in kinds[Kind.WHOLE_NUMBER] if is_money(layout.names[at])])
    money = [at for at in money if found[at].nonzero and not is_no_amount(layout.names[at])]
    unused = [at for at in kinds[Kind.EMPTY] + kinds[Kind.MONEY] if not found[at].nonzero]
    numbers = list(dict.fromkeys([*money, *kinds[Kind.WHOLE_NUMBER], *unused]))[:MAX_SPARE_COLUMNS]
    amounts = _amounts(roles, found, [at for at in numbers if found[at].nonzero] or numbers[:2])
    words = [
        at for at in kinds[Kind.TEXT] + kinds[Kind.FLAG] + kinds[Kind.WHOLE_NUMBER] if 1 < found[at].distinct <= FEW
    ]
    doubt = None
    if "amount" in lacking(roles):
        clear = [one for one in amounts if {at for _, at in one} >= set(money) and _fills(one, found)]
        clear = [] if sum(is_money(layout.names[at]) for at in money) > 1 else clear
        first = next(iter(clear or amounts), ())
        given |= {"debit": None, "credit": None} | dict(first)
        doubt = None if money and clear else _amount_doubt(layout, money)
    if "date" not in roles and "date" not in given:
        doubt = missing_columns(["date"], _shown(layout))
    elif not any(layout.names) and chosen.client_id is None and 0 in found and _may_be_clients(found[0]):
        amounts, doubt, given["date"] = (), MAYBE_CLIENTS, None
    return given, Spare(tuple(numbers), amounts, tuple(words[:MAX_SPARE_COLUMNS]), doubt)


def _amounts(roles: Mapping[str, int], found: Contents, numbers: list[int]) -> tuple[Roles, ...]:
    """Each column that could be the amount, and each two that could be debit and credit."""
    if ("debit" in roles) != ("credit" in roles):
        known, missing = ("debit", "credit") if "debit" in roles else ("credit", "debit")
        return tuple(((known, roles[known]), (missing, at)) for at in numbers)
    pairs = [
        (("debit", right), ("credit", left))
        if found[right].negative > found[left].negative
        else (("debit", left), ("credit", right))
        for left, right in combinations(sorted(numbers), 2)
        if right - left <= 2 and found[left].nonzero + found[right].nonzero <= 1.1 * found[left].rows
    ]
    if "amount" in roles and roles["amount"] + 1 in numbers:  # A header cell may span both columns.
        pairs.append((("debit", roles["amount"]), ("credit", roles["amount"] + 1)))
    return (*pairs, *((("amount", at),) for at in numbers))


def _fills(amount: Roles, found: Contents) -> bool:
    """Whether the columns give nearly every row one number. Two that mix signs may be two currencies."""
    columns = [found[at] for _, at in amount]
    if len(columns) == 2 and any(0 < column.negative < column.nonzero for column in columns):
        return False
    return MOST <= sum(column.nonzero for column in columns) / columns[0].rows <= 1.1


def _amount_doubt(layout: Layout, money: list[int]) -> str:
    if len(money) > 1:
        return rival_columns(layout.names, money, "amount")
    return missing_columns(["amount"], _shown(layout))


def _shown(layout: Layout) -> str:
    if not any(layout.names):
        return f"its {len(layout.names)} columns"
    names = ", ".join(repr(name[:30]) for name in layout.names[:12])
    return names if layout.roles else private(names)


def _is_flag(content: Content) -> bool:
    """A letter on every row, such as C for cleared, flags nothing."""
    has_both = content.debit_flags and content.credit_flags
    return bool(has_both or content.letters > content.filled)


def _description(cells: ParsedCells, found: Contents, texts: list[int]) -> int | None:
    """The first column of varied words, unless a named one has some."""
    roles, named = cells.roles, found.get(cells.roles.get("description", -1))
    is_extract = "category" in roles and "client_id" in roles  # A lender's own, whose other texts may be names.
    if (
        is_extract
        or "payee" in roles
        or cells.settings.columns.description is not None
        or (named and named.distinct > 1)
    ):
        return None
    least = 2 if "description" in roles else 1
    prose = [at for at in texts if at not in roles.values() and found[at].letters >= 3 * found[at].rows]
    prose = [at for at in prose if found[at].distinct >= least]
    return next((at for at in prose if found[at].variety >= MOST * max(found[one].variety for one in prose)), None)


def _is_counterparty(accounts: Content | None) -> bool:
    """Banks give the same names to the client's account and to the other side's."""
    return accounts is not None and (
        accounts.distinct > min(FEW, max(3, accounts.rows / 2)) or 0 < accounts.filled < MOST * accounts.rows
    )


def _may_be_clients(content: Content) -> bool:
    return (
        content.kind is Kind.WHOLE_NUMBER
        and content.filled == content.rows
        and 1 < content.distinct <= content.rows / 2
    )


def _is_account_id(layout: Layout, role: str) -> bool:
    at = dict(layout.roles).get(role)
    return role == "client_id" and at is not None and word_key(layout.names[at]) == word_key(ACCOUNT_ID)


def _holds_accounts(cells: ParsedCells, ids: Content | None, owner: str | None) -> bool:
    """Whether a column of account ids lists the accounts of the one client whom the file's path names."""
    if not ids or not owner or ids.distinct > FEW or cells.settings.columns.client_id or cells.settings.trust_names:
        return False
    is_own_file = bool(ID_AS_NAME.fullmatch(owner)) and (ids.distinct > 1 or ids.kind is Kind.TEXT)
    return is_own_file or has_hint(cells.layout.names, "money_out_positive")
