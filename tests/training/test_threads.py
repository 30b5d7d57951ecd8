"""LightGBM has one thread count for the whole process, and crashes when that changes under a running call."""

import os
import subprocess
import sys

SCRIPT = """
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import lightgbm.basic
import numpy as np

from txscore_core.models import fit_model
from txscore_core.settings import Settings
from txscore_core.studies.classifiers import CLASSIFIERS
from txscore_core.studies.rows import Rows
from txscore_core.synthetic import SyntheticPortfolio

asked, as_text, done = set(), lightgbm.basic._param_dict_to_str, Event()
lightgbm.basic._param_dict_to_str = lambda given: asked.add(given.get("num_threads")) or as_text(given)
portfolio = SyntheticPortfolio(300, rows=30).frames()
inputs = np.random.default_rng(0).normal(size=(200, 4))
rows = Rows(inputs, (inputs[:, 0] > 0).astype(int), np.arange(200))


def study():
    while not done.is_set():
        CLASSIFIERS["gradient_boosting"].fit(rows, 0, {"n_estimators": 5, "max_depth": 2})(inputs)


def fit(threads):
    return fit_model(*portfolio, Settings(filter={"mode": "never"}), threads).model_id


with ThreadPoolExecutor(4) as pool:
    studying = pool.submit(study)
    try:
        ids = set(pool.map(fit, [16, 2, 1]))
    finally:
        done.set()
    studying.result()
assert asked == {1}, asked
assert len(ids) == 1
"""


def test_models_and_a_study_fit_side_by_side_as_on_sixteen_cores():
    subprocess.run([sys.executable, "-c", SCRIPT], env=os.environ | {"OMP_NUM_THREADS": "16"}, check=True)
