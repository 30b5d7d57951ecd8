"""A table's header, and what each of its columns means."""

from collections.abc import Mapping
from functools import cached_property
from typing import Self

from pydantic import BaseModel, ConfigDict

from txscore_core.ingest.layout.names import name_key

MONEY = ("amount", "debit", "credit")
MEMO_ROLES = ("memo", "second_memo")
NUMBERS = (*MONEY, "fee", "balance")


class Layout(BaseModel):
    """Names give a first layout, which the cells and the balances then complete. Columns count from 0."""

    model_config = ConfigDict(frozen=True)

    names: tuple[str, ...]
    """Empty texts where the file has no header."""
    roles: tuple[tuple[str, int], ...]
    separator: str = ""
    source: str = ""
    """A format, such as OFX, that gave the roles and the signs itself."""
    settings: int | None = None
    """The entry of `input.layouts` that applies."""
    fees: tuple[tuple[int, int], ...] = ()
    """Columns of costs on top of the amount, each with the sign that it takes there."""
    balance_per_account: bool = False
    balance_in_date_order: bool = False
    balance_before_row: bool = False
    balance_in_titles: bool = False
    by_content: tuple[str, ...] = ()
    """The roles that no name gave, and that were inferred from their cells."""
    by_balances: tuple[str, ...] = ()
    """The roles that were chosen because the balances add up."""

    @cached_property
    def columns_key(self) -> str:
        """The same for files with the same columns, in any order or format."""
        if any(self.names) or "date" not in self.by_content:
            return " ".join(sorted(filter(None, map(name_key, self.names)))) or "no header"
        return " ".join([f"{len(self.names)} columns", *(f"{r} {at}" for r, at in self.roles if r in ("date", *MONEY))])

    @cached_property
    def key(self) -> str:
        """The separator counts, as `;` and `,` files with one header seldom share a decimal mark."""
        return f"{self.columns_key} {self.separator}".rstrip(" ")

    @property
    def is_guessed(self) -> bool:
        """Whether no name says which columns hold the money."""
        return set(MONEY).intersection(dict(self.roles)) <= {*self.by_content, *self.by_balances}

    def title(self, position: int) -> str:
        if self.balance_in_titles and position == len(self.names) - 1:
            return "the lines above the header"
        return self.names[position] or f"column {position + 1}"

    def changed(self, **fields: object) -> Self:
        return self.model_validate({name: getattr(self, name) for name in type(self).model_fields} | fields)

    def with_roles(self, roles: Mapping[str, int | None], evidence: str) -> Self:
        """Gives roles to columns, which lose those that they had. None takes a role away.

        `evidence` is "by_content" or "by_balances".
        """
        old = dict(self.roles)
        kept = {role: at for role, at in old.items() if role not in roles and at not in roles.values()}
        given = {role: at for role, at in roles.items() if at is not None}
        new = sorted({*getattr(self, evidence), *(role for role, at in given.items() if old.get(role) != at)})
        return self.changed(roles=tuple((kept | given).items()), **{evidence: tuple(new)})
