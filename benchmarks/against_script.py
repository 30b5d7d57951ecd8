"""Whole commands, with an empty store and no server running, beside a plain Polars and LightGBM script."""

import argparse
import json
import sys
from functools import partial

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


def in_turns(name, ours, peer, repeats=3):
    """Each side's quickest try, so that neither pays for first reading the files from disk, or for a busy moment."""
    tries = [(ours(), peer()) for _ in range(repeats)]
    best, best_peer = (min(side, key=lambda run: run.seconds) for side in zip(*tries, strict=True))
    aucs = (float(run.output) if best_peer.output else "" for run in (best, best_peer))
    times = best.seconds, best_peer.seconds, best_peer.seconds / best.seconds
    return [name, *times, *aucs, best.peak_gb, best_peer.peak_gb]


def trained(txscore, folder, *flags, then_score=False):
    """One run that stands for both commands. Its output is the AUC."""
    runs, model = [txscore.cold(*training(folder), *flags)], txscore.out
    if then_score:
        runs.append(txscore.warm(*scoring(folder, model), suffix=".csv"))
    auc = json.loads((model / "metrics.json").read_text())["auc"]
    return measure.Run(sum(run.seconds for run in runs), max(run.peak_gb for run in runs), str(auc))


def large(txscore):
    ours = partial(trained, txscore, bulk(70_000))
    peer = partial(script, "train", bulk(70_000), txscore.out)
    yield (row := in_turns("`train`, 70,000 clients of 100 rows", ours, peer, repeats=2))
    scored = partial(txscore.cold, *scoring(bulk(100_000), txscore.out), suffix=".csv")
    yield in_turns("`score`, 10 million rows", scored, partial(script, "score", bulk(100_000), txscore.out))
    unfiltered = min(ours("--filter", "never").seconds for _ in range(2))
    print(f"The filter and its trial are {1 - unfiltered / row[1]:.0%} of `train` on 70,000 clients.\n")


def small(txscore):
    """The script scores in the run that trains, from the features that it already has."""
    folder = portfolio_folder(1_123, 1_200, "xls")
    for flags in [], ["--no-record"]:
        name = " ".join(["`train` and `score`, 1,123 .xls files of 1,200 rows", *flags])
        ours = partial(trained, txscore, folder, *flags, then_score=True)
        yield in_turns(name, ours, partial(script, "train", folder, txscore.out))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=["small", "large"], default=["small", "large"])
    with command_line() as txscore:
        txscore.cold(*training(portfolio_folder(1_000, 20, "csv")))  # Prefect's database and JAX's code, made once.
        rows = [row for size in parser.parse_args().sizes for row in {"small": small, "large": large}[size](txscore)]
    measure.print_table(["Work", "txscore s", "script s", "ratio", "AUC", "script's AUC", "GB", "script's GB"], rows)


if __name__ == "__main__":
    main()
