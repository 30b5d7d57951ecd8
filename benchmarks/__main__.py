"""Runs every benchmark, each stage beside its peer: `python -m benchmarks [--data FOLDER] [--large]`."""

import argparse
import subprocess
import sys
import venv
from pathlib import Path

from benchmarks import measure

USUAL = [
    "ingest",
    "statements",
    "formats",
    "features",
    "from_text",
    "autoencoder",
    "studies thesis",
    "startup",
    "shapes",
    "filter_payoff",
    "every_command",
    "profiles",
    "end_to_end",
    "against_script",
    "scale",
]
LARGE = [
    "ingest --cases --scale --gigabytes 5",
    "studies paper",
    "end_to_end --sizes paper",
    "scale --train 10000 700000 --score 10 100 450",
]


def install_peers():
    """They need an older pandas than txscore's own environment may have."""
    python = Path(measure.PEER_PYTHON)
    if not python.exists():
        venv.create(python.parents[1], with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-qr", measure.PEERS / "requirements.txt"], check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="the folder that holds berka/ and taiwan/; adds the accuracy benchmark")
    parser.add_argument("--large", action="store_true", help="add the largest sizes, which need 60 GB of disk")
    options = parser.parse_args()
    install_peers()
    commands = [line.split() for line in USUAL + LARGE * options.large]
    if options.data:
        commands = [["accuracy", options.data], ["reasons", options.data, "--no-peer"], *commands]
    for name, *arguments in commands:
        print(f"## python -m benchmarks.{name}", *arguments, end="\n\n", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)


if __name__ == "__main__":
    main()
