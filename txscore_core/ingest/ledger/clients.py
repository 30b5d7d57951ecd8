"""The client that a file's name, or its folder's, stands for."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from txscore_core.errors import InputError, private, setting
from txscore_core.ingest.files import printable
from txscore_core.ingest.values.dates import MONTH_NAMES

# Words and periods that say what a file holds, not whose it is. Bare digits, such as 2024, may be an id.
KIND = "trans?actions?|statements?|exports?"
WORD = (
    rf"{KIND}|accounts?|bank|card|checking|credit|current|history|savings|visa"
    rf"|(?:20\d\d[ _-]?)?(?:{MONTH_NAMES})(?:[ _-]?20\d\d)?|20\d\d[ _-]?q[1-4]|q[1-4][ _-]?20\d\d"
)
PERIOD = r"20\d\d[-_.](?:0[1-9]|1[0-2])(?:[-_.][0-3]\d)?"
COMPACT_DAY = r"20\d\d(?:0[1-9]|1[0-2])[0-3]\d"
NAME = re.compile(rf"(?is)(?:(?:{KIND}|client|customer)(?:[ _-]+|(?=\d)|$))?(.*?)(?: ?\(\d+\)| - copy| copy)*")
NO_ID = re.compile(rf"(?i)(?:(?:{WORD}|{PERIOD})(?:[ _-]+|$))*")
ID_THEN_WORDS = re.compile(rf"(?is)(\D*\d.*?)(?:[ _-]+(?:{WORD})|[ _]+(?:{PERIOD}|{COMPACT_DAY}))+")
NUMBERED_FOLDER = re.compile(r"(?i)(?!20\d\d(\d\d){0,2}$)(?:client|customer|case|cust|[a-z])?[ _-]?\d{3,}")


def client_in_name(path: str, pattern: str | None) -> str | None:
    """`transactions_123.xls`, `123_jan (1).csv` and `123/2024-01.csv` all stand for client 123."""
    path = path if path.isascii() else unicodedata.normalize("NFC", printable(path))
    path = path.replace(os.sep, "/")
    if pattern:
        found = re.search(pattern, path)
        return found[1] or None if found else None
    folder, _, name = path.rpartition("/")
    return id_in(name.rpartition(".")[0] or name) or next(filter(None, map(id_in, folder.split("/")[::-1])), None)


def id_in(name: str) -> str | None:
    """The id in one name without its suffix."""
    text = found[1].strip() if (found := NAME.fullmatch(name)) else name
    if text.isdigit():
        return text
    if NO_ID.fullmatch(text):
        return None
    return found[1] if (found := ID_THEN_WORDS.fullmatch(text)) else text


def check_folders(paths: Iterable[str]) -> None:
    """`123/a.csv` and `124/a.csv` must not be merged into one client called `a`."""
    first_of: dict[str | None, str] = {}
    for path in paths:
        client = client_in_name(path, None)
        if (first := first_of.setdefault(client, path)) == path:
            continue
        differing = set(Path(first).parent.parts) ^ set(Path(path).parent.parts)
        if sum(bool(NUMBERED_FOLDER.fullmatch(name)) and id_in(name) != client for name in differing) > 1:
            raise InputError(
                f"{private(first)} and {private(path)} are both named for client {private(repr(client))}, but their "
                f"folders look like ids too. Say which is the client with {setting('input.id_pattern')}: "
                "'/([^/]+)/[^/]+$' for the folder, or '/([^/]+)[.][^/]+$' for the file."
            )
