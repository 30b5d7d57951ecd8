"""Transactions as the features see them, for people to read."""

import numpy as np
import polars as pl

from txscore_core.arrays import Flags, Ints
from txscore_core.categories.kinds import ROLES
from txscore_core.categories.past import has_role
from txscore_core.categories.streams import PERIODS
from txscore_core.features.budget import monthly_commitments, monthly_income
from txscore_core.features.definitions import FeatureDefinitions
from txscore_core.features.history import Histories, batches
from txscore_core.features.row_codes import RowCodes
from txscore_core.features.sorted_ledger import SortedLedger
from txscore_core.features.unknown_money import money_by_payee
from txscore_core.schema import LEDGER, MONEY_UNIT

SAID = ("payee", "role", "spending_group", "kind")
RHYTHM = pl.Enum([*PERIODS])


class DescribedLedger:
    """What each row means, by its client's whole history."""

    def __init__(self, ledger: pl.DataFrame, definitions: FeatureDefinitions) -> None:
        ordered = SortedLedger(ledger, None, skips_unobserved=definitions.rules.skips_unobserved)
        self._frame, self._meanings = ordered.frame, definitions.categoriser.apply(ordered.frame)
        self._codes = codes = RowCodes.of(self._meanings, for_inputs=True)
        self._role, self._understood = codes.role.take(codes.entry), codes.understood.take(codes.entry)
        self._rhythm = np.full(len(ledger), len(PERIODS), dtype=np.int8)
        for rows in batches(ordered, codes, finds_patterns=definitions.rules.finds_patterns):
            self._role[rows.ledger_rows], self._understood[rows.ledger_rows] = rows.past.role, rows.understood
            self._rhythm[rows.ledger_rows] = _rhythms(rows)

    def rows(self) -> pl.DataFrame:
        """The ledger with each row's SAID columns and `rhythm`."""
        changed = self._role != self._codes.role.take(self._codes.entry)
        said = _with_patterns(self._meanings.columns(*SAID, "sensitive"), self._role, changed)
        rows = self._frame.hstack(said).with_columns(rhythm=pl.Series([*PERIODS, None], dtype=RHYTHM)[self._rhythm])
        leading = [*LEDGER.names()[:6], "description", "payee", "role", "spending_group"]
        return rows.select(*leading, pl.exclude(*leading, "sensitive"))

    def money(self) -> pl.DataFrame:
        """A frame of MONEY."""
        amount = self._frame["amount"].to_numpy()
        return money_by_payee(amount, ~self._understood & (amount != 0), self._codes)


def applicant_transactions(
    ledger: pl.DataFrame, application: pl.DataFrame | None, definitions: FeatureDefinitions
) -> pl.DataFrame:
    """One application's past, by date, failed payments included. With no `application`, the ledger has one client.

    date, amount, balance, failed   as in the ledger
    payee, role, kind               sensitive spending has no payee, and no kind; nor is the kind of income told
    spending_group, category        likewise
    stream, rhythm, running         the same number for a stream's rows; one of PERIODS; whether it still runs
    is_income, is_spending          whether the features count it so
    monthly_income                  its part in that figure: the column adds up to it
    monthly_commitments             likewise
    """
    rules = definitions.rules
    ordered = SortedLedger(ledger, application, skips_unobserved=rules.skips_unobserved)
    if len(ordered.applications) != 1:
        raise ValueError("Give exactly one application.")
    meanings = definitions.categoriser.apply(ordered.frame)
    codes = RowCodes.of(meanings, for_inputs=True)
    client, as_of = ordered.applications["client_id", "as_of"].row(0)
    is_failed = pl.col("failed") & (pl.col("client_id") == client) & (pl.col("date") < as_of)
    failed = ordered.frame.with_row_index("row").filter(is_failed).select("row")
    parts = [_measures(rows, definitions) for rows in batches(ordered, codes, finds_patterns=rules.finds_patterns)]
    found = pl.concat([MEASURES.to_frame(), *parts, failed], how="diagonal")
    said = meanings.folded().columns(*SAID, "category", "sensitive")[found["row"]]
    # The payer of a benefit or a pension would tell of health or age.
    telling = (pl.col("sensitive") & meanings.fold_sensitive) | pl.col("kind").is_in(["benefit", "pension"])
    hidden = meanings.columns("sensitive", "kind")[found["row"]].select(telling).to_series()
    own_role = said["role"].to_physical().to_numpy()
    role = found["role"].fill_null(pl.Series(own_role)).to_numpy()
    return (
        ordered.frame[found["row"]]
        .select("date", "amount", "balance", pl.col("failed").fill_null(False))
        .hstack(_with_patterns(said, role, role != own_role).with_columns(pl.when(~hidden).then("payee")))
        .hstack(
            found.drop("row", "role").with_columns(
                pl.col("^is_.*$").fill_null(False), pl.col("^monthly_.*$").fill_null(0)
            )
        )
        .drop("sensitive")
        .sort("date", maintain_order=True)
    )


MEASURES = pl.Schema(
    {
        "row": pl.UInt32(),
        "role": pl.Int8(),
        "stream": pl.Int32(),
        "rhythm": RHYTHM,
        "running": pl.Boolean(),
        "is_income": pl.Boolean(),
        "is_spending": pl.Boolean(),
        "monthly_income": pl.Float64(),
        "monthly_commitments": pl.Float64(),
    }
)


def _measures(rows: Histories, definitions: FeatureDefinitions) -> pl.DataFrame:
    past, cycles, rules = rows.past, rows.cycles, definitions.rules
    is_income = rules.is_income(past)
    stream = np.full(len(past.age), len(cycles.first))
    stream[cycles.rows] = cycles.streams.number
    parts = monthly_income(past, cycles, is_income), monthly_commitments(past, cycles)
    columns = [
        rows.ledger_rows,
        past.role,
        pl.Series([*range(len(cycles.first)), None], dtype=pl.Int32)[stream],
        pl.Series([*PERIODS, None], dtype=RHYTHM)[_rhythms(rows)],
        pl.Series([*cycles.running.tolist(), None], dtype=pl.Boolean)[stream],
        is_income,
        (past.amount < 0) & ~has_role(past.role, *rules.not_spending),
        *(np.bincount(part.rows, part.amounts, len(past.age)) / MONEY_UNIT for part in parts),
    ]
    return pl.DataFrame(dict(zip(MEASURES, columns, strict=True)), MEASURES)


def _rhythms(rows: Histories) -> Ints:
    """Each transaction's place in PERIODS, or just beyond them."""
    streams, rhythm = rows.cycles.streams, np.full(len(rows.entry), len(PERIODS), dtype=np.int8)
    rhythm[streams.rows] = np.searchsorted(list(PERIODS.values()), streams.period)[streams.number]
    return rhythm


def _with_patterns(said: pl.DataFrame, role: Ints, changed: Flags) -> pl.DataFrame:
    """Where a pattern gave a row its role, what the words said of its kind and group no longer holds."""
    found, changed_rows = pl.lit(pl.Series(ROLES)[role]), pl.lit(pl.Series(changed))
    return said.with_columns(
        *(
            pl.when(changed_rows).then(found.cast(said[name].dtype)).otherwise(name).alias(name)
            for name in ("role", "kind")
        ),
        pl.when(~changed_rows).then("spending_group"),
    )
