"""The kinds of transaction, each with its role and its spending group."""

from typing import NamedTuple, get_args

from txscore_core.settings.features import Role, SpendingGroup

ROLES: tuple[Role, ...] = get_args(Role)
OTHER = "other"
UNCATEGORISED = "uncategorised"
FINANCE: SpendingGroup = "financial services"
PUBLIC: SpendingGroup = "education and public services"
HOUSING: SpendingGroup = "utilities and housing"


class Kind(NamedTuple):
    role: Role
    group: SpendingGroup | None = None


KINDS: dict[str, Kind] = {
    "unknown": Kind("ordinary"),
    "person": Kind("ordinary"),  # A payment to or from someone, with no word of what it is for.
    "purchase": Kind("ordinary"),  # Its spending group is known, and no more.
    # A role's own name is the kind of a row that is known no better.
    **{role: Kind(role) for role in ROLES},
    "collections": Kind("collections", FINANCE),
    "penalty": Kind("penalty", FINANCE),
    "gambling": Kind("gambling", "entertainment"),
    "cash": Kind("cash", "cash"),
    "merchant credit": Kind("refund"),  # Money in from a merchant, which may also be its employee's pay.
    **dict.fromkeys(["pay", "benefit", "pension"], Kind("income")),
    **dict.fromkeys(
        ["loan", "payday", "cash advance", "buy now pay later", "pawn", "mortgage", "car finance", "student loan"],
        Kind("loan", FINANCE),
    ),
    **dict.fromkeys(["repayment", "card"], Kind("repayment", FINANCE)),
    **dict.fromkeys(["returned item", "overdraft"], Kind("penalty", FINANCE)),
    "fine": Kind("penalty", PUBLIC),
    **dict.fromkeys(["own transfer", "savings"], Kind("transfer")),
    "investment": Kind("transfer", FINANCE),
    **dict.fromkeys(["rent", "utilities", "telecom"], Kind("bills", HOUSING)),
    "insurance": Kind("bills", FINANCE),
    **dict.fromkeys(["tax", "education"], Kind("bills", PUBLIC)),
    "groceries": Kind("essentials", "groceries"),
    "transit": Kind("essentials", "transport"),
    **dict.fromkeys(["fuel", "parking", "car care"], Kind("essentials", "cars and fuel")),
    "health": Kind("sensitive", "health"),
    "affiliation": Kind("sensitive", PUBLIC),
    "private life": Kind("sensitive", "personal services"),
    "interest": Kind("ordinary"),
    **dict.fromkeys(["bank fee", "financial services"], Kind("ordinary", FINANCE)),
    "alcohol": Kind("ordinary", "groceries"),
    "cars": Kind("ordinary", "cars and fuel"),
    "public services": Kind("ordinary", PUBLIC),
    "business services": Kind("ordinary", "business services"),
    "clothing": Kind("ordinary", "clothing"),
    "entertainment": Kind("ordinary", "entertainment"),
    "home": Kind("ordinary", "home"),
    "personal services": Kind("ordinary", "personal services"),
    "restaurants": Kind("ordinary", "restaurants"),
    "shops": Kind("ordinary", "shops"),
    "transport": Kind("ordinary", "transport"),
    "travel": Kind("ordinary", "travel"),
}
