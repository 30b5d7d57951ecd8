"""Damaged files give a clear error or a true reading. TXSCORE_FUZZ_ROUNDS sets how many are tried of each format."""

import os
import random
import re

import pytest

from tests.ingest.formats.pdf_writer import pdf, random_style
from tests.ingest.formats.reading import entries
from tests.ingest.formats.writers import WRITERS, random_account
from txscore_core.errors import InputError
from txscore_core.ingest.formats.pdf import entries_in
from txscore_core.ingest.formats.pdf.extraction import pages_of
from txscore_core.ingest.formats.registry import format_of

ROUNDS = int(os.environ.get("TXSCORE_FUZZ_ROUNDS", "100"))
TOKEN = re.compile(r"</?\w+>|:\w+:|\"[^\"]*\"|[\d.,]+|\w+|.", re.DOTALL)
JUNK = [
    "",
    "\0",
    "\n",
    "-",
    "<",
    ">",
    "&",
    '"',
    "{}",
    "[]",
    "null",
    "true",
    "1e999",
    "9" * 400,
    "٣",
    "²",
    "\\ud800",
    "0",
]


def cents_read(text):
    """None where it is refused, or is no longer taken for this kind of file."""
    try:
        found = entries(text) if format_of(text.encode()) else None
    except InputError:
        return None
    if found is None or not set(found["status"]) <= {"booked", "pending", "failed"}:  # The layout refuses others.
        return None
    return sorted((found.filter(status="booked")["amount"].drop_nulls() * 100).round())


@pytest.mark.parametrize("name", WRITERS)
def test_any_damage_is_an_error_of_the_input_and_never_a_crash(name):
    generator = random.Random(name)
    tokens = TOKEN.findall(WRITERS[name]([random_account(generator, 3), random_account(generator, 2, card=True)]))
    refusals = 0
    for _ in range(ROUNDS):
        damaged = [*tokens]
        for _ in range(generator.choice([1, 1, 4])):
            at = generator.randrange(len(damaged))
            damaged[at : at + generator.choice([0, 1, 1, 9])] = [generator.choice(generator.choice([JUNK, tokens]))]
        refusals += cents_read("".join(damaged)) is None
    assert 0 < refusals < ROUNDS


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_is_cut_short_or_has_a_stray_character_never_gives_other_amounts(name):
    generator = random.Random(name)
    account = random_account(generator, 4)
    text, true = WRITERS[name]([account]), sorted(cents for _, cents, _ in account.rows)
    assert cents_read(text) == true
    for _ in range(ROUNDS):
        at = generator.randrange(len(text))
        damaged = text[:at] + generator.choice(["", *(stray + text[at:] for stray in "\0#x")])
        assert cents_read(damaged) in (None, true), damaged[max(0, at - 30) : at + 30]


@pytest.mark.parametrize(
    ("start", "part"),
    [("<OFX>", "<STMTTRN>"), ("<BkToCstmrStmt>", "<a>"), (":20:A\n", ":61:"), ("[", "{},"), ('{"a":[', "0,0,0,")],
)
def test_a_file_of_very_many_tiny_parts_is_refused(start, part):
    with pytest.raises(InputError, match="which is the limit"):
        entries(start + part * 750_000)


def test_a_pdf_with_words_lost_moved_or_changed_never_gives_another_sum():
    generator, read = random.Random(3), 0
    for _ in range(ROUNDS // 10):
        account = random_account(generator, 8, card=generator.random() < 0.2)
        pages = pages_of(pdf([account], random_style(generator)))
        for _ in range(10):
            words = [*pages[0]]
            text, left, right, baseline, size = words.pop(generator.randrange(len(words)))
            x, y, other = generator.uniform(-80, 80), generator.uniform(-30, 30), generator.choice(words)[0]
            words += generator.choice(
                [
                    [],
                    [(text, left + x, right + x, baseline + y, size)],
                    [(generator.choice([other, *JUNK]), left, right, baseline, size)],
                    [(text, left, right, baseline, size), (other, left + x, right + x, baseline + y, size)],
                ]
            )
            try:
                found = entries_in([words, *pages[1:]])
            except InputError:
                continue
            read += 1
            assert sum(round(row.amount * 100) for row in found if row.amount) == account.closing - account.opening
    assert read > ROUNDS // 4
