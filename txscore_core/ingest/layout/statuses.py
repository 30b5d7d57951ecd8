"""What a status column says of each row."""

import re
from functools import lru_cache

import polars as pl

from txscore_core.ingest.layout.cells import ParsedCells
from txscore_core.ingest.layout.names import has_hint
from txscore_core.ingest.values.codes import plain_word
from txscore_core.ingest.values.parsing import map_distinct
from txscore_core.ingest.vocabulary import keys, word_key
from txscore_core.settings.input import InputSettings

FAILED, CANCELLED, PENDING, BOOKED, UNKNOWN = "failed", "cancelled", "pending", "booked", "unknown"
STATUS = pl.Enum([FAILED, CANCELLED, PENDING, BOOKED, UNKNOWN])
NOT_BOOKED = [FAILED, CANCELLED, PENDING]
NEGATION = re.compile(r"\b(not|non|no|nicht|niet|nie|ikke|ej|pas|não|не)\b")
NO = ("false", "f", "no", "n", "0", "nein", "non", "nej", "não")
YES = ("true", "t", "yes", "y", "1")


def statuses(cells: ParsedCells) -> pl.Series:
    """A STATUS for each row, or null where the file gives none."""
    table, settings = cells.table, cells.settings
    status = pl.repeat(None, table.cells.height, dtype=STATUS, eager=True)
    if "status" in cells.roles:
        status = map_distinct(table.column("status"), lambda text: _status(text, settings), STATUS)
        if not settings.columns.status and has_hint([table.title("status")], "maybe_status"):
            status = status.set(~cells.files.is_in(cells.files.filter(status != UNKNOWN).unique().implode()), None)
    if "pending" in cells.roles:
        pending = map_distinct(
            table.column("pending"), lambda text: PENDING if plain_word(text) in YES else None, STATUS
        )
        status = pending.fill_null(status)
    if "booked" in cells.roles:
        pending = map_distinct(table.column("booked"), lambda text: PENDING if plain_word(text) in NO else None, STATUS)
        status = pending.fill_null(status)
    return status


def _status(text: str, settings: InputSettings) -> str | None:
    given = {BOOKED: settings.booked_statuses, PENDING: settings.pending_statuses, FAILED: settings.failed_statuses}
    word = plain_word(text)
    return word and next((status for status, words in given.items() if word in map(plain_word, words)), _usual(word))


@lru_cache(maxsize=1_024)
def _usual(word: str) -> str:
    """By the whole text, or else by the worst of its words, as in "Payment failed"."""
    parts = [] if NEGATION.search(word) else re.split(r"[\W_]+", word)
    for candidates in ([word], parts):
        for status in [*NOT_BOOKED, BOOKED]:
            if any(word_key(candidate) in keys("statuses", status) for candidate in candidates):
                return status
    return UNKNOWN
