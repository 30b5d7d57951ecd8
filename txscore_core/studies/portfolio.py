"""The labelled applications that a study runs on, from transactions or from a ready table of vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from txscore_core.errors import InputError
from txscore_core.evaluation.clients import Array, require_clients
from txscore_core.evaluation.default_rates import period
from txscore_core.features.table import CATEGORIES, KINDS, FeatureTable, Kind
from txscore_core.features.vectors import Vocabulary, build_vectors
from txscore_core.schema import LABEL
from txscore_core.settings import FeatureSettings
from txscore_core.store import Artifact, Contents
from txscore_core.studies.grid import Study
from txscore_core.studies.records import PortfolioSummary

# Of each class: enough for folds within folds, and for the filter's and SMOTE's neighbours.
MIN_CLIENTS = 20
MAX_CATEGORIES = 100
NET = pl.col("money_in") - pl.col("money_out")

# Column name -> a value per application.
Columns = dict[str, Array]


def study_sums(
    ledger: pl.DataFrame, applications: pl.DataFrame, study: Study, settings: FeatureSettings
) -> FeatureTable:
    """For the thesis each transaction counts once: under its category, or else under its MCC group."""
    if study == "classifiers":
        ledger = ledger.with_columns(pl.when(pl.col("category").is_null()).then(pl.col("^(mcc|description)$")))
    return build_vectors(ledger, applications, settings)


@dataclass(frozen=True)
class Portfolio:
    table: FeatureTable
    """Its rows have at least `client_id` and the label. Ready vectors have no categories."""
    without_transactions: int = 0
    without_outcome: int = 0

    @classmethod
    def of_transactions(cls, tables: Sequence[FeatureTable]) -> Self:
        table = FeatureTable.concat(tables)
        known = table.rows.drop_nulls(LABEL)
        rows = known.filter(pl.col("transactions") > 0, ~pl.col("unreconciled"))
        return cls(FeatureTable(rows, table.categories), len(known) - len(rows), len(table.rows) - len(known))

    @classmethod
    def of_vectors(cls, vectors: pl.DataFrame) -> Self:
        _refuse_copies_of_the_label(vectors)
        if "client_id" in vectors.columns:
            rows = vectors.sort("client_id", pl.exclude("client_id"))
        else:
            number = pl.int_range(1, pl.len() + 1).cast(pl.String).str.zfill(len(str(len(vectors))))
            rows = vectors.with_columns(client_id="row " + number)
        return cls(FeatureTable(rows, pl.DataFrame(schema=CATEGORIES)))

    def contents(self) -> Contents:
        return {**self.table.contents(), "summary.json": self.summary()}

    @classmethod
    def load(cls, stored: Artifact) -> Self:
        summary = stored.record("summary.json", PortfolioSummary)
        return cls(FeatureTable.load(stored), summary.without_transactions, summary.without_outcome)

    @property
    def ready(self) -> bool:
        return self.table.categories.is_empty()

    @property
    def labels(self) -> Array:
        return self.table.rows[LABEL].to_numpy()

    @property
    def clients(self) -> pl.Series:
        return self.table.rows["client_id"]

    @property
    def as_of_inferred(self) -> bool:
        return not self.ready and self.table.rows["as_of_inferred"].any()

    @property
    def everyone(self) -> Array:
        return np.arange(len(self.table.rows))

    def sums(self, value: pl.Expr, training: Array, kinds: Sequence[Kind] = KINDS) -> Columns:
        """`value` per category or MCC group, for every application. `training` rows settle the columns."""
        columns: Columns = {}
        for kind in kinds:
            vocabulary = Vocabulary.learn(self.table, kind, training, limit=MAX_CATEGORIES)
            for name, values in zip(vocabulary.columns, vocabulary.matrix(self.table, value).T, strict=True):
                columns[name] = columns.get(name, 0) + values
        return columns

    def vectors(self, training: Array) -> Columns:
        """The paper's input: spending per MCC group where most clients have some, else sums per category."""
        if self.ready:
            return {each.name: each.to_numpy() for each in self.table.rows.drop("client_id", LABEL)}
        if self._has_mccs(training):
            return self.sums(pl.col("money_out"), training, ["mcc_group"])
        return self.sums(NET, training)

    def _has_mccs(self, training: Array) -> bool:
        with_mcc = self.table.categories.filter(kind="mcc_group")["application"].implode()
        return 2 * self.table.rows["application"].gather(training).is_in(with_mcc).sum() > len(training)

    def summary(self) -> PortfolioSummary:
        """Also refuses a portfolio that is too small to study."""
        self._check_size()
        if self.ready:
            kind = "the table's columns"
        else:
            kind = "spending per MCC group" if self._has_mccs(self.everyone) else "sums per category"
        return PortfolioSummary(
            applications=len(self.labels),
            **({} if self.ready else period(self.table.rows)),
            defaulters=int(self.labels.sum()),
            without_transactions=self.without_transactions,
            without_outcome=self.without_outcome,
            vector_kind=kind,
            vector_columns=sum(bool(np.ptp(values)) for values in self.vectors(self.everyone).values()),
            categories=tuple(self.table.categories["name"].unique().cast(pl.String).sort()),
        )

    def _check_size(self) -> None:
        remedy = "Add applications."
        if self.without_transactions:
            remedy = (
                f"{self.without_transactions:,} applications have no transaction before their `as_of`: "
                "check that the targets file and the transactions use the same client ids."
            )
        require_clients(self.labels, self.clients, MIN_CLIENTS, "a study needs", remedy)


def _refuse_copies_of_the_label(vectors: pl.DataFrame) -> None:
    """Such as `defaulter` beside `default`, or `repaid`: one value for defaulters, another for the rest."""
    defaulted = vectors[LABEL] == 1
    for column in vectors.drop("client_id", LABEL, strict=False):
        counts = [values.n_unique() for values in (column.filter(defaulted), column.filter(~defaulted), column)]
        if counts == [1, 1, 2]:
            raise InputError(
                f"The vectors' column {column.name!r} repeats the label, so every model would look perfect. "
                "Remove it from the file."
            )
