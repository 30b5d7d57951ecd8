"""Times each statement format on one small file, on many, and on a large one: `python -m benchmarks.formats`."""

import os
import random
import tempfile
from pathlib import Path

from benchmarks.measure import print_table
from tests.ingest.formats.pdf_writer import pdf
from tests.ingest.formats.writers import WRITERS, csv, random_account
from txscore_core.ingest import read_ledger

FORMATS = {
    "CSV": ("csv", csv),
    "OFX": ("ofx", WRITERS["sgml.ofx"]),
    "camt.053": ("xml", WRITERS["v8.xml"]),
    "MT940": ("sta", WRITERS["mt940.sta"]),
    "Plaid": ("json", WRITERS["plaid.json"]),
    "TrueLayer": ("json", WRITERS["truelayer.json"]),
    "Berlin Group": ("json", WRITERS["berlin.json"]),
    "UK Open Banking": ("json", WRITERS["uk.json"]),
    "PDF": ("pdf", pdf),
}
# Files, and rows in each.
SIZES = [(1, 100), (50, 100), (1, 10_000)]


def cpu_seconds(work):
    """Of this process and of those that it starts, as it does for a PDF."""
    before = os.times()
    work()
    return sum(os.times()[:4]) - sum(before[:4])


def measure(suffix, writer, files, rows):
    generator = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        for client in range(files):
            content = writer([random_account(generator, rows, days=360)])
            Path(folder, f"{client}.{suffix}").write_bytes(content if isinstance(content, bytes) else content.encode())
        assert read_ledger(folder).height == files * rows
        repeats = 5 if files * rows < 1_000 else 1
        return cpu_seconds(lambda: [read_ledger(folder) for _ in range(repeats)]) / repeats


def main():
    header = ["CPU seconds", *(f"{files} file{'s' * (files > 1)} of {rows:,} rows" for files, rows in SIZES)]
    print_table(header, [[name, *(f"{measure(*how, *size):.2f}" for size in SIZES)] for name, how in FORMATS.items()])


if __name__ == "__main__":
    main()
