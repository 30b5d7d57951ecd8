"""What a status column says of each row."""

import re
from collections.abc import Callable
from functools import lru_cache

import polars as pl

from txscore_core.ingest.layout.cells import ParsedCells
from txscore_core.ingest.layout.layout import MEMO_ROLES
from txscore_core.ingest.layout.names import has_hint
from txscore_core.ingest.values.codes import plain_word
from txscore_core.ingest.values.parsing import map_distinct
from txscore_core.ingest.vocabulary import keys, pattern, phrases, word_key
from txscore_core.settings.input import InputSettings

FAILED, CANCELLED, PENDING, BOOKED, UNKNOWN = "failed", "cancelled", "pending", "booked", "unknown"
STATUS = pl.Enum([FAILED, CANCELLED, PENDING, BOOKED, UNKNOWN])
NOT_BOOKED = [FAILED, CANCELLED, PENDING]
NEGATION = re.compile(r"\b(not|non|no|nicht|niet|nie|ikke|ej|pas|não|не)\b")
NO = ("false", "f", "no", "n", "0", "nein", "non", "nej", "não", "memo")
YES = ("true", "t", "yes", "y", "1")
# Cut short of any accent, for a quick search that ignores case.
ANY_MARK = [re.split("[^ -~]", word)[0] for kind in (PENDING, FAILED) for word in phrases("marks", kind)]
# A bank's fee for a declined payment, or a firm with such a name.
NO_MARK = r"(?i)\b(?:fee|charge|ltd|limited|llc|inc|gmbh)\b"


def statuses(cells: ParsedCells) -> pl.Series:
    """A STATUS for each row, or null where the file gives none."""
    table, settings = cells.table, cells.settings
    status = pl.repeat(None, table.cells.height, dtype=STATUS, eager=True)
    if "status" in cells.roles:
        status = map_distinct(table.column("status"), lambda text: _status(text, settings), STATUS)
        is_doubtful = not settings.columns.status and has_hint([table.title("status")], "maybe_status")
        if is_doubtful:
            status = status.set(~cells.files.is_in(cells.files.filter(status != UNKNOWN).unique().implode()), None)
        if is_doubtful or "status" in cells.layout.by_content:
            status = _unless_about_clients(cells, status)
    if "pending" in cells.roles:
        pending = map_distinct(
            table.column("pending"), lambda text: PENDING if plain_word(text) in YES else None, STATUS
        )
        status = _unless_about_clients(cells, pending).fill_null(status)
    if "booked" in cells.roles:
        pending = map_distinct(table.column("booked"), lambda text: PENDING if plain_word(text) in NO else None, STATUS)
        status = _unless_about_clients(cells, pending).fill_null(status)
    if settings.trust_names or cells.layout.source:
        return status
    for role, says in OTHER_COLUMNS.items():
        if role in cells.roles:
            status = _unless_about_clients(cells, map_distinct(table.column(role), says, STATUS)).fill_null(status)
    prose = {cells.roles[role] for role in ("payee", "description") if role in cells.roles}
    others = {at for role, at in cells.roles.items() if role not in ("type", "category", *MEMO_ROLES)}
    for at, texts in enumerate(table.cells.iter_columns()):
        # An extract's further columns may speak of the application.
        if texts.dtype == pl.String and (at in prose or (at not in others and "client_id" not in cells.roles)):
            status = _with_marks(status, texts, is_prose=at in prose)
    return status


def _unless_about_clients(cells: ParsedCells, status: pl.Series) -> pl.Series:
    """In an extract, a column that never changes within a client, such as the loan decision, is not about rows."""
    if "client_id" not in cells.roles or cells.layout.source or not status.is_in([*NOT_BOOKED, UNKNOWN]).any():
        return status
    said, client = pl.col("said"), ["file", "client"]
    is_steady = (said.n_unique().over(client) == 1).all().over("file")
    is_repeated = (said.is_in([*NOT_BOOKED, UNKNOWN]) & (pl.len().over(client) > 1)).any().over("file")
    rows = pl.DataFrame({"file": cells.files, "client": cells.clients(), "said": status})
    return rows.select(pl.when(~(is_steady & is_repeated)).then(said)).to_series()


def _with_marks(status: pl.Series, texts: pl.Series, *, is_prose: bool) -> pl.Series:
    if not texts.str.contains_any(ANY_MARK, ascii_case_insensitive=True).any():
        return status
    for kind in (PENDING, FAILED):
        word = f"(?:{pattern('marks', kind)})"
        # "DECLINED ITEM" in a description may be the bank's fee for it.
        after = r"[)\]:]| -" if is_prose and kind == FAILED else r"[)\]:* ]|$"
        # Each is tied to one end of the text, which is far quicker than one pattern for both.
        starts, ends = rf"(?i)^[(\[*]?{word}(?:{after})", rf"(?i)(?:[(\[*]|- ){word}[)\]*]?$"
        if len(marked := (texts.str.contains(starts) | texts.str.contains(ends)).arg_true()):
            status = status.scatter(marked.filter(~texts[marked].str.contains(NO_MARK)), kind)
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


OTHER_COLUMNS: dict[str, Callable[[str], str | None]] = {
    "type": lambda text: PENDING if word_key(text) in keys("marks", "holds") else None,
    "second_status": lambda text: said if (said := _usual(plain_word(text) or "")) in NOT_BOOKED else None,
    "deleted": lambda text: CANCELLED if plain_word(text) in YES else None,
    "succeeded": lambda text: FAILED if plain_word(text) in NO else None,
    "declined": lambda text: FAILED if plain_word(text) not in (None, "", *NO) else None,
}
