"""Gives the roles that the header does not name to columns, by their content."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

from txscore_core.errors import private, setting
from txscore_core.ingest.layout.cells import ParsedCells
from txscore_core.ingest.layout.content import FEW, MOST, CellKind, Content, contents
from txscore_core.ingest.layout.header import lacking, missing_columns, rival_columns
from txscore_core.ingest.layout.layout import MEMO_ROLES, Layout
from txscore_core.ingest.layout.names import ACCOUNT_ID, has_hint, has_part, is_description, is_no_amount, money_role
from txscore_core.ingest.vocabulary import word_key

Contents = Mapping[int, Content]
Kinds = dict[CellKind, list[int]]
Given = dict[str, int | None]
Roles = tuple[tuple[str, int], ...]

# Enough to tell what a column holds, where names have given the date and the amount.
SAMPLE_ROWS = 100
# The search by the balances tries no more columns than this.
MAX_SPARE_COLUMNS = 12
# Columns that are named for these may hold something else.
LOOSE_ROLES = ("type", "flag", "currency", "second_amount", "booked", "succeeded")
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


def _infer(cells: ParsedCells, found: Contents, owner: str | None) -> tuple[Given, Spare]:
    layout, roles = cells.layout, cells.roles
    kinds: Kinds = defaultdict(list)
    checked = {roles.get(role) for role in [*CHECKED_ROLES, "debit", "credit"]}
    for at, content in found.items():
        kinds[content.kind] += [] if at in checked else [at]
    money = kinds[CellKind.MONEY] + [at for at in kinds[CellKind.WHOLE_NUMBER] if money_role(layout.names[at])]
    money = sorted(at for at in money if found[at].nonzero and not is_no_amount(layout.names[at]))
    unused = [at for at in kinds[CellKind.EMPTY] + kinds[CellKind.MONEY] if not found[at].nonzero]
    numbers = list(dict.fromkeys([*money, *kinds[CellKind.WHOLE_NUMBER], *unused]))[:MAX_SPARE_COLUMNS]
    amounts = _amounts(layout, found, [at for at in numbers if found[at].nonzero] or numbers[:2])
    words = [
        at
        for kind in (CellKind.TEXT, CellKind.FLAG, CellKind.WHOLE_NUMBER)
        for at in kinds[kind]
        if 1 < found[at].distinct <= FEW
    ]
    given, doubt = _dates(roles, found, kinds) | _accounts(cells, found, owner) | _words(cells, found, kinds), None
    if "amount" in lacking(roles):
        has_rivals = [money_role(layout.names[at]) for at in money].count("amount") > 1
        clear = [one for one in amounts if {at for _, at in one} >= set(money) and _fills(one, found)]
        given |= {"debit": None, "credit": None} | dict(next(iter(clear or amounts), ()))
        doubt = None if money and clear and not has_rivals else _amount_doubt(layout, money)
    known = roles | given
    given |= _currency(cells, found, kinds, known.get("amount") or known.get("debit") or 0)
    if "date" not in roles and "date" not in given:
        doubt = missing_columns(["date"], _shown(layout))
    elif not any(layout.names) and cells.settings.columns.client_id is None and _may_be_clients(found.get(0)):
        doubt, given["date"] = MAYBE_CLIENTS, None  # With no date, no balance can lift this doubt.
    return given, Spare(tuple(numbers), amounts, tuple(words[:MAX_SPARE_COLUMNS]), doubt)


def _dates(roles: Mapping[str, int], found: Contents, kinds: Kinds) -> Given:
    """The fullest column, but not one with few days, such as the statement's own date."""
    most = max((found[at].distinct for at in kinds[CellKind.DATE]), default=0)
    fullest = sorted(
        kinds[CellKind.DATE], key=lambda at: (2 * found[at].distinct < most, found[at].filled < found[at].rows)
    )
    return {} if "date" in roles else dict(zip(["date", "second_date"], fullest, strict=False))


def _accounts(cells: ParsedCells, found: Contents, owner: str | None) -> Given:
    roles = cells.roles
    if _is_account_id(cells.layout, "client_id") and _holds_accounts(cells, found.get(roles["client_id"]), owner):
        return {"account": roles["client_id"]}
    is_checked = "account" in roles and "client_id" not in roles and not cells.settings.columns.account
    if not is_checked or not (accounts := found.get(roles["account"])):
        return {}
    follows_payee = "payee" in roles and word_key(cells.table.title("account")) == "iban" and accounts.distinct > 1
    return {"account": None} if follows_payee or _is_counterparty(accounts) else {}


def _words(cells: ParsedCells, found: Contents, kinds: Kinds) -> Given:
    """The status, the flag and the description."""
    roles, chosen, given = cells.roles, cells.settings.columns, Given()
    is_personal = "client_id" not in roles and not cells.settings.trust_names  # An extract has other statuses too.
    statuses = kinds[CellKind.STATUS] + [
        at
        for at in kinds[CellKind.TEXT]
        if is_personal and 1 < found[at].distinct <= FEW and has_part(cells.layout.names[at], "status")
    ]
    if statuses and "status" not in roles and chosen.status != "":
        given["status"] = statuses[0]
    elif kinds[CellKind.STATUS] and is_personal and chosen.status is None:
        given["second_status"] = statuses[0]
    flags = [at for at in kinds[CellKind.FLAG] if _is_flag(found[at])]
    if flags and roles.keys().isdisjoint(["flag", "debit"]) and chosen.flag != "" and roles.get("type") not in flags:
        given["type"] = flags[0]
    if (text := _description(cells, found, kinds[CellKind.TEXT])) is not None:
        given["payee" if "description" in roles else "description"] = text
    named = found.get(roles.get("description", -1))
    if "payee" in given and named and named.distinct == 1 and named.rows > 2:
        given["description"] = None
    names, taken = cells.layout.names, {*roles.values(), *given.values()}
    memos = [
        at
        for at in kinds[CellKind.TEXT]
        if at not in taken and (found[at].distinct > 1 or found[at].filled < found[at].rows)
    ]
    memos = [
        at
        for at in memos
        if is_description(names[at]) or (not any(names) and found[at].variety > 8 * found[at].distinct)
    ]
    return given | dict(zip(MEMO_ROLES, memos if chosen.description is None else [], strict=False))


def _currency(cells: ParsedCells, found: Contents, kinds: Kinds, amount: int) -> Given:
    """Whatever its name, the nearest column of currencies is the amount's, so that a mix of them is noticed."""
    named = cells.roles.get("currency")
    given: Given = {"currency": None} if named in kinds[CellKind.DATE] else {}  # "Valuta" is a value date in German.
    if cells.settings.columns.currency is not None or cells.settings.trust_names:
        return given
    full = [at for at in kinds[CellKind.CURRENCY] if found[at].filled == found[at].rows]
    names = cells.layout.names
    full = [at for at in full if not is_no_amount(names[at]) and not has_part(names[at], "other_side")]
    nearest = min(full, key=lambda at: abs(at - amount - 0.25), default=None)
    if nearest is not None and (named is None or given or (nearest == amount + 1 and found[nearest].distinct > 1)):
        return {"currency": nearest}
    return given


def _amounts(layout: Layout, found: Contents, numbers: list[int]) -> tuple[Roles, ...]:
    """Each two columns that could be debit and credit, and each that could be the amount."""
    roles = dict(layout.roles)
    if ("debit" in roles) != ("credit" in roles):
        known, missing = ("debit", "credit") if "debit" in roles else ("credit", "debit")
        return tuple(((known, roles[known]), (missing, at)) for at in numbers)

    def debit_first(at: int) -> tuple[bool, int, int]:
        return money_role(layout.names[at]) == "credit", -found[at].negative, at

    pairs = [
        tuple(zip(["debit", "credit"], sorted([left, right], key=debit_first), strict=True))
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


def _is_counterparty(accounts: Content) -> bool:
    """Banks give the same names to the client's account and to the other side's."""
    is_varied = accounts.distinct > min(FEW, max(3, accounts.rows / 2))
    return is_varied or 0 < accounts.filled < MOST * accounts.rows


def _may_be_clients(ids: Content | None) -> bool:
    return (
        ids is not None
        and ids.kind is CellKind.WHOLE_NUMBER
        and ids.filled == ids.rows
        and 1 < ids.distinct <= ids.rows / 2
    )


def _is_account_id(layout: Layout, role: str) -> bool:
    at = dict(layout.roles).get(role)
    return role == "client_id" and at is not None and word_key(layout.names[at]) == word_key(ACCOUNT_ID)


def _holds_accounts(cells: ParsedCells, ids: Content | None, owner: str | None) -> bool:
    """Whether a column of account ids lists the accounts of the one client whom the file's path names."""
    if not ids or not owner or ids.distinct > FEW or cells.settings.columns.client_id or cells.settings.trust_names:
        return False
    are_accounts = ids.distinct > 1 or ids.kind is CellKind.TEXT or has_hint(cells.layout.names, "aggregator")
    is_own_file = bool(ID_AS_NAME.fullmatch(owner)) and are_accounts
    return is_own_file or has_hint(cells.layout.names, "money_out_positive")
