"""A scored population, and the baseline that training freezes for later batches to be compared with."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from txscore_core.evaluation import month_cycle, stability
from txscore_core.evaluation.book import book_columns, definition_of
from txscore_core.evaluation.clients import Array
from txscore_core.evaluation.default_rates import effective_size, ranking_of
from txscore_core.evaluation.facts import ModelFacts
from txscore_core.evaluation.monitor_record import Baseline, InputBaseline
from txscore_core.features.table import FeatureTable
from txscore_core.model.scoring import ScoringModel
from txscore_core.schema import USE

# Name -> wording, and each application's part in the share.
SHARES = {
    "unscored": ("Applications with no readable or reconciled history", pl.col("pd").is_null()),
    "thin": ("Applications with a thin file", pl.col("status") == "thin"),
    "unknown": (
        "Transactions in categories that the model does not know",
        pl.when(pl.col("pd").is_not_null()).then("unknown_share"),
    ),
    "not understood": ("Money that was not understood", pl.when(pl.col("pd").is_not_null()).then("unknown_money")),
}


@dataclass(frozen=True)
class ScoredBatch:
    """`scores` has client_id, as_of, status, pd, grade, unknown_share, unknown_money and the `book.book_columns`.

    `inputs` has the model's named inputs, numbers or text, for the same rows.
    """

    scores: pl.DataFrame
    inputs: pl.DataFrame

    @classmethod
    def of(cls, model: ScoringModel, table: FeatureTable, unreadable: Collection[str] = ()) -> Self:
        scores = model.score_table(table, unreadable, explain=False)["client_id", "as_of", "status", "pd", "grade"]
        # A text column is judged whole as well as level by level, or a label in disguise could slip through.
        texts = [table.rows[USE + name].cast(pl.String) for name, kind in model.use.items() if kind == "text"]
        unknown_share = pl.Series("unknown_share", model.unknown_share(table))
        unknown_money = pl.Series("unknown_money", table.feature("unknown_share"), nan_to_null=True)
        return cls(
            scores.hstack([unknown_share, unknown_money, *book_columns(table.rows)]), model.inputs(table).hstack(texts)
        )

    def where(self, chosen: pl.Series) -> Self:
        return self if chosen.all() else type(self)(self.scores.filter(chosen), self.inputs.filter(chosen))

    def scored(self) -> pl.DataFrame:
        return self.scores.filter(pl.col("pd").is_not_null())

    def scored_input(self, name: str) -> pl.Series:
        """A column at a time, since a copy of all inputs can take gigabytes."""
        column, pd = self.inputs[name], self.scores["pd"]
        return column.filter(pd.is_not_null()) if pd.has_nulls() else column

    def shares(self) -> dict[str, float]:
        parts = self.scores.select(**{name: part.cast(pl.Float64) for name, (_, part) in SHARES.items()})
        return {part.name: float(np.sum(part.drop_nulls().to_numpy())) / max(part.count(), 1) for part in parts}


def freeze_baseline(training: ScoredBatch, held_out: pl.DataFrame, model: ModelFacts) -> Baseline:
    """`training` is scored by the final model; `held_out` has the same scored rows, cross-validated.

    A model scores its own training rows more confidently than new clients, so held-out PDs are the
    reference. They come from the folds' models, though, and the gap between the two is allowed for.
    """
    size = effective_size(held_out)
    days = month_cycle.day_numbers(held_out)
    score = _freeze(held_out["pd"], days, wording="PD", importance=1)
    in_sample = stability.shares_of(stability.places_in(score.bins, training.scored()["pd"]), len(score.bins))
    ranking = ranking_of(held_out)
    wording = {driver.name: driver.wording for driver in model.drivers}
    importance = {driver.name: driver.importance for driver in model.drivers}
    total = sum(importance.values()) or 1
    return Baseline(
        model_id=model.model_id,
        applications=len(held_out),
        effective_size=size,
        definition=definition_of(held_out),
        mean_pd=held_out["pd"].to_numpy().mean(),
        day_shares=stability.shares_of(days, month_cycle.DAYS).tolist(),
        score=score,
        score_allowance=stability.psi(np.array(score.shares), in_sample, noise=1 / size),
        shares=training.shares(),
        inputs=[
            _freeze(
                training.scored_input(name),
                days,
                wording=wording.get(name, name.removeprefix(USE)),
                importance=importance.get(name, 0) / total,
            )
            for name in training.inputs.columns
        ],
        auc=ranking.interval(),
        auc_variance=ranking.variance(ranking.auc),
        grades=model.grades,
        grade_shares={grade.name: (held_out["grade"] == grade.name).sum() / len(held_out) for grade in model.grades},
    )


def _freeze(values: pl.Series, days: Array, wording: str, importance: float) -> InputBaseline:
    bins = stability.choose_bins(values)
    places = stability.places_in(bins, values)
    return InputBaseline(
        name=values.name,
        wording=wording,
        importance=importance,
        bins=bins,
        shares=stability.shares_of(places, len(bins)).tolist(),
        by_day=month_cycle.cycle(days, places, len(bins)),
    )
