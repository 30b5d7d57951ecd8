"""Whole commands, with an empty store and no server running, beside a plain Polars and LightGBM script."""

import argparse
import json
import sys

from benchmarks import measure
from benchmarks.command_line import command_line, training
from benchmarks.inputs import portfolio_folder


def bulk(clients):
    return portfolio_folder(clients, 100, "csv", kind="mcc", per_client=False)


def script(command, folder, beside):
    saved, out = beside.with_name("script.json"), beside.with_name("script.csv")
    return measure.run(sys.executable, measure.PEERS / "expert_script.py", command, folder, saved, out)


def scoring(folder, model):
    return "score", folder / "transactions", "--applications", next(folder.glob("targets.*")), "--model", model


def line(name, ours, peer, model=None):
    seconds = sum(run.seconds for run in ours)
    aucs = (json.loads((model / "metrics.json").read_text())["auc"], float(peer.output)) if model else ("", "")
    return [name, seconds, peer.seconds, peer.seconds / seconds, *aucs, max(run.peak_gb for run in ours), peer.peak_gb]


def large(txscore):
    trained, model = txscore.cold(*training(bulk(70_000))), txscore.out
    yield line("`train`, 70,000 clients of 100 rows", [trained], script("train", bulk(70_000), model), model)
    unfiltered = txscore.cold(*training(bulk(70_000)), "--filter", "never")
    print(f"The filter and its trial are {1 - unfiltered.seconds / trained.seconds:.0%} of that `train`.\n")
    scored = txscore.cold(*scoring(bulk(100_000), model), suffix=".csv")
    yield line("`score`, 10 million rows", [scored], script("score", bulk(100_000), model))


def small(txscore):
    """The script scores in the run that trains, from the features that it already has."""
    folder = portfolio_folder(1_123, 1_200, "xls")
    for flags in [], ["--no-record"]:
        trained, model = txscore.cold(*training(folder), *flags), txscore.out
        scored = txscore.warm(*scoring(folder, model), suffix=".csv")
        name = " ".join(["`train` and `score`, 1,123 .xls files of 1,200 rows", *flags])
        yield line(name, [trained, scored], script("train", folder, model), model)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=["small", "large"], default=["small", "large"])
    with command_line() as txscore:
        txscore.cold(*training(portfolio_folder(1_000, 20, "csv")))  # Prefect's database and JAX's code, made once.
        rows = [row for size in parser.parse_args().sizes for row in {"small": small, "large": large}[size](txscore)]
    measure.print_table(["Work", "txscore s", "script s", "ratio", "AUC", "script's AUC", "GB", "script's GB"], rows)


if __name__ == "__main__":
    main()
