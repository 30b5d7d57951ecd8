"""Damaged statements get a clear error or a reading. Set FUZZ_ROUNDS for a longer run."""

import os
import random
import re

import pytest

from tests.ingest.layout.banks import BANKS, write_statement
from txscore_core.errors import InputError
from txscore_core.ingest import read_ledger

TEXTS = [bank for bank, ((_, _, options), _) in BANKS.items() if "xlsx" not in options]
JUNK = ["", '"', ",", ";", "\n", "-", "0", "1e9", "Pending", "Total", "Opening balance", "13/13/2025", "9" * 30, "\0"]


def damaged(rng, text):
    lines = text.splitlines(keepends=True)
    at = rng.randrange(len(lines))
    cells = re.split(r"([,;\t|\n])", lines[at])
    cells[rng.randrange(len(cells))] = rng.choice(JUNK)
    line = "".join(cells)
    choices = [lines[:at], lines[at:], rng.sample(lines, len(lines)), *[[*lines[:at], line, *lines[at + 1 :]]] * 5]
    return "".join(rng.choice([*choices, [*lines[:at], line, *lines[at:]]])) or "\n"


@pytest.mark.parametrize("seed", [358, *range(int(os.environ.get("FUZZ_ROUNDS", "25")))])
def test_damage_never_crashes_the_reader_or_passes_for_a_reconciled_sum(tmp_path, seed):
    rng = random.Random(seed)
    path, expected = write_statement(tmp_path, rng.choice(TEXTS))
    path.write_text(damaged(rng, path.read_text("utf-8")), "utf-8")
    try:
        ledger = read_ledger(path)
    except InputError as error:
        assert "reading it failed" not in str(error)
        return
    if ledger.height and ledger["checked"].all() and not ledger["unreconciled"].count():
        # No balance vouches for the earliest row.
        assert set(ledger.sort("date")["amount"][1:]) <= {0, *(amount for _, amount, _ in expected)}
