"""The `[features]` section."""

from typing import Annotated, Literal

from pydantic import AfterValidator, StringConstraints

from txscore_core.settings.base import Section

# In order of precedence, for a category whose words point to several roles.
Role = Literal[
    "sensitive",
    "refund",
    "collections",
    "penalty",
    "gambling",
    "repayment",
    "loan",
    "transfer",
    "cash",
    "income",
    "bills",
    "essentials",
    "ordinary",
]
SpendingGroup = Literal[
    "business services",
    "cars and fuel",
    "cash",
    "clothing",
    "education and public services",
    "entertainment",
    "financial services",
    "groceries",
    "health",
    "home",
    "personal services",
    "restaurants",
    "shops",
    "transport",
    "travel",
    "utilities and housing",
]


def _has_letters(payee: str) -> str:
    if not any(map(str.isalpha, payee)):
        raise ValueError("a payee needs letters, because numbers are taken for references")
    return payee


def _ascending(codes: str) -> str:
    if codes[:4] > codes[-4:]:
        raise ValueError(f"the range {codes} must start with its lower code")
    return codes


MccRange = Annotated[str, StringConstraints(pattern=r"^[0-9]{4}(-[0-9]{4})?$"), AfterValidator(_ascending)]
Words = Annotated[str, StringConstraints(pattern=r"[^\W_]")]
Payee = Annotated[str, AfterValidator(_has_letters)]


class FeatureSettings(Section):
    """What payees, categories and merchant category codes (MCCs) mean. These entries override the built-in ones."""

    payee_roles: dict[Payee, Role] = {}  # noqa: RUF012
    """The role of every transaction whose payee or description holds these words, such as `"acme" = "income"`."""
    payee_groups: dict[Payee, SpendingGroup] = {}  # noqa: RUF012
    """The spending group of such transactions, such as `"joe's" = "restaurants"`."""
    category_roles: dict[Words, Role] = {}  # noqa: RUF012
    """The role of every category that holds a word or phrase, such as `"miete" = "bills"`."""
    mcc_roles: dict[MccRange, Role] = {}  # noqa: RUF012
    """The role of an MCC or a range of them, such as `"7800-7802" = "gambling"`."""
    mcc_groups: dict[MccRange, Words] = {}  # noqa: RUF012
    """The spending group of an MCC or a range of them, such as `"5995" = "pets"`."""
    built_in_tables: bool = True
    """Off, the tables above replace the built-in ones and the text model, the list of sensitive spending included."""
    fold_sensitive: bool = True
    """Fold spending that reveals health, religion, politics, union membership or sex life into `other`."""

    @property
    def hides_sensitive(self) -> bool:
        """Whether anything is folded: tables that replace the built-in ones may call nothing sensitive."""
        own_roles = {*self.payee_roles.values(), *self.category_roles.values(), *self.mcc_roles.values()}
        return self.fold_sensitive and (self.built_in_tables or "sensitive" in own_roles)
