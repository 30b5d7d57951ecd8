from collections import Counter
from contextlib import nullcontext

import jax
import numpy as np
import pytest

from txscore_core.errors import InputError
from txscore_core.settings import Settings
from txscore_core.studies.classifiers import CLASSIFIERS
from txscore_core.studies.designs import plan_study
from txscore_core.studies.grid import BEST_BASELINE, StudyPlan
from txscore_core.studies.records import PortfolioSummary
from txscore_core.studies.rows import Rows


def plan(study, as_published=False, defaulters=99, columns=16, **settings):
    portfolio = PortfolioSummary(
        applications=1123,
        defaulters=defaulters,
        without_transactions=0,
        vector_kind="",
        vector_columns=columns,
        categories=("groceries", "salary"),
    )
    return plan_study(study, portfolio, Settings(study=settings), as_published)


def configurations(plan):
    return {each for planned in plan.cells for each in planned.configurations}


def test_the_thesis_has_408_models_on_24_training_sets():
    thesis = plan("classifiers", split="holdout", resampling=["up", "down"])
    assert (len(configurations(thesis)), len(thesis.cells), len(thesis.representations())) == (408, 24, 3)


def test_there_are_no_more_subsets_than_the_non_defaulters_fill():
    assert {each.subset for each in configurations(plan("classifiers", defaulters=280))} == {None, 1, 2, 3}


def test_the_papers_tables_share_their_work():
    paper = plan("autoencoder")
    # Six baselines; original and PCA unfiltered; seven more entries in each of six tables; 13 other widths.
    assert len(configurations(paper)) == 6 + 2 + 6 * 7 + 13
    features = Counter(each.features for each in paper.representations())
    assert features == {"original": 5, "PCA": 5, "encoder": 5 * (6 + 13)}
    assert StudyPlan.model_validate_json(paper.model_dump_json()) == paper


def test_a_cell_follows_the_baselines_of_its_own_fold_and_labels():
    paper = plan("autoencoder", as_published=True)
    first, second = paper.waves()
    assert len(first.cells) == 5 + 2
    for planned in second.cells:
        own, baseline = planned.cell.treatment.inputs, paper.cells[planned.baseline].cell.treatment.inputs
        assert (own.fold, own.labels) == (baseline.fold, baseline.labels)
        assert planned.cell.models == ((False, BEST_BASELINE),)


def test_the_widths_follow_the_columns():
    assert {each.width for each in configurations(plan("autoencoder", columns=4))} == {None, 2, 3}
    with pytest.raises(InputError, match="at least two categories"):
        plan("autoencoder", columns=1)


def test_a_misspelt_category_is_refused():
    plan("classifiers", income_categories=[" Salary"])
    with pytest.raises(InputError, match=r"'salry'.*Nearest: salary"):
        plan("classifiers", income_categories=["salry"])


def test_the_network_runs_on_the_filters_device():
    summary = PortfolioSummary(
        applications=99, defaulters=30, without_transactions=0, vector_kind="", vector_columns=3, categories=()
    )
    asked = plan_study("classifiers", summary, Settings(filter={"device": "gpu"}), False).cells[0].cell.parameters
    rows = Rows(np.eye(4, dtype=np.float32), np.arange(4) % 2, np.arange(4))
    network = CLASSIFIERS["dense_network"]
    with pytest.raises(InputError, match="JAX finds none") if jax.default_backend() == "cpu" else nullcontext():
        network.fit(rows, 0, *network.candidates(asked["dense_network"], search=False))
