"""What training settles about how files are written. It is saved with the model."""

from pydantic import BaseModel, ConfigDict


class Conventions(BaseModel):
    """By layout. A layout is absent where its files gave no evidence, or disagreed."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    month_first: dict[str, bool] = {}
    decimal_comma: dict[str, bool] = {}
    money_out_positive: dict[str, bool] = {}
    balance_is_debt: dict[str, bool] = {}
    currency: str | None = None
    balances_add_up: dict[str, bool] = {}


class Statements(BaseModel):
    """Some statements: those in whole files, and those of single clients, each as "file client"."""

    model_config = ConfigDict(frozen=True)

    files: list[int] = []
    clients: list[str] = []


class Corrections(BaseModel):
    """How to take one run's parsed rows. The lists hold the numbers of files."""

    model_config = ConfigDict(frozen=True)

    month_first: list[int]
    decimal_comma: list[int]
    money_out_positive: Statements
    balance_is_reversed: Statements
    cards: Statements
    only_money_in: list[int]
    unreadable_clients: list[str]
