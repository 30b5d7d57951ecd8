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


class Corrections(BaseModel):
    """How to take one run's parsed rows. The lists hold the numbers of files."""

    model_config = ConfigDict(frozen=True)

    month_first: list[int]
    decimal_comma: list[int]
    money_out_positive: list[int]
    balance_is_debt: list[int]
    unreadable_clients: list[str]
