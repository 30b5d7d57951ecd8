"""What each row of a ledger means, from all that is known of it."""

from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from txscore_core.arrays import Ints
from txscore_core.categories.kinds import OTHER, UNCATEGORISED
from txscore_core.categories.phrases import Tier
from txscore_core.categories.reader import KIND, ROLE, sells
from txscore_core.settings.features import Role

SOURCE = pl.Enum(["payee", "mcc", "category", "text"])
INCOME = "income"


@dataclass(frozen=True)
class Meanings:
    """`index` gives each row of the ledger its row in `table`, which has these columns:

    payee           null where there is no text
    role, kind      `ordinary` and `unknown` or `person` where the row is not `understood`
    spending_group  null where it is not known, and `other` for an MCC in no group; `group_source` says who gave it
    category        the given one; `uncategorised` where the row has no category, MCC or text
    sensitive       it reveals health, religion, politics, union membership or sex life
    names_income    it is pay or a benefit, if its role is `sensitive`
    """

    index: Ints
    table: pl.DataFrame
    fold_sensitive: bool
    fold_income: bool

    def folded(self) -> Self:
        """The view that inputs are made from: it tells neither what is sensitive nor where income comes from."""
        role, category, hidden = pl.col("role"), pl.col("category"), pl.col("sensitive") & self.fold_sensitive
        blank_role = pl.when("names_income").then(_role("income")).otherwise(_role("ordinary"))
        role = pl.when(hidden & (role == "sensitive")).then(blank_role).otherwise(role)
        earned = (role == INCOME) & self.fold_income
        table = self.table.with_columns(
            role=role,
            kind=pl.when(hidden | earned).then(_kind_of(role)).otherwise("kind"),
            category=pl.when(earned)
            .then(pl.when(category.is_not_null()).then(pl.lit(INCOME)))
            .when(
                hidden & (category.is_not_null() | pl.col("payee").is_null() | pl.col("group_source").eq_missing("mcc"))
            )
            .then(pl.lit(OTHER))
            .otherwise(category),
            spending_group=pl.when(~hidden & ~earned).then("spending_group"),
            sensitive=pl.col("sensitive") & ~earned,
        )
        return replace(self, table=table)

    def columns(self, *names: str) -> pl.DataFrame:
        """A row for each row of the ledger, to show to people."""
        group = pl.col("spending_group")
        return self.table.with_columns(pl.when(group != OTHER).then(group)).select(names)[self.index]


def category_clues(words: pl.DataFrame, reading: pl.DataFrame) -> pl.DataFrame:
    """Joins what a category's `words` say (`word_role`, `is_own`, `names_income`) with its reading as a text.

    A `firm` meaning outranks the MCC and the description. Any other, such as that of "transfer", comes last.
    """
    word_role, role, tier = pl.col("word_role"), pl.col("role"), pl.col("tier")
    is_plain = (word_role == "ordinary") & (pl.col("kind") != "purchase")
    outranks = (tier <= Tier.SENSITIVE) & ((word_role != "sensitive") | role.is_in([INCOME, "refund"]))
    use_text = (role == word_role) & (tier < Tier.MODEL) | ~pl.col("is_own") & (is_plain | outranks)
    final_role = pl.when(use_text).then(role).otherwise(word_role)
    sensitive = (word_role == "sensitive") | use_text & pl.col("sensitive")
    return words.hstack(reading).select(
        "category",
        "names_income",
        category_role=final_role,
        category_kind=pl.when(use_text).then("kind").otherwise(_kind_of(word_role)),
        category_group=pl.when(use_text).then("group"),
        category_sensitive=sensitive,
        firm=sensitive | (word_role != "ordinary") | pl.col("is_own") | (tier <= Tier.TRADES),
    )


def decide(clues: pl.DataFrame, *, fold_income: bool, merchants_refund: bool) -> pl.DataFrame:
    """The table of `Meanings`. The settings come first, then the category, then the MCC, then the description."""
    role, kind, group, tier, money_in, firm = map(pl.col, ("role", "kind", "group", "tier", "money_in", "firm"))
    category_role, mcc_role, own_role = map(pl.col, ("category_role", "mcc_role", "own_role"))
    given_role, given_group, final = map(pl.col, ("given_role", "given_group", "final_role"))
    is_unknown = kind.is_in(["unknown", "person"])

    by_category = firm & (category_role != "ordinary") & (mcc_role != "sensitive")
    last_resort = ~firm & (is_unknown | (tier == Tier.MODEL)) & ~pl.col("category_kind").is_in(["unknown", "ordinary"])
    given_sells, text_is_firm = sells(given_role, given_group), tier <= Tier.TRADES
    is_income = (role == INCOME) | (category_role == INCOME) | pl.col("names_income")
    text_decides = (
        (given_role == "ordinary") & (~given_sells | text_is_firm & group.eq_missing(given_group))
        | given_sells & text_is_firm & (role == "sensitive")
        | given_sells & money_in & (role == INCOME)
    )
    is_returned = given_sells & money_in & merchants_refund
    final_role = (
        pl.when(own_role.is_not_null()).then(own_role)
        .when((given_role == "sensitive") & money_in & is_income & fold_income).then(_role("income"))
        .when((given_role == "sensitive") & money_in & (role == "refund")).then(role)
        .when(text_decides & ~(is_returned & ~role.is_in([INCOME, "sensitive"]))).then(role)
        .when(is_returned).then(_role("refund"))
        .otherwise(given_role)
    )  # fmt: skip
    agrees = (final == role) & ~is_unknown & ((final != "ordinary") | text_decides)
    is_fine_category = (pl.col("category_kind") != _kind_of(final)) & (pl.col("category_kind") != "unknown")
    final_kind = (
        pl.when(firm & (final == category_role) & is_fine_category).then("category_kind")
        .when(agrees).then(kind)
        .when(is_returned & own_role.is_null() & (final == "refund")).then(pl.lit("merchant credit", KIND))
        .when((final != "ordinary") | own_role.is_not_null()).then(_kind_of(final))
        .when(given_group.is_not_null() | pl.col("own_group").is_not_null()).then(pl.lit("purchase", KIND))
        .otherwise(kind)
    )  # fmt: skip
    # The description's group counts only where its role was not overruled.
    text_group = pl.when((final == role) | final.is_in(["refund", "bills", "essentials"]) & sells(role, group)).then(
        group
    )
    sources = {
        "payee": pl.col("own_group"),
        "mcc": pl.col("mcc_group"),
        "category": pl.when(
            firm & (own_role.is_null() | (own_role == category_role)) | pl.col("guessed") & (final == role)
        ).then("category_group"),
        "text": text_group,
    }
    is_private = pl.col("category_sensitive") | (mcc_role == "sensitive") | pl.col("sensitive") & (final == role)
    has_nothing = pl.col("mcc_group").is_null() & pl.col("payee").is_null()
    return (
        clues.lazy()
        .with_columns(
            *(
                pl.when(last_resort).then(f"category_{name}").otherwise(name).alias(name)
                for name in ("kind", "role", "group")
            ),
            sensitive=pl.col("sensitive") & ~last_resort,
            guessed=last_resort,
            given_role=pl.when(by_category).then(category_role).otherwise(mcc_role),
            given_group=pl.coalesce("mcc_group", pl.when(firm).then("category_group")),
        )
        .with_columns(final_role=final_role)
        .select(
            "payee",
            role=final,
            kind=final_kind,
            spending_group=pl.coalesce(sources.values()),
            category=pl.coalesce("category", pl.when(has_nothing).then(pl.lit(UNCATEGORISED))),
            understood=~final_kind.is_in(["unknown", "person"]),
            # Overruling a payee's role does not make a sensitive category fit to be an input.
            sensitive=is_private | (final == "sensitive"),
            group_source=pl.coalesce(
                pl.when(found.is_not_null()).then(pl.lit(name, SOURCE)) for name, found in sources.items()
            ),
            names_income=pl.col("names_income") & (money_in | (not fold_income)),
        )
        .collect(engine="in-memory")
    )


def _role(name: Role) -> pl.Expr:
    return pl.lit(name, ROLE)


def _kind_of(role: pl.Expr) -> pl.Expr:
    return role.cast(pl.String).cast(KIND)
