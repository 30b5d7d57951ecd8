"""When the filter pays: synthetic portfolios in which some defaulters spend alike, and the rest like anyone else."""

import argparse
from datetime import date, timedelta

import numpy as np
import polars as pl

from benchmarks.measure import print_table
from txscore_core.evaluation.metrics import auc
from txscore_core.features.build import build_features
from txscore_core.runner import side_by_side
from txscore_core.settings import Settings
from txscore_core.training.pipeline import fit_model

CATEGORIES, MONTHS, TEST_CLIENTS = 16, 4, 20_000
AS_OF = date(2025, 6, 1)
# In standard deviations of all clients: how far the cluster lies from the average client, and how wide it is.
DISTANCE, WIDTH = 1.0, 0.5


def portfolio(clients, unpredictable, seed=0, draw=0):
    """A ledger and its applications, a tenth of which defaulted. Each `draw` has new clients and the same cluster."""
    direction = np.random.default_rng(seed).normal(size=CATEGORIES)
    random = np.random.default_rng([seed, draw + 1])
    habits, defaulters = random.normal(size=(clients, CATEGORIES)), random.permutation(clients)[: clients // 10]
    alike = defaulters[round(unpredictable * len(defaulters)) :]
    habits[alike] = DISTANCE * direction / np.linalg.norm(direction) + WIDTH * habits[alike]
    monthly = np.column_stack([-np.geomspace(2, 600, CATEGORIES) * np.exp(0.3 * habits), np.full(clients, 2_500)])
    names = pl.Series([*(f"shop {chr(ord('a') + number)}" for number in range(CATEGORIES)), "salary"])
    client, month, category = np.indices((clients, MONTHS, len(names))).reshape(3, -1)
    ids = pl.Series("client_id", np.arange(clients)).cast(pl.String)
    columns = {
        "client_id": ids[client],
        "date": np.datetime64(AS_OF - timedelta(1)) - 30 * month - category,
        "amount": monthly.round(2)[client, category],
        "category": names[category],
    }
    labels = np.isin(np.arange(clients), defaulters).astype(np.int8)
    return pl.DataFrame(columns), ids.to_frame().with_columns(as_of=AS_OF, default=labels)


def outcomes(sizes, unpredictable, seed):
    """For each size: the AUC on new clients under `never`, `always` and `auto`, and whether `auto` filtered."""
    ledger, applications = portfolio(TEST_CLIENTS, unpredictable, seed, draw=1)
    table, labels = build_features(ledger, applications, Settings().features), applications["default"].to_numpy()
    found = []
    for clients in sizes:
        training = portfolio(clients, unpredictable, seed)
        models = [fit_model(*training, Settings(filter={"mode": mode}), 1) for mode in ("never", "always", "auto")]
        aucs = [auc(labels, model.score_table(table, explain=False)["pd"].to_numpy()) for model in models]
        found.append([*aucs, models[-1].record.blends[0].filtered])
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, nargs="+", default=[1_000, 4_000, 30_000])
    parser.add_argument("--unpredictable", type=float, nargs="+", default=[0, 0.25, 0.5, 0.75, 1])
    parser.add_argument("--seeds", type=int, default=6)
    options, rows = parser.parse_args(), []
    for share in options.unpredictable:
        found = side_by_side(lambda seed, share=share: outcomes(options.clients, share, seed), range(options.seeds))
        for clients, (never, always, auto, kept) in zip(options.clients, np.mean(found, axis=0), strict=True):
            gains = (f"{each - never:+.3f}" for each in (always, auto))
            rows.append([f"{share:.0%}", f"{clients:,}", f"{never:.3f}", *gains, round(kept * options.seeds)])
    header = ["Unpredictable", "Clients", "AUC with `never`", "`always`", "`auto`", f"Kept, of {options.seeds}"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
