"""The rules of precedence: how what each source says about a row becomes one meaning."""

from enum import IntEnum
from typing import NamedTuple

from txscore_core.categories.kinds import FINANCE, OTHER, UNCATEGORISED
from txscore_core.settings.features import Role

NOT_UNDERSTOOD = ("unknown", "person")


class Tier(IntEnum):
    """Where a meaning was found, the most trusted first. Each tier up to the hints is a file in `tables/`."""

    EVENTS = 1
    FINANCE = 2
    SENSITIVE = 3
    BRANDS = 4
    TRADES = 5
    HINTS = 6
    MODEL = 7
    NONE = 8


class Clue(NamedTuple):
    """What one source says: a description, a category or an MCC. By default it says nothing."""

    kind: str = "unknown"
    role: Role = "ordinary"
    group: str | None = None
    tier: Tier = Tier.NONE
    sensitive: bool = False
    is_pay: bool = False  # If it is sensitive: it is income too, as a disability benefit is.

    @property
    def firm(self) -> bool:
        return self.tier <= Tier.TRADES

    @property
    def sells(self) -> bool:
        """Whether the counterparty sells goods or services, as opposed to handling money."""
        trades = self.role == "ordinary" and self.group not in (None, FINANCE, "cash", OTHER)
        return trades or self.role in ("bills", "essentials")

    @property
    def yields(self) -> bool:
        """Whether the text model may overrule it, as it does the hint "electric" in "Rowland Auto Electric"."""
        return self.kind in NOT_UNDERSTOOD or (not self.firm and (self.sells or self.group == "health"))


class Description(NamedTuple):
    """The clue in a row's text, and the settings' entries for its payee."""

    clue: Clue
    own_role: Role | None = None
    own_group: str | None = None


class Meaning(NamedTuple):
    role: Role
    kind: str
    spending_group: str | None
    group_source: str | None
    category: str | None  # In place of the given one.
    understood: bool
    sensitive: bool
    is_pay: bool
    has_category: bool


def of_text(phrase: Clue, seller: Clue, guess: Clue, *, money_in: bool) -> Clue:
    """From the most trusted `phrase` in a text, the most trusted that names a `seller`, and the model's `guess`."""
    is_sure = guess.kind not in ("unknown", "purchase")
    if seller.group is None and is_sure:
        seller = guess
    if phrase.role in ("refund", "sensitive"):
        sensitive = "sensitive" in (phrase.role, seller.role) or seller.sensitive
        return phrase._replace(group=phrase.group or seller.group, sensitive=sensitive)
    if not money_in:
        overrules = phrase.yields and is_sure and guess.group != phrase.group
        return guess if overrules or phrase.kind == "unknown" else phrase
    if not phrase.sells:
        return phrase
    # Money in from a brand is mostly a refund. From a lesser business it is as likely to be pay.
    return phrase._replace(kind="merchant credit", role="refund") if phrase.tier <= Tier.BRANDS else Clue()


def of_category(word_role: Role, text: Clue, *, is_own: bool, is_pay: bool) -> Clue:
    """From the role of a category's words, which may be the user's own, and the category read as a text."""
    by_words = Clue(word_role, word_role, tier=Tier.TRADES) if is_own or word_role != "ordinary" else Clue()
    outranks = text.tier <= Tier.SENSITIVE and (word_role != "sensitive" or text.role in ("income", "refund"))
    agrees = text.role == word_role and text.tier <= Tier.HINTS
    clue = text if agrees or (not is_own and (outranks or word_role == "ordinary")) else by_words
    if clue.tier == Tier.MODEL and clue.kind in ("purchase", "unknown"):  # The model is in doubt.
        return Clue(is_pay=is_pay)
    sensitive = word_role == "sensitive" or clue.sensitive
    # A category's name can become an input, so even a guess that it is sensitive is firm.
    tier = min(clue.tier, by_words.tier, Tier.TRADES if sensitive else Tier.NONE)
    return clue._replace(tier=tier, sensitive=sensitive, is_pay=is_pay)


def of_mcc(role: Role, group: str) -> Clue:
    return Clue("purchase" if role == "ordinary" else role, role, group, Tier.TRADES, role == "sensitive")


def decide(
    description: Description | None,
    category: Clue | None,
    mcc: Clue | None,
    *,
    money_in: bool,
    fold_income: bool,
    merchants_refund: bool,
) -> Meaning:
    """The settings come first, then the category, then the MCC, then the description. None is for a blank."""
    text, own_role, own_group = description or Description(Clue())
    named, coded, text_source = category or Clue(), mcc or Clue(), "text"
    if not named.firm:  # Such as "transfer", which says less than most descriptions do.
        if named.kind not in NOT_UNDERSTOOD and (text.kind in NOT_UNDERSTOOD or text.tier == Tier.MODEL):
            text, text_source = named, "category"
        named = Clue(is_pay=named.is_pay)
    given = named if coded.role != "sensitive" and (named.role != "ordinary" or not mcc) else coded
    given = given._replace(group=coded.group or named.group)
    is_pay = (named.is_pay or "income" in (named.role, text.role)) and (money_in or not fold_income)
    clue = _given_or_text(given, text, money_in=money_in, merchants_refund=merchants_refund)
    if clue.role == "sensitive" and is_pay and fold_income:
        clue = Clue("income", "income")
    if own_role and (own_role != clue.role or clue.kind in NOT_UNDERSTOOD):
        clue = Clue(own_role, own_role)

    # A source whose role was overruled does not give the group either.
    groups = {
        "payee": own_group,
        "mcc": coded.group,
        "category": named.group if own_role in (None, named.role) else None,
    }
    if clue.role == text.role or (text.sells and clue.role in ("refund", "bills", "essentials")):
        groups[text_source] = groups.get(text_source) or text.group
    source = next((name for name, group in groups.items() if group), None)
    kind = "purchase" if clue.kind in NOT_UNDERSTOOD and source not in (None, "text") else clue.kind
    return Meaning(
        role=clue.role,
        kind=kind,
        spending_group=groups[source] if source else None,
        group_source=source,
        category=None if description or category or mcc else UNCATEGORISED,
        understood=kind not in NOT_UNDERSTOOD,
        sensitive=clue.role == "sensitive"
        or named.sensitive
        or coded.sensitive
        or (text.sensitive and clue.role == text.role),
        is_pay=is_pay,
        has_category=bool(category or (mcc and not description)),
    )


def _given_or_text(given: Clue, text: Clue, *, money_in: bool, merchants_refund: bool) -> Clue:
    """A given meaning wins. The text may make it finer, and may show that it is sensitive, pay or a refund."""
    if text.role == given.role and given.kind in (given.role, "purchase") and text.firm and not given.sells:
        return text
    if given.role == "sensitive" and money_in and text.role == "refund":
        return text
    if not given.sells:
        return text if given.role == "ordinary" else given
    if (money_in and text.role == "income") or (text.firm and text.role == "sensitive"):
        return text
    refines = text.firm and (text.role == given.role or (given.role == "ordinary" and text.group == given.group))
    if money_in and merchants_refund:
        return text if text.role == "refund" or (refines and not text.sells) else Clue("merchant credit", "refund")
    return text if refines and given.group in (None, text.group) else given


def folded(meaning: Meaning, *, fold_sensitive: bool, fold_income: bool) -> Meaning:
    """As inputs may see it: telling neither what is sensitive nor where income comes from."""
    role, category = meaning.role, meaning.category
    if hidden := meaning.sensitive and fold_sensitive:
        role = role if role != "sensitive" else "income" if meaning.is_pay else "ordinary"
        category = OTHER if meaning.has_category else None
    if earned := role == "income" and fold_income:
        category = role if meaning.has_category else None
    if not (hidden or earned):
        return meaning
    sensitive = meaning.sensitive and not earned
    return meaning._replace(role=role, kind=role, spending_group=None, category=category, sensitive=sensitive)
