"""Run the autoencoder filter on one split's training rows. Nothing else in training needs JAX."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from txscore_core import autoencoder
from txscore_core.arrays import Floats, Ints
from txscore_core.features.periods import observed_months
from txscore_core.features.table import KINDS, FeatureTable
from txscore_core.features.vectors import Vocabulary
from txscore_core.records import Record
from txscore_core.settings import FilterSettings
from txscore_core.store import Artifact, Contents
from txscore_core.training.summary import Split
from txscore_core.training.training_set import TrainingSet

MOST_COLUMNS = 48
DEFAULTERS = pl.Schema({"application": pl.UInt32, "distance": pl.Float64, "removed": pl.Boolean})


class Boundary(Record):
    radius: float | None = None
    device: str | None = None
    failure: str = ""  # Why the filter could not run.


@dataclass(frozen=True)
class Screening:
    defaulters: pl.DataFrame
    boundary: Boundary

    def contents(self) -> Contents:
        return {"defaulters.parquet": self.defaulters, "boundary.json": self.boundary}

    @classmethod
    def load(cls, stored: Artifact) -> Self:
        return cls(stored.frame("defaulters.parquet"), stored.record("boundary.json", Boundary))


def screen_defaulters(training: TrainingSet, split: Split, settings: FilterSettings, seed: int) -> Screening:
    rows = training.training_rows(split)["row"].to_numpy()
    sampler = autoencoder.DefaulterFilter(**settings.model_dump(exclude={"mode"}), random_state=seed)
    try:
        sampler.fit(_client_vectors(training.table, rows), training.labels(rows))
    except autoencoder.TooFewDefaulters as error:
        return Screening(pl.DataFrame(schema=DEFAULTERS), Boundary(failure=str(error)))
    applications = training.table.rows["application"].gather(rows[sampler.defaulter_indices_])
    return Screening(
        pl.DataFrame([applications.to_numpy(), sampler.distances_, ~sampler.inside_], DEFAULTERS, orient="col"),
        Boundary(radius=float(sampler.radius_), device=sampler.device_),
    )


def _client_vectors(table: FeatureTable, rows: Ints) -> Floats:
    """Monthly income and spending, and the monthly sum in each MCC group and common category."""
    months = observed_months(table.rows["observed_days"].to_numpy()[rows])
    columns = [np.column_stack([table.feature(name)[rows] for name in ("income_all", "spending_all")])]
    for kind in reversed(KINDS):
        room = max(MOST_COLUMNS - sum(block.shape[1] for block in columns), 0)
        vocabulary = Vocabulary.learn(table, kind, rows, limit=room)
        net = vocabulary.matrix(table, pl.col("money_out") - pl.col("money_in"), rows)
        columns.append((net[:, :-1] / months[:, None]).astype(np.float32))  # Without `other`.
    return np.hstack(columns)
