"""The client that a file's path stands for: the id in its name, or else its borrower's folder."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from txscore_core.errors import private, setting
from txscore_core.ingest.ledger.path_words import IBAN, Word, words_in
from txscore_core.ingest.values.dates import MONTH_NAMES
from txscore_core.settings.input import InputSettings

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
NAME_THEN_WORDS = re.compile(
    rf"(?is)(\D+?)(?:[ _-]+(?:{KIND}|checking|current|savings))+(?:[ _-]+(?:{WORD}|{PERIOD}))*"
)
NUMBER_THEN_TEXT = re.compile(r"(?s)((?!20\d\d(?:\d\d){0,2}\D)\d{1,7})[ _]+(.+)")
A_DAY = re.compile(
    rf"(?<!\d)(?:20\d\d[-_.]\d\d[-_.]\d\d|\d\d[-_.]\d\d[-_.]20\d\d|{COMPACT_DAY}(?:[T_-]?\d{{6}})?)(?!\d)"
)
# A bank's name for a download: letters and a time, or one that ends in a period, or in an account number and a day.
DOWNLOAD_STAMP = re.compile(
    r"(?i)(?:^\D*(?:20)?[1-3]\d(?:0[1-9]|1[0-2])[0-3]\d[T_-]?[0-2]\d[0-5]\d[0-5]\d"
    rf"|(?:\d\d(?:{MONTH_NAMES})20\d\d[_-]?){{2}}|\d{{8,}}-{COMPACT_DAY})$"
)
# Folders by date, within another. Read from the innermost outwards: a month, then its year.
DATED_FOLDERS = re.compile(r"(?:(?:\d\d?/){0,2}20(?:1[5-9]|[23]\d)(?:\d\d){0,2}/)*")
WHO = "client|customer|cust|case|applicant|application|borrower|user|loan"
NUMBERED_FOLDER = re.compile(
    rf"(?![A-Za-z]{{0,3}}[ _-]?20\d\d(?:\d\d){{0,2}}$)(?:(?i:{WHO}|[a-z])|[A-Z]{{2,3}})?[ _-]?\d{{3,}}"
)
CLIENTS_FOLDER = re.compile(rf"(?i)(?:{WHO}|app)[ _-]?\d+")
PARTITION = re.compile(rf"(?i)(?:{WHO})[ _]?(?:id|no|number)?")
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# An account number has at least this many digits, and a statement's own number at most that many.
ACCOUNT_DIGITS, SEQUENCE_DIGITS = 8, 2


class Owner(NamedTuple):
    """`within` is a folder above the id that could be a borrower's too."""

    client: str | None
    by_folder: bool = False
    within: str | None = None


def owners_of(paths: Sequence[tuple[str, int]], settings: InputSettings) -> list[Owner]:
    """For paths with `/` between their parts, each with the number of folders that it lies below the one given."""
    if settings.id_pattern:
        matches = (re.search(settings.id_pattern, path) for path, _ in paths)
        return [Owner(found[1] or None if found else None) for found in matches]
    column = settings.columns.client_id
    owners = [_partition(path, column) or _owner(path, depth) for path, depth in paths]
    # Where most of a folder's files are its borrower's, so are those whose names say nothing.
    folders = [path.rpartition("/")[0] for path, _ in paths]
    files, borrowers = (
        Counter(folders),
        Counter(each for each in zip(folders, owners, strict=True) if each[1].by_folder),
    )
    usual = {folder: owner for (folder, owner), count in borrowers.items() if 2 * count >= files[folder]}
    return [
        usual[folder] if folder in usual and owner.within == usual[folder].client else owner
        for folder, owner in zip(folders, owners, strict=True)
    ]


def _partition(path: str, column: object) -> Owner | None:
    """As in `client_id=4/data_0.parquet`."""
    if "=" not in path:
        return None
    values = dict(part.split("=", 1) for part in path.split("/")[:-1] if "=" in part)
    keys = (key for key in values if key == column or PARTITION.fullmatch(key))
    key = next(keys, "account_id")
    return Owner(None if values[key] == NULL_PARTITION else unquote(values[key]), True) if key in values else None


def _owner(path: str, depth: int) -> Owner:
    folder, _, name = path.rpartition("/")
    stem = name.rpartition(".")[0] or name
    own, (below, given, nearest) = id_in(stem), _folders(folder, depth)
    if own is None:
        return below or given or nearest
    if below and _is_in_borrowers_folder(stem, own, str(below.client)):
        return below
    if given and not depth and _is_a_download(stem, own, str(given.client)):
        return given
    return Owner(_without_accounts(own), False, below and below.client)


@lru_cache(maxsize=1 << 10)
def _folders(folder: str, depth: int) -> tuple[Owner | None, Owner | None, Owner]:
    """The borrower's folder below the one given; that one, if it may be a borrower's; and the nearest with any id."""
    upwards = folder.split("/")[::-1]
    names = [name for name in upwards[:depth] if not _is_shared(name)]
    dated = DATED_FOLDERS.match("/".join(names))
    names = names[dated[0].count("/") if dated else 0 :]
    below = Owner(id_in(names[0]), True, id_in(names[1]) if names[1:] else None) if names else None
    given = None if _is_shared(upwards[depth]) else Owner(id_in(upwards[depth]), True)
    return below, given, Owner(next(filter(None, map(id_in, upwards)), None), True)


def _is_shared(folder: str) -> bool:
    """Whether its name is of a kind of file, a bank, a period or a batch, and so no borrower's."""
    if (own := id_in(folder)) is None or "=" in folder:
        return True
    words = set() if NUMBERED_FOLDER.fullmatch(folder) else set(words_in(own))
    is_described = bool(words & {Word.STATEMENT, Word.BANK}) and Word.UNKNOWN not in words
    return is_described or Word.GROUP in words or folder.lower() in ("old", "new", "copy", "all")


def _is_in_borrowers_folder(stem: str, own: str, folder: str) -> bool:
    """`own` is what would be the id, were the file named for its client."""
    is_numbered = bool(NUMBERED_FOLDER.fullmatch(folder))
    is_personal = is_numbered or len(words_in(folder)) > 1
    if is_numbered and CLIENTS_FOLDER.fullmatch(folder):
        return True
    if own.isdigit():
        is_serial = len(own) <= SEQUENCE_DIGITS and stem.lower().startswith("statement")
        is_account = len(own) >= ACCOUNT_DIGITS and bool(A_DAY.search(stem))
        return bool(A_DAY.fullmatch(own) and own != stem) or (is_personal and (is_serial or is_account))
    if _without_accounts(own).isdigit():
        return is_numbered
    words = words_in(own)
    has_digits = bool(re.search(r"\d", own))
    is_banks = Word.BANK in words and (has_digits or Word.UNKNOWN not in words)
    is_dated = bool(A_DAY.search(stem)) and (is_numbered or not re.match(r"[^\W\d]", own))
    is_stamped = is_personal and bool(DOWNLOAD_STAMP.search(own))
    return Word.STATEMENT in words or is_banks or is_dated or is_stamped or (is_numbered and not has_digits)


def _is_a_download(stem: str, own: str, folder: str) -> bool:
    """Stricter than in a subfolder, since the folder that was given mostly holds many clients' files."""
    if _without_accounts(own).isdigit():
        return bool(NUMBERED_FOLDER.fullmatch(folder) and A_DAY.fullmatch(own) and own != stem)
    words = words_in(own)
    if not {Word.STATEMENT, Word.BANK}.intersection(words):
        return False
    if NUMBERED_FOLDER.fullmatch(folder):
        return True
    if Word.UNKNOWN in words:
        return False
    if re.search(IBAN, own):
        return bool(A_DAY.search(stem))
    if re.search(r"\d", A_DAY.sub("", own)):  # `account_123` may be an id.
        return Word.BANK in words or (bool(A_DAY.search(own)) and words.count(Word.STATEMENT) > 1)
    return Word.STATEMENT in words or own != stem or bool(A_DAY.search(own))


def id_in(name: str) -> str | None:
    """The id in one name without its suffix: `transactions_123`, `123_jan (1)` and `123` all give 123."""
    text = found[1].strip() if (found := NAME.fullmatch(name)) else name
    if text.isdigit():
        return text
    if NO_ID.fullmatch(text):
        return None
    return found[1] if (found := ID_THEN_WORDS.fullmatch(text)) else text


def _without_accounts(name: str) -> str:
    """`123_barclays` and `smith_savings` are files of clients 123 and smith."""
    if name.isdigit():
        return name
    if found := NUMBER_THEN_TEXT.fullmatch(name):
        words = words_in(found[2])
        return found[1] if {Word.STATEMENT, Word.BANK}.intersection(words) else name
    found = NAME_THEN_WORDS.fullmatch(name)
    return found[1] if found and Word.UNKNOWN in words_in(found[1]) else name


def namesakes(files: Mapping[int, tuple[str, Owner]]) -> Iterator[tuple[int, str, str]]:
    """A file, its client and a message, where one id lies in what may be two borrowers' folders."""
    places = defaultdict[str, dict[str, int]](dict)
    for file, (path, (client, _, within)) in sorted(files.items(), key=lambda item: item[1][0]):
        if not client or not within or within == client:
            continue
        is_code = bool(re.search(r"\d", client)) and not Path(path).name.lower().startswith("statement")
        is_a_name = Word.UNKNOWN in words_in(within) and len(within) > 1
        if NUMBERED_FOLDER.fullmatch(within) or (is_a_name and not is_code):
            places[client].setdefault(within, file)
    for client, found in places.items():
        first, *others = found.values()
        message = (
            f"it is named for client {private(repr(client))}, as is {private(files[first][0])}, but their folders look "
            f"like ids too. Say which is the client with {setting('input.id_pattern')}: "
            "'/([^/]+)/[^/]+$' for the folder, or '/([^/]+)[.][^/]+$' for the file."
        )
        yield from ((file, client, message) for file in others)
