"""What is left when there is next to nothing to do: help, and a fully cached run."""

import sys

from benchmarks import measure
from benchmarks.command_line import ENV, TXSCORE, command_line, served, training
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
    train = training(portfolio_folder(1_123, 1_200, "xls"))
    with command_line() as txscore:
        txscore.cold(*train)
        rows.append(
            compared("Cached `train` / empty flow, temporary server", lambda: txscore.warm(*train), empty_flow(), 2)
        )
        with served() as url:
            name = "Cached `train` / empty flow, running server"
            rows.append(compared(name, lambda: txscore.warm(*train), empty_flow(PREFECT_API_URL=url), 4))
    measure.print_table(["txscore / reference", "txscore s", "reference s", "share"], rows)


if __name__ == "__main__":
    main()
