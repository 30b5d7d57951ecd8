"""The frames that cross module borders."""

import polars as pl

# One row per transaction; money in is positive. A frame from Python needs only the first three columns.
# The others may be null, which for a flag means no.
LEDGER = pl.Schema(
    {
        "client_id": pl.String,
        "date": pl.Date,
        "amount": pl.Float64,
        "category": pl.String,
        "mcc": pl.String,
        "balance": pl.Float64,  # The total of the client's accounts.
        "description": pl.String,
        "account": pl.String,  # Null where neither a number nor the balances show a second account.
        "card": pl.Boolean,  # The account is a credit card or another debt.
        "failed": pl.Boolean,  # A payment that did not go through. Its amount is 0.
        "unreconciled": pl.String,  # The place of a material break in the balances, on the day when it shows.
        "unobserved_days": pl.Int32,  # The days just before this row's that no statement covers. One row has them.
        "checked": pl.Boolean,  # The row's account has balances, against which its amounts were checked.
    }
)
# What a ledger that is read back from `inspect` brings with it, in place of what would be worked out.
EXPORTED = pl.Struct(
    {name: LEDGER[name] for name in ("account", "balance", "unreconciled", "unobserved_days", "checked")}
)
# Money is summed in whole ten-thousandths, so that sums are exact and row order cannot change them.
MONEY_UNIT = 10_000
# Larger amounts and balances are account numbers or placeholders, and would lose their cents.
LARGEST_AMOUNT = 1e12

# One row per loan decision. `application` numbers the rows in (client_id, as_of) order, so nothing
# depends on the file's order. `as_of` is null where the file has no such column. Labelled
# applications also have LABEL (Int8, null with no outcome yet), and the user's own columns follow under prefixes.
APPLICATIONS = pl.Schema({"application": pl.UInt32, "client_id": pl.String, "as_of": pl.Date})
LABEL = "default"
USE = "use:"
AUDIT = "audit:"
BOOK = "book:"  # What the targets say of a loan that is never an input, such as its exposure.
INSTALMENT = "instalment"  # Under BOOK, in applications that give it.
DEFINITION = "default_definition"  # The column in which `label` says what counted as a default.
