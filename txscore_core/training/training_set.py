"""Labelled features, checked and dealt into the splits on which the procedure is fitted and tested."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from txscore_core.arrays import Ints
from txscore_core.errors import InputError, in_terminal, private, setting
from txscore_core.evaluation.clients import client_numbers, require_clients
from txscore_core.features.table import FeatureTable
from txscore_core.schema import LABEL
from txscore_core.store import Artifact, Contents
from txscore_core.training.splits import assign_folds, out_of_time
from txscore_core.training.summary import FINAL, OUT_OF_TIME, Split, TrainingSummary

CLIENTS_PER_FOLD = 2  # Of each class, so that inner folds have both as well.
EXAMPLES = 3


@dataclass(frozen=True)
class TrainingSet:
    """`table` has every application. `modelled` has those with a history and an outcome: row and splits."""

    table: FeatureTable
    modelled: pl.DataFrame
    summary: TrainingSummary

    @classmethod
    def build(cls, table: FeatureTable, folds: int, seed: int, unreadable: Collection[str] = ()) -> Self:
        rows = table.rows
        if LABEL not in rows.columns or not set(rows[LABEL].cast(pl.Float64).drop_nulls().unique()) <= {0, 1}:
            raise InputError(f"Training needs a `{LABEL}` of 0 or 1, or a blank for no outcome yet.")
        known = rows[LABEL].is_not_null()
        if not known.any():
            raise InputError(f"Every `{LABEL}` in the targets is blank, so there is no outcome to learn from.")
        is_unreadable = rows["client_id"].is_in(list(unreadable))
        in_no_file = (rows["transactions"] + rows["later_transactions"] == 0) & ~is_unreadable & known
        unmatched = rows["client_id"].filter(in_no_file)
        positions = np.flatnonzero(
            ((rows["transactions"] > 0) & ~is_unreadable & ~rows["unreconciled"] & known).to_numpy()
        )
        modelled = rows["client_id", "as_of", LABEL][positions]
        _check(modelled, int(known.sum()), unmatched, folds)
        labels = modelled[LABEL].to_numpy()
        clients = client_numbers(modelled["client_id"], len(modelled))
        as_of_inferred = bool(rows["as_of_inferred"].any())
        by_time = None if as_of_inferred else out_of_time(labels, clients, modelled["as_of"])
        splits = {
            "row": positions,
            "client": clients,
            "fold": assign_folds(labels, clients, folds, seed),
            **({"early": by_time.train, "late": by_time.test} if by_time else {}),
        }
        summary = TrainingSummary(
            applications=len(rows),
            modelled=len(modelled),
            defaults=int(labels.sum()),
            without_outcome=rows[LABEL].null_count(),
            unreadable=int((is_unreadable & known).sum()),
            unreconciled=int((rows["unreconciled"] & known).sum()),
            unmatched=len(unmatched),
            unmatched_examples=tuple(unmatched.head(EXAMPLES)),
            as_of_inferred=as_of_inferred,
            folds=folds,
            time_cutoff=by_time.cutoff if by_time else None,
        )
        marked = replace(table, rows=rows.with_columns(unreadable=is_unreadable))
        return cls(marked, pl.DataFrame(splits), summary)

    def training_rows(self, split: Split) -> pl.DataFrame:
        """The part of `modelled` from which `split` learns."""
        if split == FINAL:
            return self.modelled
        return self.modelled.filter("early" if split == OUT_OF_TIME else pl.col("fold") != split.fold)

    def test_rows(self, split: Split) -> Ints:
        """Positions in `table` of the rows that test `split`."""
        if split == FINAL:
            return np.empty(0, dtype=np.int64)
        return self.modelled.filter("late" if split == OUT_OF_TIME else pl.col("fold") == split.fold)["row"].to_numpy()

    def labels(self, rows: Ints) -> Ints:
        return self.table.rows[LABEL].to_numpy()[rows].astype(np.int8)

    def contents(self) -> Contents:
        return {**self.table.contents(), "modelled.parquet": self.modelled, "summary.json": self.summary}

    @classmethod
    def load(cls, stored: Artifact) -> Self:
        summary = stored.record("summary.json", TrainingSummary)
        return cls(FeatureTable.load(stored), stored.frame("modelled.parquet"), summary)


def _check(modelled: pl.DataFrame, applications: int, unmatched: pl.Series, folds: int) -> None:
    examples = ", ".join(private(repr(client)) for client in unmatched.head(EXAMPLES))
    if len(unmatched) == applications:
        raise InputError(
            f"No client id in the targets matches a transaction file or row (the first are {examples}). "
            "Ids are text, so 007 is not 7."
            + in_terminal(" `txscore inspect` shows the ids that the transactions have.")
        )
    if modelled.is_empty():
        raise InputError(
            "No application has a readable transaction dated before its `as_of`, with balances that add up. "
            "Check the dates in the targets."
        )
    context = ""
    if len(modelled) < applications:
        context = f" Only {len(modelled):,} of {applications:,} applications have earlier transactions to learn from"
        context += f"; {len(unmatched):,} have ids that match no file, such as {examples}." if examples else "."
    if modelled[LABEL].n_unique() == 1:
        raise InputError(
            f"The targets hold one class only: every `{LABEL}` is {modelled[LABEL][0]}. "
            f"Training needs both defaulters and non-defaulters.{context}"
        )
    remedy = f"Add applications, or lower {setting('model.folds')}.{context}"
    require_clients(
        modelled[LABEL].to_numpy(), modelled["client_id"], CLIENTS_PER_FOLD * folds, f"{folds} folds need", remedy
    )
