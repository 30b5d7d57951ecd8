"""From the cells' test scores to a result for each configuration, and paired comparisons among them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from txscore_core.evaluation.metrics import threshold_metrics
from txscore_core.evaluation.ranking import Ranking
from txscore_core.evaluation.records import Gain
from txscore_core.store import Artifact
from txscore_core.studies.grid import Configuration, StudyPlan
from txscore_core.studies.records import Leak, Result
from txscore_core.studies.rows import SYNTHETIC

THRESHOLD = 0.5


@dataclass(frozen=True)
class TestScores:
    """A configuration's test rows (fold, client, default, score) and its FITS."""

    scores: pl.DataFrame
    fits: pl.DataFrame


@dataclass(frozen=True)
class Results:
    of: dict[Configuration, Result]
    rankings: dict[Configuration, Ranking]
    """Of the leak-free configurations, which all have the same test rows."""

    @classmethod
    def gather(cls, plan: StudyPlan, cells: Sequence[Artifact]) -> Self:
        results, rankings = {}, {}
        for configuration, tested in _with_aggregates(_tested(plan, cells)):
            ranking = _ranking(tested.scores, cross_validated=plan.split.test_share is None)
            results[configuration] = _result(configuration, tested, ranking)
            if configuration.protocol == "leak_free" and configuration.subset is None:
                rankings[configuration] = ranking
        return cls(results, rankings)

    def mean(self, configurations: Sequence[Configuration]) -> Ranking:
        return Ranking.mean([self.rankings[each] for each in configurations])

    def gain(self, of: Sequence[Configuration], over: Sequence[Configuration], comparisons: int) -> Gain:
        return self.mean(of).judged_against(self.mean(over), comparisons)

    def beats_chance(self, configuration: Configuration, comparisons: int) -> bool:
        ranking = self.rankings[configuration]
        chance = replace(ranking, auc=0.5, influence=np.zeros(1))
        return ranking.interval().low > 0.5 and ranking.judged_against(chance, comparisons).judgement == "better"

    def leaks(self) -> list[Leak]:
        return [
            Leak(
                configuration=each,
                leak_free=self.of[each].auc,
                as_published=self.of[each.under("as_published")].auc,
                shuffled=self.of[each.under("as_published", "shuffled")].auc,
            )
            for each in self.rankings
            if each.under("as_published") in self.of
        ]


def _tested(plan: StudyPlan, cells: Sequence[Artifact]) -> Iterator[tuple[Configuration, TestScores]]:
    """Joins the folds, reading one group of cells at a time."""
    folds: dict[tuple[Configuration, ...], list[Artifact]] = defaultdict(list)
    for planned, cell in zip(plan.cells, cells, strict=True):
        folds[planned.configurations].append(cell)
    for configurations, parts in folds.items():
        scores, fits = (pl.concat(part.frame(f"{name}.parquet") for part in parts) for name in ("scores", "fits"))
        rows, models = scores["fold", "client", "default"], fits.partition_by("model")
        for model, configuration in enumerate(configurations):
            yield configuration, TestScores(rows.hstack([scores[str(model)].alias("score")]), models[model])


def _with_aggregates(tested: Iterator[tuple[Configuration, TestScores]]) -> Iterator[tuple[Configuration, TestScores]]:
    subsets: dict[Configuration, list[TestScores]] = defaultdict(list)
    for configuration, each in tested:
        yield configuration, each
        if configuration.subset:
            subsets[replace(configuration, subset=None)].append(each)
    for configuration, parts in subsets.items():
        if configuration.protocol == "leak_free":  # The subsets' models vote on the same test rows.
            mean = np.mean([part.scores["score"].to_numpy() for part in parts], axis=0)
            scores = parts[0].scores.with_columns(score=mean)
        else:  # Each subset was split on its own, so their test rows stand side by side.
            scores = pl.concat(
                part.scores.with_columns(fold=pl.col("fold").cast(pl.Int32) * len(parts) + place)
                for place, part in enumerate(parts)
            )
        yield configuration, TestScores(scores, pl.concat(part.fits for part in parts))


def _ranking(scores: pl.DataFrame, *, cross_validated: bool) -> Ranking:
    folds, clients, labels, values = (column.to_numpy() for column in scores)
    clients = np.where(clients == SYNTHETIC, -1 - np.arange(len(clients)), clients)
    ranking = Ranking.of(labels, values, folds=folds, clients=clients)
    return replace(ranking, cross_validated=cross_validated)


def _result(configuration: Configuration, tested: TestScores, ranking: Ranking) -> Result:
    scores, fits = tested.scores, tested.fits
    fitted = fits["classifier"].to_list()
    return Result(
        configuration=configuration,
        auc=ranking.interval(),
        metrics=threshold_metrics(scores["default"].to_numpy(), scores["score"].to_numpy() > THRESHOLD),
        fitted={name: fitted.count(name) for name in sorted(set(fitted))},
        parameters=sorted(set(fits["parameters"])),
        constant=scores.select(pl.col("score").n_unique().over("fold").min()).item() == 1,
        training_rows=fits["training_rows"].mean(),
        inputs=fits["inputs"].mean(),
    )


def results_table(results: Sequence[Result]) -> pl.DataFrame:
    """results.csv, without the columns that the study has no use for."""
    table = pl.DataFrame([_row(result) for result in results], infer_schema_length=None)
    return table.select(column for column in table if column.null_count() < len(table))


def _row(result: Result) -> dict[str, object]:
    row = asdict(result.configuration)
    row["window"] = row["window"] and "{:.0%}-{:.0%}".format(*row["window"])
    return row | {
        "auc": result.auc.value,
        "auc_low": result.auc.low,
        "auc_high": result.auc.high,
        **result.metrics.model_dump(),
        "constant": result.constant,
        "training_rows": result.training_rows,
        "inputs": result.inputs,
        "fitted": " ".join(result.fitted),
        "parameters": " ".join(result.parameters),
    }
