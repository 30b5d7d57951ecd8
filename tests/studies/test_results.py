from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from txscore_core.evaluation.ranking import Ranking
from txscore_core.settings import Settings
from txscore_core.store import MemoryArtifact
from txscore_core.studies.cells import FITS
from txscore_core.studies.grid import Configuration, Design, lay_out
from txscore_core.studies.results import Results, results_table
from txscore_core.studies.thesis_findings import count_ties, factor_effects

LABELS = [1, 1, 1, 0, 0, 0, 0, 0]
PLAIN = Configuration(features="AG", resampling="none", classifier="svc")


def results_of(scores):
    design = Design("classifiers", list(scores), test_share=0.2, search=False, parameters={})
    plan = lay_out(design, Settings(study={"split": "holdout"}))
    fits = pl.DataFrame([(0, 0, "svc", "{}", None, 30, 4)], FITS, orient="row")

    def cell(values):
        tested = pl.DataFrame({"fold": 0, "client": range(8), "default": LABELS, "0": values})
        return MemoryArtifact({"scores.parquet": tested, "fits.parquet": fits})

    return Results.gather(plan, list(map(cell, scores.values())))


def table_of(scores):
    return results_table(list(results_of(scores).of.values()))


def test_every_metric_on_a_case_worked_by_hand():
    row = table_of({PLAIN: [0.9, 0.6, 0.3, 0.7, 0.6, 0.3, 0.2, 0.1]}).row(0, named=True)
    expected = {
        "auc": (5 + 3.5 + 2.5) / 15,
        "true_positives": 2,
        "false_positives": 2,
        "recall": 2 / 3,
        "specificity": 3 / 5,
        "type_1_error": 2 / 5,
        "type_2_error": 1 / 3,
        "balanced_accuracy": 19 / 30,
        "accuracy": 5 / 8,
        "weighted_f1": (3 * 4 / 7 + 5 * 6 / 9) / 8,
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert row["auc_low"] < 0.5 < row["auc"] < row["auc_high"]


def test_subsets_are_reported_each_and_by_their_mean_score():
    first, second = (replace(PLAIN, resampling="down", subset=subset) for subset in (1, 2))
    table = table_of({first: [1.0, 1.0, 0.2, *[0.4] * 5], second: [0.2, 1.0, 1.0, *[0.4] * 5]})
    assert dict(table["subset", "auc"].rows()) == pytest.approx({1: 2 / 3, 2: 2 / 3, None: 1})


@pytest.mark.parametrize(
    ("errors", "comparisons", "verdict"),
    [(1, 1, "not distinguishable"), (2.3, 1, "better"), (2.3, 20, "could be chance"), (-4, 20, "worse")],
)
def test_a_verdict_allows_for_the_number_of_comparisons(errors, comparisons, verdict):
    reference = Ranking(0.7, np.zeros(1), 1000, 1000, cross_validated=False)
    ranking = replace(reference, auc=0.7 + 0.01 * errors, influence=np.array([0.01]))
    assert ranking.judged_against(reference, comparisons).judgement == verdict


def test_ties_with_the_best_allow_for_the_number_of_rivals():
    """Among 20 rivals, 2.3 standard errors behind could be chance; 6 could not."""
    best = Ranking(0.7, np.zeros(1), 1000, 1000, cross_validated=False)
    rivals = [replace(best, auc=0.7 - 0.01 * errors, influence=np.array([0.01])) for errors in [2.3] * 19 + [6]]
    rankings = {replace(PLAIN, width=place): each for place, each in enumerate([best, *rivals])}
    assert count_ties(Results({}, rankings), list(rankings)) == 19


def test_a_model_that_learned_nothing_does_not_drag_its_factors_down():
    poor, perfect = [0.9, 0.6, 0.3, 0.7, 0.6, 0.3, 0.2, 0.1], [0.9] * 3 + [0.1] * 5
    other, up = replace(PLAIN, features="FCR"), {"resampling": "up"}
    scores = {PLAIN: poor, other: poor, replace(PLAIN, **up): perfect, replace(other, **up): [0.5] * 8}
    effects = {each.level: each.auc for each in factor_effects(results_of(scores))}
    assert (effects["none"], effects["up-sampled"]) == pytest.approx((11 / 15, 1))
    assert table_of(scores)["constant"].to_list() == [False, False, False, True]
