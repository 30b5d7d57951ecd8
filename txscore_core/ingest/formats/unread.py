"""Files that are known by their content and are not read. Each is refused in words that say what it is."""

from collections.abc import Iterator
from pathlib import Path

from txscore_core.errors import InputError
from txscore_core.ingest.formats.registry import HEAD_BYTES, UNREAD
from txscore_core.ingest.formats.table import RawTable
from txscore_core.ingest.layout.header import HeaderFinder, NotAStatementError

REFUSALS = {
    "picture": "it is a picture, which cannot be read. Ask for the bank's file, or remove it if it is no statement.",
    "archive": "it is an archive. Unpack it, and remove it.",
    "qif": "it is a QIF file, which has no currency and no sure order of day and month. Export it as CSV or OFX.",
}


def read(file: int, source: bytes | Path, finder: HeaderFinder) -> Iterator[RawTable]:
    if isinstance(source, Path):
        with source.open("rb") as stream:
            source = stream.read(HEAD_BYTES)
    kind = found.lastgroup if (found := UNREAD.search(source, 0, HEAD_BYTES)) else None
    if kind == "ours":
        raise NotAStatementError("it is an output of txscore.")
    raise InputError(REFUSALS.get(kind or "", "it is of a kind that cannot be read. Export it as CSV."))
