"""The studies: the thesis's 408 models beside a plain script, the paper's at its own size, and pure noise."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import measure
from benchmarks.inputs import portfolio_folder
from txscore_core.evaluation.splits import hold_out
from txscore_core.ingest.applications import read_applications
from txscore_core.studies.thesis_features import THESIS_CLUSTERED, THESIS_EXPENSES

THESIS_SETTINGS = 'split = "holdout"\nresampling = ["up", "down"]'
ONE_AUTOENCODER = 'regularizers = ["stabilized"]\nwindows = [[0.2, 0.8]]\nsweep = []'


def study(work: Path, *arguments: object, settings: str = "") -> tuple[measure.Run, pl.DataFrame]:
    """The command as a user runs it, with its temporary Prefect server."""
    (work / "txscore.toml").write_text(f"[study]\n{settings}")
    options = "--out", work / "out", "--overwrite", "--config", work / "txscore.toml"
    run = txscore(work, "study", *arguments, *options)
    return run, pl.read_csv(work / "out" / "results.csv")


def txscore(work: Path, *arguments: object) -> measure.Run:
    return measure.run(
        sys.executable, "-m", "txscore_flows", *arguments, env={"TXSCORE_HOME": str(work / "home")}
    )


def thesis(work: Path, clients: int) -> None:
    folder = portfolio_folder(clients, 1200, "xls")
    arguments = "classifiers", folder / "transactions", "--targets", folder / "targets.xls"
    first, _ = study(work, *arguments, settings=THESIS_SETTINGS)
    txscore(work, "cache", "prune", "--older-than", 0)
    ours, results = study(work, *arguments, settings=THESIS_SETTINGS)
    cached, _ = study(work, *arguments, settings=THESIS_SETTINGS)
    results = results.filter((pl.col("resampling") == "up") | pl.col("subset").is_not_null())

    targets = read_applications(folder / "targets.xls", labelled=True)
    test = hold_out(targets["default"].to_numpy(), targets["client_id"], 0.2, seed=0)
    targets.filter(test).write_csv(work / "test.csv")
    categories = " ".join(sorted(THESIS_EXPENSES)), " ".join(sorted(THESIS_CLUSTERED))
    script = measure.PEERS / "thesis_study.py"
    peer = measure.run(measure.PEER_PYTHON, script, folder, work / "test.csv", work / "peer.csv", *categories)
    peer_results = pl.read_csv(work / "peer.csv")

    runs = [
        ("pandas and scikit-learn", peer, peer_results),
        ("txscore, first run after installing", first, results),
        ("txscore, empty store", ours, results),
        ("txscore, all cached", cached, results),
    ]
    measure.print_table(
        [f"{clients:,} synthetic .xls files", "Models", "Mean AUC", "Seconds", "Peak GB", "Speed-up"],
        [
            [name, len(table), table["auc"].mean(), run.seconds, run.peak_gb, peer.seconds / run.seconds]
            for name, run, table in runs
        ],
    )
    means = (each.group_by("classifier").agg(pl.col("auc").mean()) for each in (results, peer_results))
    measure.print_table(
        ["Mean AUC", "txscore", "Peer"], next(means).join(next(means), "classifier").sort("classifier").rows()
    )


def paper(work: Path, clients: int) -> None:
    folder = portfolio_folder(clients, 100, "parquet", kind="mcc", per_client=False)
    run, results = study(
        work, "autoencoder", folder / "transactions", "--targets", folder / "targets.parquet"
    )
    row = [f"{clients:,}", len(results), run.seconds, run.peak_gb]
    measure.print_table(
        ["The paper's study: synthetic clients", "Configurations", "Seconds", "Peak GB"], [row]
    )


def noise(work: Path, clients: int) -> None:
    random = np.random.default_rng(0)
    vectors = pl.DataFrame(random.normal(size=(clients, 16)))
    vectors.with_columns(default=(random.random(clients) < 0.1).astype(np.int8)).write_parquet(
        work / "noise.parquet"
    )
    arguments = "autoencoder", "--vectors", work / "noise.parquet", "--as-published"
    _, results = study(work, *arguments, settings=ONE_AUTOENCODER)
    table = results.filter(labels="real").pivot(
        "protocol", index=["classifier", "features", "filter"], values="auc"
    )
    measure.print_table(
        [f"Noise, {clients:,} x 16", "Features", "Filter", "Leak-free", "As published"], table.rows()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["thesis", "paper", "noise"], default="thesis")
    parser.add_argument("--clients", type=int, help="Default: 1,123, 70,000 and 5,000.")
    options = parser.parse_args()
    part, clients = {"thesis": (thesis, 1123), "paper": (paper, 70_000), "noise": (noise, 5000)}[options.part]
    with tempfile.TemporaryDirectory() as work:
        part(Path(work), options.clients or clients)


if __name__ == "__main__":
    main()
