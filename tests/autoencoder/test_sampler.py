import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import jax
import numpy as np
import polars as pl
import pytest
from imblearn.base import is_sampler
from imblearn.ensemble import BalancedBaggingClassifier, EasyEnsembleClassifier
from imblearn.pipeline import make_pipeline
from scipy.sparse import coo_array
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, StackingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB

from benchmarks.autoencoder_planted import planted
from tests.autoencoder import helpers
from txscore_core.autoencoder import DefaulterFilter, TooFewDefaulters, training
from txscore_core.errors import InputError
from txscore_core.settings.filter import FilterSettings

ROOT = Path(__file__).parents[2]
X, Y, _ = planted(0, 1200)


@pytest.fixture(scope="module")
def fitted():
    return DefaulterFilter().fit(X, Y)


@pytest.mark.parametrize("seed", range(5))
def test_the_default_finds_a_planted_cluster_and_settles(seed):
    vectors, labels, members = planted(seed)
    fitted = DefaulterFilter(random_state=seed).fit(vectors, labels)
    assert np.mean(fitted.inside_ == members) >= 0.94
    assert np.ptp(fitted.history_.cluster_size[-30:]) <= 0.02 * len(members)


def test_it_finds_a_cluster_in_sparse_heavy_tailed_amounts():
    vectors, labels, members = planted(0, money=True)
    assert np.mean(DefaulterFilter().fit(vectors, labels).inside_ == members) >= 0.9


def test_the_regulariser_widens_the_boundary(fitted):
    assert fitted.history_.penalty[-1] < DefaulterFilter(alpha=0).fit(X, Y).history_.penalty[-1] - 0.1


def test_only_outlying_defaulters_are_removed(fitted):
    removed = np.setdiff1d(np.arange(len(X)), fitted.sample_indices_)
    latent = fitted.encode(X)
    distances = np.linalg.norm(latent - latent[fitted.center_index_], axis=1)
    np.testing.assert_array_equal(removed, np.flatnonzero((Y == 1) & (distances > fitted.radius_)))
    np.testing.assert_array_equal(fitted.distances_, distances[Y == 1])
    assert 0.2 <= len(removed) / Y.sum() <= 0.8


def test_the_centre_is_the_densest_defaulter_at_the_start(fitted):
    history = fitted.history_
    assert fitted.center_index_ == history.rows[helpers.barycenter(history.latent[0].tolist(), 10)]


def test_the_history_ends_at_the_fitted_network(fitted):
    history = fitted.history_
    assert history.snapshot_steps.tolist() == [0, 74, 149, 224, 299]
    assert history.latent.shape == (5, 120, 15)
    np.testing.assert_array_equal(history.latent[-1], fitted.encode(X[history.rows]))
    assert history.cluster_size[-1] == fitted.inside_.sum()
    center = np.searchsorted(history.rows, fitted.center_index_)
    for step, latent in zip(history.snapshot_steps, history.latent, strict=True):
        ascending = np.sort(np.linalg.norm(latent - latent[center], axis=1))
        assert history.radius[step] == pytest.approx(ascending[history.cluster_size[step] - 1], rel=1e-5)


def test_a_narrow_network_reconstructs_as_well_as_principal_components():
    narrow = DefaulterFilter(latent_width=4, alpha=0).fit(X, Y)
    lost = np.linalg.eigvalsh(np.cov(narrow.scaler_(X).T))[:-4].sum() / 16
    assert narrow.encode(X).shape == (1200, 4)
    assert narrow.history_.reconstruction[-50:].mean() == pytest.approx(lost, rel=0.02)


def test_defaulters_beyond_the_sample_are_judged_too():
    vectors, labels, members = planted(0, 30_000)
    fitted = DefaulterFilter(max_defaulters=1000).fit(vectors, labels)
    assert len(fitted.history_.rows) == 1000
    assert np.mean(fitted.inside_ == members) >= 0.94


def test_a_deep_neighbor_filter_reports_neighbour_sums():
    fitted = DefaulterFilter("neighbor", depth=2, steps=3, neighbors=4, latent_width=3).fit(X[:, :5], Y)
    sums = helpers.neighbor_sums(fitted.encode(X[Y == 1, :5]).tolist(), 4)
    np.testing.assert_allclose(fitted.distances_, sums, rtol=1e-5)
    assert fitted.radius_ == pytest.approx(fitted.history_.radius[-1], rel=1e-5)
    assert fitted.center_index_ == fitted.defaulter_indices_[np.argmin(sums)]


def test_folds_seeds_widths_and_windows_share_one_compilation(fitted):
    compilations = training.train._cache_size()
    other = DefaulterFilter(alpha=1, latent_width=2, min_share=0.5, max_share=0.89, random_state=9)
    assert 0.5 <= other.fit(X[:700, :9], Y[:700]).inside_.mean() <= 0.89
    assert training.train._cache_size() == compilations


def test_parallel_fits_agree(fitted):
    with ThreadPoolExecutor(4) as pool:
        for other in pool.map(lambda _: DefaulterFilter().fit(X, Y), range(4)):
            np.testing.assert_array_equal(other.distances_, fitted.distances_)


def fit_in_a_new_process(cores, cache, *data):
    """The distances, from a process that can import nothing beyond the JAX stack and scikit-learn."""
    script = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['polars', 'pyarrow', 'pandas', 'pydantic', 'prefect', 'imblearn']))\n"
        "from benchmarks.autoencoder_gpu import Job\n"
        "from benchmarks.autoencoder_planted import DefaulterFilter, planted\n"
        f"print(DefaulterFilter(steps=5).fit(*planted{data}[:2]).distances_.tolist())"
    )
    variables = {
        "NPROC": str(cores),  # XLA sizes its thread pool by it.
        "JAX_COMPILATION_CACHE_DIR": str(cache),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    return subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=os.environ | variables)


@pytest.fixture(scope="module")
def first_process(tmp_path_factory):
    cache = tmp_path_factory.mktemp("jax")
    return cache, fit_in_a_new_process(1, cache, 0, 11_000, 40)


def test_the_result_ignores_the_core_count(first_process, tmp_path):
    assert fit_in_a_new_process(8, tmp_path, 0, 11_000, 40) == first_process[1]


def test_another_run_on_other_data_reuses_the_compiled_code(first_process):
    cache = first_process[0]
    programs = set(cache.glob("*-cache"))
    assert any(path.name.startswith("jit_train") for path in programs)
    fit_in_a_new_process(1, cache, 1, 15_000, 35)
    assert set(cache.glob("*-cache")) == programs


def test_it_works_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(DefaulterFilter(), GaussianNB())
    search = GridSearchCV(pipeline, {"defaulterfilter__alpha": [0, 0.1]}, cv=2, error_score="raise").fit(X, Y)
    sampler, classifier = search.best_estimator_
    assert classifier.class_count_.tolist() == [(Y == 0).sum(), sampler.inside_.sum()]
    assert len(search.predict(X)) == len(X)


def test_balanced_bagging_trains_each_member_on_filtered_rows():
    bagging = BalancedBaggingClassifier(GaussianNB(), 2, sampler=DefaulterFilter(), random_state=0).fit(X, Y)
    for sampler, classifier in bagging.estimators_:
        assert is_sampler(sampler)
        assert classifier.class_count_[1] == sampler.inside_.sum() < len(sampler.inside_)


@pytest.mark.parametrize(
    "around",
    [
        lambda pipeline: BaggingClassifier(pipeline, 2, random_state=0),
        lambda pipeline: EasyEnsembleClassifier(2, pipeline, random_state=0),
        lambda pipeline: CalibratedClassifierCV(pipeline, cv=2),
        lambda pipeline: StackingClassifier([("filtered", pipeline)], cv=2),
    ],
)
def test_a_filtering_pipeline_works_inside_other_estimators(around):
    risk = around(make_pipeline(DefaulterFilter(), GaussianNB())).fit(X, Y).predict_proba(X)[:, 1]
    assert risk[Y == 1].mean() > risk[Y == 0].mean()


def test_resampling_keeps_the_container_and_the_raw_values(fitted):
    vectors, labels = DefaulterFilter().fit_resample(X.tolist(), (Y == 1).tolist())
    assert vectors == X[fitted.sample_indices_].tolist()
    assert labels == (Y == 1)[fitted.sample_indices_].tolist()


@pytest.mark.parametrize("words", [("Yes", "No"), ("true", "false"), ("1", "0"), (1.0, 0.0)])
def test_frames_with_spelled_out_labels_give_the_same_rows(fitted, words):
    frame, spelled = pl.DataFrame(X), pl.Series(np.where(Y, *words))
    vectors, labels = DefaulterFilter().fit_resample(frame, spelled)
    assert vectors.equals(frame[fitted.sample_indices_])
    assert labels.equals(spelled[fitted.sample_indices_])


def test_a_sparse_matrix_gives_the_same_rows_and_stays_sparse(fitted):
    vectors, _ = DefaulterFilter().fit_resample(coo_array(X), Y)
    np.testing.assert_array_equal(vectors.toarray(), X[fitted.sample_indices_])


def test_a_fitted_filter_can_travel_between_processes(fitted):
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).encode(X), fitted.encode(X))


@pytest.mark.parametrize(
    "vectors",
    [
        np.column_stack([X[:, :3], np.full(len(X), 5)]),
        np.where(np.arange(len(X))[:, None] % 2, X, 0),
        np.where(X > 3, 1e300, X),
        X[np.arange(len(X)) % 3],
        X[:, :1],
        X * 1e-320,
    ],
    ids=["constant column", "all-zero rows", "huge payments", "three kinds of client", "one column", "tiny"],
)
def test_awkward_vectors_train_without_nan(vectors):
    history = DefaulterFilter().fit(vectors, Y).history_
    assert all(np.isfinite(values).all() for values in vars(history).values())


def test_a_few_empty_accounts_do_not_become_the_centre():
    vectors, labels, members = planted(0, money=True)
    vectors[np.flatnonzero(labels)[~members][:30]] = 0
    assert np.mean(DefaulterFilter().fit(vectors, labels).inside_ == members) >= 0.9


def test_enough_identical_defaulters_are_the_cluster():
    vectors, twins = X.copy(), np.flatnonzero(Y)[::3]
    vectors[twins] = 2
    fitted = DefaulterFilter().fit(vectors, Y)
    np.testing.assert_array_equal(fitted.defaulter_indices_[fitted.inside_], twins)


def test_identical_clients_are_all_kept():
    assert len(DefaulterFilter().fit(np.zeros_like(X), Y).sample_indices_) == len(X)


def test_one_defaulter_more_than_the_neighbours_is_enough():
    assert 3 <= DefaulterFilter().fit(X, np.arange(len(X)) < 11).inside_.sum() <= 8
    with pytest.raises(TooFewDefaulters, match=r"10 neighbors.* have 10"):
        DefaulterFilter().fit(X, np.arange(len(X)) < 10)


@pytest.mark.parametrize(
    ("vectors", "labels", "cause"),
    [
        (np.where(X > 3, np.nan, X), Y, "NaN"),
        (np.where(X > 3, np.inf, X), Y, "infinity"),
        (X, Y[1:], "inconsistent numbers"),
        (X, Y + 1, "labels include '2'"),
        (X, np.where(Y, "bad", "good"), "labels include 'bad'"),
        (X, [None, *Y[1:]], "labels include 'none'"),
        (X, None, "requires y"),
        ([[date(2024, 1, 1)]] * len(X), Y, "datetime.date"),
    ],
)
def test_bad_data_is_refused_by_cause(vectors, labels, cause):
    with pytest.raises(InputError, match=cause):
        DefaulterFilter().fit(vectors, labels)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("regularizer", "stabilised"),
        ("min_share", 0.9),
        ("alpha", np.nan),
        ("steps", 2.5),
        ("latent_width", 0),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(InputError, match=name):
        DefaulterFilter(**{name: value}).fit(X, Y)


def test_encoding_needs_a_fit_on_the_same_columns(fitted):
    with pytest.raises(NotFittedError):
        DefaulterFilter().encode(X)
    with pytest.raises(InputError, match="expecting 16"):
        fitted.encode(X[:, :5])


@pytest.mark.skipif(jax.default_backend() == "gpu", reason="needs a machine without a GPU")
def test_an_absent_gpu_is_an_error(fitted):
    assert fitted.device_ == "cpu"
    with pytest.raises(InputError, match=r"txscore\[cuda\]"):
        DefaulterFilter(device="gpu").fit(X, Y)


def test_the_settings_file_has_the_same_defaults():
    assert DefaulterFilter().get_params() == {
        **FilterSettings().model_dump(exclude={"mode"}),
        "random_state": 0,
    }
