"""How often monitoring alerts, on real models and features of the synthetic portfolio.

Each model is trained on a sample of its own. Batches are drawn from other clients of the same
population, with their outcomes, so that every check runs and every alert on them is false.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.measure import print_table
from txscore_core.evaluation.drift import ScoredBatch
from txscore_core.evaluation.monitor_record import Baseline, Monitoring
from txscore_core.evaluation.monitoring import monitor
from txscore_core.evaluation.validation_record import Provenance
from txscore_core.features.build import build_features
from txscore_core.ingest.pipeline import ingest
from txscore_core.model.scoring import ScoringModel
from txscore_core.runner import in_threads
from txscore_core.schema import LABEL
from txscore_core.settings import FilterSettings, Settings
from txscore_core.synthetic import SyntheticPortfolio
from txscore_core.synthetic.habits import PAY
from txscore_core.training.held_out import validate_model
from txscore_core.training.procedure import fit_and_test, fit_final
from txscore_core.training.recipe import Recipe
from txscore_core.training.training_set import TrainingSet

SETTINGS = Settings(filter=FilterSettings(mode="never"))
ROWS_PER_CLIENT = 100
POOL_CLIENTS = 20_000
USUAL_PSI_LIMIT = 0.1


class Case(NamedTuple):
    income: float  # As a share of the training population's.
    clients: int
    days: int


CASES = [
    *(Case(1, clients, 31) for clients in (50, 200, 1_000, 5_000)),
    Case(1, 1_000, 7),
    Case(1, 200, 1),
    Case(0.8, 1_000, 31),
    Case(0.8, 1_000, 7),
    Case(0.8, 200, 1),
]


def train(clients: int, seed: int) -> tuple[ScoringModel, Baseline]:
    ledger, applications = SyntheticPortfolio(clients, ROWS_PER_CLIENT, seed=seed).frames()
    with tempfile.TemporaryDirectory() as folder, in_threads() as run:
        ledger.write_parquet(Path(folder, "ledger.parquet"))
        summary = ingest(run, Path(folder, "ledger.parquet"), SETTINGS.input).result().summary
    training = TrainingSet.build(build_features(ledger, applications, SETTINGS.features), SETTINGS.model.folds, seed=0)
    recipe = Recipe.of(SETTINGS)
    model = fit_final(training, None, recipe, SETTINGS.model)
    folds = [split for split in training.summary.test_splits if split.kind == "fold"]
    tests = {split: fit_and_test(training, None, split, recipe) for split in folds}
    provenance = Provenance(ingest=summary, digests={}, settings=SETTINGS, versions={})
    return model, validate_model(model, training, tests, None, provenance)[1]


def monitor_sample(baseline: Baseline, pool: ScoredBatch, case: Case, random: np.random.Generator) -> Monitoring:
    """A batch of those who applied within `case.days` successive days of the month."""
    day = (pool.scores["as_of"].dt.day().to_numpy() - random.integers(31)) % 31
    rows = random.choice(np.flatnonzero(day < case.days), case.clients, replace=False)
    return monitor(
        baseline, ScoredBatch(pool.scores[rows].with_columns(trained_on=False), pool.inputs[rows]), SETTINGS.monitor
    )


def usual_rule_fires(result: Monitoring) -> bool:
    """The textbook PSI of the score alone, with the customary floor for an empty bin, against 0.1."""
    training, batch = np.maximum([result.score.training, result.score.batch], 1e-4)
    return np.sum((batch - training) * np.log(batch / training)) > USUAL_PSI_LIMIT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--training", type=int, nargs="+", default=[700, 3_000], help="clients per model")
    parser.add_argument("--models", type=int, default=10, help="models per training size")
    parser.add_argument("--batches", type=int, default=10, help="batches per model and case")
    options = parser.parse_args()

    ledger, applications = SyntheticPortfolio(POOL_CLIENTS, ROWS_PER_CLIENT, seed=0).frames()
    cut = pl.when(pl.col("category") == PAY.category).then(0.8).otherwise(1)
    unchanged = build_features(ledger, applications, SETTINGS.features)
    # With no outcomes, so that the alert must come from the transactions.
    poorer = build_features(ledger.with_columns(pl.col("amount") * cut), applications.drop(LABEL), SETTINGS.features)
    random, found = np.random.default_rng(0), defaultdict(list)
    for clients in options.training:
        for number in range(options.models):
            model, baseline = train(clients, seed=clients + number)
            pools = {1: ScoredBatch.of(model, unchanged), 0.8: ScoredBatch.of(model, poorer)}
            for case in CASES * options.batches:
                result = monitor_sample(baseline, pools[case.income], case, random)
                found[clients, f"{case.income:.0%}", case.clients, case.days].append(
                    (result.alert, usual_rule_fires(result))
                )

    print(f"Synthetic portfolio, about {len(baseline.inputs)} inputs, {options.models} models per training size\n")
    print_table(
        [
            "Training clients",
            "Income",
            "Batch clients",
            "Days of the month",
            "Batches",
            "Alerts",
            "Score PSI over 0.1",
        ],
        [[*case, len(fired), *(f"{share:.0%}" for share in np.mean(fired, axis=0))] for case, fired in found.items()],
    )


if __name__ == "__main__":
    main()
