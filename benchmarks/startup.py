"""What is left when there is next to nothing to do: help, one applicant, and a fully cached run. Also `inspect`."""

import sys
from functools import partial

from benchmarks import measure
from benchmarks.command_line import ENV, HOME, TXSCORE, command_line, empty_store, served, training
from benchmarks.inputs import portfolio_folder

EMPTY_FLOW = """
from prefect import flow, task
nothing = task(lambda: None, name="nothing")
flow(lambda: [nothing() for _ in range(3)], name="empty")()
"""
QUIET = ENV | {
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_LOGGING_LEVEL": "ERROR",
}


def compared(name, ours, reference, repeats):
    """The best of `repeats` on each side, taken in turns."""
    times = [(measure.best_seconds(ours, 1), measure.best_seconds(reference, 1)) for _ in range(repeats)]
    best, best_reference = map(min, zip(*times, strict=True))
    return [name, best, best_reference, best / best_reference]


def empty_flow(**variables):
    return lambda: measure.run(sys.executable, "-c", EMPTY_FLOW, env=QUIET | variables)


def one_applicant(kind):
    folder = portfolio_folder(300, 300, "csv", kind=kind)
    with command_line() as txscore:
        txscore.cold(*training(folder), "--filter", "never", "--no-record")
        score = "score", folder / "transactions" / "transactions_1.csv", "--model", txscore.out
        return compared(
            f"`score`, one file with a {kind} column / importing Polars",
            lambda: txscore.cold(*score, suffix=".csv"),
            lambda: measure.run(sys.executable, "-c", "import polars"),
            10,
        )


def inspecting(files):
    def ours():
        empty_store()
        return measure.run(TXSCORE, "inspect", files, env=ENV)

    pandas = partial(measure.run, measure.PEER_PYTHON, measure.PEERS / "pandas_ingest.py", files)
    return compared("`inspect`, 1,123 .xls files / pandas with calamine", ours, pandas, 3)


def main():
    def help_text():
        measure.run(TXSCORE, "--help", env=ENV)

    rows = [
        compared(
            "`--help` / importing Click",
            help_text,
            lambda: measure.run(sys.executable, "-c", "import click"),
            10,
        )
    ]
    rows += [one_applicant(kind) for kind in ("category", "description")]
    train = training(portfolio_folder(1_123, 1_200, "xls"))
    rows.append(inspecting(train[1]))
    with command_line() as txscore:
        txscore.cold(*train)
        rows.append(
            compared("Cached `train` / empty flow, temporary server", lambda: txscore.warm(*train), empty_flow(), 2)
        )
        with served() as url:
            name = "Cached `train` / empty flow, running server"
            empty = empty_flow(PREFECT_API_URL=url, PREFECT_API_AUTH_STRING=(HOME / "secret").read_text())
            rows.append(compared(name, lambda: txscore.warm(*train), empty, 4))
    measure.print_table(["txscore / reference", "txscore s", "reference s", "share"], rows)


if __name__ == "__main__":
    main()
