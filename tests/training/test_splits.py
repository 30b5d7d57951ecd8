from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from txscore_core.errors import InputError
from txscore_core.training.splits import assign_folds, hold_out, out_of_time


def days(offsets):
    return pl.Series([date(2020, 1, 1) + timedelta(int(offset)) for offset in offsets])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 14), st.integers(0, 1)), min_size=8), st.integers(2, 4))
def test_folds_keep_clients_whole_and_hold_both_classes_or_are_refused(rows, count):
    clients, labels = np.array(rows).T
    if min(len(set(clients[labels == label])) for label in (0, 1)) < count:
        with pytest.raises(InputError, match="Too few"):
            assign_folds(labels, clients, count, seed=0)
        return
    folds = assign_folds(labels, clients, count, seed=0)
    assert all(len(set(folds[clients == client])) == 1 for client in clients)
    assert all(set(labels[folds == fold]) == {0, 1} for fold in range(count))


def test_folds_share_out_each_class_evenly():
    labels = np.repeat([1, 0], [23, 181])
    folds = assign_folds(labels, None, 5, seed=1)
    for rows in (folds[:23], folds[23:], folds):
        assert np.ptp(np.bincount(rows)) <= 1


def test_folds_follow_the_seed_and_not_the_row_order():
    random = np.random.default_rng(0)
    clients, labels = random.integers(0, 80, 200).astype(str), random.integers(0, 2, 200)
    order = random.permutation(200)
    folds = assign_folds(labels, clients, 5, seed=3)
    assert (assign_folds(labels[order], pl.Series(clients[order]), 5, seed=3) == folds[order]).all()
    assert (assign_folds(labels, clients, 5, seed=4) != folds).any()


def test_hold_out_takes_its_share_of_each_class_in_whole_clients():
    labels, clients = np.repeat([1, 0], [40, 360]), np.repeat(np.arange(200), 2)
    test = hold_out(labels, clients, 0.3, seed=0)
    assert (labels[test].sum(), test.sum()) == (12, 120)
    assert not set(clients[test]) & set(clients[~test])


def test_hold_out_refuses_a_single_defaulter():
    with pytest.raises(InputError, match="Too few"):
        hold_out(np.repeat([1, 0], [1, 50]), None, 0.3, seed=0)


def test_out_of_time_tests_on_the_latest_quarter():
    split = out_of_time(np.arange(400) % 2, None, days(range(400)))
    assert split.cutoff == date(2020, 1, 1) + timedelta(300)
    assert (split.test == (np.arange(400) >= 300)).all()
    assert (split.train == ~split.test).all()


def test_out_of_time_reaches_back_for_enough_defaulters():
    labels = (np.arange(450) % 10 == 0).astype(int)
    split = out_of_time(labels, None, days(range(450)))
    assert (labels[split.test].sum(), split.test.sum()) == (15, 150)


def test_out_of_time_leaves_out_later_applications_of_earlier_clients():
    clients = np.append(np.arange(400), 0)
    split = out_of_time(np.arange(401) % 2, clients, days(range(401)))
    assert split.train[0]
    assert not split.train[-1]
    assert not split.test[-1]


@pytest.mark.parametrize(
    ("labels", "offsets"),
    [
        (np.arange(400) % 2, np.zeros(400)),
        (np.arange(400) % 20 == 0, range(400)),
        (np.arange(400) >= 300, range(400)),
    ],
    ids=["one date", "few defaulters", "only late defaulters"],
)
def test_out_of_time_is_absent_where_the_dates_do_not_allow_it(labels, offsets):
    assert out_of_time(labels.astype(int), None, days(offsets)) is None
