"""From synthetic .xls files to a validated model and scores, beside pandas + featuretools + LightGBM."""

import argparse
import json

import polars as pl

from benchmarks import measure
from benchmarks.command_line import command_line, training
from benchmarks.inputs import portfolio_folder

SIZES = {"thesis": (1_123, 1_200), "paper": (70_000, 100)}


def compare(txscore, size):
    """`train` starts a temporary Prefect server. The peer is tested on txscore's folds."""
    clients, rows = SIZES[size]
    folder = portfolio_folder(clients, rows, "xls")
    trained, model = txscore.cold(*training(folder)), txscore.out
    applicants = folder / "transactions", "--applications", next(folder.glob("targets.*"))
    scored = txscore.warm("score", *applicants, "--model", model, suffix=".csv")
    pl.read_csv(model / "held_out.csv").select("client_id", "fold").write_csv(folds := model.with_suffix(".folds"))
    script = measure.PEERS / "featuretools_pipeline.py"
    peer = measure.run(measure.PEER_PYTHON, script, folder, folds, model.with_suffix(".peer"))
    auc = json.loads((model / "metrics.json").read_text())["auc"]
    ours = trained.seconds, scored.seconds, max(trained.peak_gb, scored.peak_gb), auc
    ratio = peer.seconds / (trained.seconds + scored.seconds)
    return [f"{clients:,} of {rows:,} rows", *ours, peer.seconds, peer.peak_gb, float(peer.output), ratio]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["thesis"])
    sizes = parser.parse_args().sizes
    with command_line() as txscore:
        txscore.cold(*training(portfolio_folder(1_000, 20, "csv")))  # Prefect's database and JAX's code, made once.
        rows = [compare(txscore, size) for size in sizes]
    measure.print_table(["Files", "train s", "score s", "GB", "AUC", "peer s", "peer GB", "peer AUC", "ratio"], rows)


if __name__ == "__main__":
    main()
