"""The `[features]` section."""

from typing import Annotated, Literal

from pydantic import AfterValidator, StringConstraints

from txscore_core.settings.base import Section

# In order of precedence, for a category whose words point to several roles.
Role = Literal[
    "sensitive",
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


def _ascending(codes: str) -> str:
    if codes[:4] > codes[-4:]:
        raise ValueError(f"the range {codes} must start with its lower code")
    return codes


MccRange = Annotated[str, StringConstraints(pattern=r"^[0-9]{4}(-[0-9]{4})?$"), AfterValidator(_ascending)]
Words = Annotated[str, StringConstraints(pattern=r"[^\W_]")]


class FeatureSettings(Section):
    """What categories and merchant category codes (MCCs) mean. These entries override the built-in ones."""

    category_roles: dict[Words, Role] = {}  # noqa: RUF012
    """The role of every category that holds a word or phrase, such as `"miete" = "bills"`."""
    mcc_roles: dict[MccRange, Role] = {}  # noqa: RUF012
    """The role of an MCC or a range of them, such as `"7800-7802" = "gambling"`."""
    mcc_groups: dict[MccRange, Words] = {}  # noqa: RUF012
    """The spending group of an MCC or a range of them, such as `"5995" = "pets"`."""
    built_in_tables: bool = True
    """Off, the three tables above replace the built-in ones, the list of sensitive spending included."""
    fold_sensitive: bool = True
    """Fold spending that reveals health, religion, politics, union membership or sex life into `other`."""

    @property
    def hides_sensitive(self) -> bool:
        """Whether anything is folded: tables that replace the built-in ones may call nothing sensitive."""
        own_roles = {*self.category_roles.values(), *self.mcc_roles.values()}
        return self.fold_sensitive and (self.built_in_tables or "sensitive" in own_roles)
