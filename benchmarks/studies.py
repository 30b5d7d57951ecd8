"""The studies: the thesis's 408 models beside a plain script, the paper's at its own size, and pure noise."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import measure
from benchmarks.command_line import CommandLine, command_line
from benchmarks.inputs import portfolio_folder
from txscore_core.outcomes.applications import read_applications
from txscore_core.studies.thesis_features import THESIS_CLUSTERED, THESIS_EXPENSES
from txscore_core.training.splits import hold_out

THESIS_SETTINGS = 'split = "holdout"\nresampling = ["up", "down"]'
ONE_AUTOENCODER = 'regularizers = ["stabilized"]\nwindows = [[0.2, 0.8]]\nsweep = []'


def configured(work: Path, settings: str) -> tuple[object, ...]:
    (work / "txscore.toml").write_text(f"[study]\n{settings}")
    return "--config", work / "txscore.toml"


def thesis(txscore: CommandLine, work: Path, clients: int) -> None:
    folder = portfolio_folder(clients, 1200, "xls")
    command = "study", "classifiers", folder / "transactions", "--targets", folder / "targets.xls"
    command += configured(work, THESIS_SETTINGS)
    first, ours, cached = txscore.cold(*command), txscore.cold(*command), txscore.warm(*command)
    results = pl.read_csv(txscore.out / "results.csv")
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
        ("txscore, first run, which may compile", first, results),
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


def paper(txscore: CommandLine, work: Path, clients: int) -> None:
    folder = portfolio_folder(clients, 100, "parquet", kind="mcc", per_client=False)
    run = txscore.cold("study", "autoencoder", folder / "transactions", "--targets", folder / "targets.parquet")
    row = [f"{clients:,}", len(pl.read_csv(txscore.out / "results.csv")), run.seconds, run.peak_gb]
    measure.print_table(["Synthetic clients", "The paper's configurations", "Seconds", "Peak GB"], [row])


def noise(txscore: CommandLine, work: Path, clients: int) -> None:
    random, path = np.random.default_rng(0), work / "noise.parquet"
    vectors = pl.DataFrame(random.normal(size=(clients, 16)))
    vectors.with_columns(default=(random.random(clients) < 0.1).astype(np.int8)).write_parquet(path)
    txscore.cold("study", "autoencoder", "--vectors", path, "--as-published", *configured(work, ONE_AUTOENCODER))
    results = pl.read_csv(txscore.out / "results.csv").filter(labels="real")
    table = results.pivot("protocol", index=["classifier", "features", "filter"], values="auc")
    header = [f"Noise, {clients:,} x 16", "Features", "Filter", "Leak-free", "As published"]
    measure.print_table(header, table.rows())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["thesis", "paper", "noise"], default="thesis")
    parser.add_argument("--clients", type=int, help="Default: 1,123, 70,000 and 5,000.")
    options = parser.parse_args()
    part, clients = {"thesis": (thesis, 1123), "paper": (paper, 70_000), "noise": (noise, 5000)}[options.part]
    with tempfile.TemporaryDirectory() as work, command_line() as txscore:
        part(txscore, Path(work), options.clients or clients)


if __name__ == "__main__":
    main()
