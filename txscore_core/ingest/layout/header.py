"""Finds where a table starts, and which roles its header names."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice

from txscore_core.errors import InputError, private, setting
from txscore_core.ingest.layout.layout import MONEY, NUMBERS, Layout
from txscore_core.ingest.layout.names import (
    TARGET_NAMES,
    TRANSACTION_NAMES,
    find_roles,
    listed,
    lists_applications,
    name_key,
)
from txscore_core.ingest.own_outputs import TableKind, kind_of
from txscore_core.ingest.values.shapes import is_date, is_number
from txscore_core.ingest.vocabulary import word_key
from txscore_core.settings.input import Column, InputSettings

Cells = Sequence[str]

HEADER_SEARCH_ROWS = 60
MAX_COLUMNS = 5_000
# This many rows with a date and a number outvote any titles that have both.
ENOUGH_ROWS = 12
# Two columns of one name leave these roles in doubt. For the others the first will do.
ONLY_ONE = ("client_id", "category", "mcc", "as_of", "default", "origination_date", "default_date", "days_past_due")


class NotAStatementError(InputError):
    """A targets, applications or scores file that lies among the statements."""


@dataclass(frozen=True)
class HeaderFinder:
    """The kind of table to look for: its roles, and which sets of them make a header."""

    usual: Mapping[str, str]
    lacks: Callable[[Collection[str]], list[str]]
    section: str
    settings: InputSettings
    known: dict[tuple[str, ...], Layout | None] = field(default_factory=dict)

    def header(self, cells: Cells, separator: str = "") -> Layout | None:
        """The layout that these cells announce, or None unless they name all that is needed."""
        if self.section == "columns" and any(map(is_date, cells)):
            return None  # A transaction, or a title such as "Date, 01/03/2024, Amount, 120".
        key = (separator, *cells)
        if key not in self.known:
            names = tuple(cell.strip() for cell in cells)
            entry = self._entry(names)
            is_header = self._is_whole(self._roles(names, entry), entry)
            self.known[key] = self._layout(names, separator) if is_header else None
        return self.known[key]

    def locate(self, rows: Sequence[Cells], separator: str = "") -> tuple[Layout, int]:
        """Where no row is a whole `header`: what is known of the layout, and how many rows stand above the table."""
        blank = ("",) * max(map(len, rows), default=0)
        if not self.lacks(self._roles(blank, None)):
            return self._layout(blank, separator), 0
        if not any(cell.strip() for row in rows for cell in row):
            raise InputError("the file is empty. Export it again.")
        if self.section == "columns" and (first := first_transaction(rows)):
            start, width = first
            above = next((at for at in reversed(range(start)) if _may_be_header(rows[at], rows[start])), None)
            if above is None:
                return self._layout(("",) * width, separator), 0
            return self.named(rows[above], separator), above + 1
        raise self.no_header(max(rows, key=lambda row: (len(self._roles(row, None)), sum(map(bool, row)))))

    def named(self, cells: Cells, separator: str = "") -> Layout:
        """The layout under a row that is known to be the header. A statement's cells may tell what its names do not."""
        if layout := self.header(cells, separator):
            return layout
        if not self.lacks(self._roles(blank := ("",) * len(cells), None)):
            return self._layout(blank, separator)
        if isinstance(error := self.no_header(cells), NotAStatementError) or self.section != "columns":
            raise error
        return self._layout(tuple(cell.strip() for cell in cells), separator)

    def role_names(self, names: Cells) -> set[str]:
        """The roles that these names give."""
        return set(self._roles(names, self._entry(names)))

    def no_header(self, cells: Cells) -> InputError:
        """Says why the likeliest row is no header."""
        roles = self._roles(cells, self._entry(cells))
        is_ours = kind_of(cells) not in (None, TableKind.LEDGER)
        has_money = not roles.keys().isdisjoint(MONEY)
        if self.section == "columns" and (is_ours or lists_applications(cells, has_money=has_money)):
            return NotAStatementError("it lists applications, not transactions.")
        if not (missing := self.lacks(roles)):
            return InputError("a column's name holds another separator (tab, ; or |). Take it out of the name.")
        shown = ", ".join(repr(cell[:30]) for cell in cells[:12])
        is_data = not roles or any(map(is_number, cells))
        return InputError(missing_columns(missing, private(shown) if is_data else shown, self.section))

    @cached_property
    def _role_of(self) -> dict[str, str]:
        return {name: role for role, names in reversed(list(self.usual.items())) for name in listed(names)}

    def _entry(self, names: Cells) -> int | None:
        """The first of the settings' layouts that fits."""
        found = set(map(name_key, names))
        for number, layout in enumerate(self.settings.layouts if self.section == "columns" else ()):
            if (
                found.issuperset(map(name_key, layout.header))
                if layout.header
                else names == ("",) * (layout.width or 0)
            ):
                return number
        return None

    def _chosen(self, entry: int | None) -> dict[str, Column]:
        section = getattr(self.settings.for_layout(entry), self.section)
        return {role: choice for role, choice in section if role in self.usual}

    def _roles(self, names: Cells, entry: int | None) -> dict[str, list[int]]:
        return find_roles(names, self.usual, self._role_of, self._chosen(entry))

    def _is_whole(self, roles: Collection[str], entry: int | None) -> bool:
        """Positions match any row, so the names must supply something that is needed."""
        by_position = [role for role, choice in self._chosen(entry).items() if isinstance(choice, int)]
        by_name = [role for role in roles if role not in by_position]
        return not self.lacks(roles) and bool(entry is not None or self.lacks(by_position) or len(by_name) > 1)

    def _layout(self, names: tuple[str, ...], separator: str) -> Layout:
        if len(names) > MAX_COLUMNS:
            raise InputError(f"it has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}.")
        roles = self._roles(names, entry := self._entry(names))
        for role in ONLY_ONE:
            if len(roles.get(role, ())) > 1:
                raise InputError(rival_columns(names, roles[role], role, self.section))
        single = {role: places[0] for role, places in roles.items() if len(places) == 1 or role not in NUMBERS}
        if len(roles.get("flag", ())) > 1:  # As in "Amount, Dr/Cr, Balance, Dr/Cr".
            single["balance_flag"] = roles["flag"][1]
        single = _one_amount(single, self._chosen(entry))
        if "amount" in single and "flag" not in single and any(names):
            beside = single["amount"] + 1  # Card statements put CR in a nameless column here.
            single = ({"type": beside} if names[beside : beside + 1] == ("",) else {}) | single
        fees = ((single["fee"], -1),) if "fee" in single and self._chosen(entry)["fee"] else ()
        ordered = sorted(single.items(), key=lambda pair: [*self.usual, pair[0]].index(pair[0]))
        return Layout(names=names, roles=tuple(ordered), separator=separator, settings=entry, fees=fees)


def missing_columns(roles: Sequence[str], shown: str, section: str = "columns") -> str:
    remedy = " and ".join(setting(f"input.{section}.{role}") for role in roles)
    return (
        f"found no {' and no '.join(roles)} column among {shown}. "
        f"Give {remedy}: a name, or a position from 1 if there is no header."
    )


def rival_columns(names: Cells, places: Sequence[int], role: str, section: str = "columns") -> str:
    rivals = " and ".join(
        f"{names[at]!r} (position {at + 1})" if names[at] else f"column {at + 1}" for at in places[:6]
    )
    return f"{rivals} could each be the {role}. Choose one as {setting(f'input.{section}.{role}')}."


def first_transaction(rows: Sequence[Cells]) -> tuple[int, int] | None:
    """The first of the rows that have a number and, in the usual place, a date; and their usual width."""
    dated = ((number, at) for number, row in enumerate(rows) if (at := date_beside_number(tuple(row))) is not None)
    if not (found := list(islice(dated, ENOUGH_ROWS))):
        return None
    # Of shapes that are as common, the last is no title.
    shapes = Counter((at, len(rows[number])) for number, at in reversed(found))
    ((place, width), _), *_ = shapes.most_common()
    return next(number for number, at in found if at == place and 2 * len(rows[number]) > width), width


@lru_cache(maxsize=256)
def date_beside_number(cells: tuple[str, ...]) -> int | None:
    dates = [at for at, cell in enumerate(cells) if is_date(cell)]
    return dates[0] if dates and any(is_number(cell) for at, cell in enumerate(cells) if at not in dates) else None


def _may_be_header(cells: Cells, transaction: Cells) -> bool:
    """Words alone, over most of the columns that a transaction fills."""
    named = sum(bool(word_key(name) and cell.strip()) for name, cell in zip(cells, transaction, strict=False))
    has_values = any(is_date(cell) or is_number(cell) for cell in cells)
    return not has_values and named >= max(2, 0.7 * sum(bool(cell.strip()) for cell in transaction))


def _one_amount(roles: dict[str, int], chosen: Mapping[str, Column]) -> dict[str, int]:
    """Debit and credit columns beat an amount beside them, which may be unsigned. A net amount holds its fee."""
    net, is_chosen = roles.pop("net", None), bool(chosen.get("amount")) and "amount" in roles
    if "debit" in roles and "credit" in roles and not is_chosen:
        unused = {"amount", "flag", "type"}
        roles |= {"second_amount": roles["amount"]} if "amount" in roles else {}
    elif net is not None and not (is_chosen or chosen.get("fee")) and ("fee" in roles or "amount" not in roles):
        unused, roles["amount"] = {"debit", "credit", "fee"}, net
    else:
        unused = {"debit", "credit"} if "amount" in roles else set()
    unused |= {"type"} if "flag" in roles else set()
    return {role: at for role, at in roles.items() if role not in unused}


def lacking(roles: Collection[str]) -> list[str]:
    """What a statement needs besides these roles."""
    has_amount = "amount" in roles or "net" in roles or ("debit" in roles and "credit" in roles)
    return [role for role, found in [("date", "date" in roles), ("amount", has_amount)] if not found]


def transactions_finder(settings: InputSettings) -> HeaderFinder:
    return HeaderFinder(TRANSACTION_NAMES, lacking, "columns", settings)


def targets_finder(settings: InputSettings, needed: Sequence[str]) -> HeaderFinder:
    """Goes by names alone."""

    def lacks(roles: Collection[str]) -> list[str]:
        return [role for role in needed if role not in roles]

    usual = dict(TARGET_NAMES)
    if isinstance(name := settings.columns.client_id, str) and name:
        usual["client_id"] = f"{name}, {usual['client_id']}"
    return HeaderFinder(usual, lacks, "targets", settings)
