"""What the words in the name of a file or a folder suggest."""

import re
import tomllib
import unicodedata
from enum import Enum, auto
from functools import cache, lru_cache
from importlib.resources import files

from txscore_core.ingest.values.dates import MONTH_NAMES

IBAN = r"(?i)(?<![a-z])[a-z]{2}\d\d[a-z]{0,4}\d{10,26}"
HASH = r"(?<![^\W_])(?=\d*[a-f]+\d)[\da-f]{6,}(?![^\W_])"
WORD = r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*"


class Word(Enum):
    STATEMENT = auto()
    BANK = auto()
    GROUP = auto()
    DOCUMENT = auto()
    FILLER = auto()
    UNKNOWN = auto()


@lru_cache(maxsize=1 << 12)
def words_in(name: str) -> tuple[Word, ...]:
    """An IBAN counts as the word "account", and a hash as no word."""
    unaccented = "".join(c for c in unicodedata.normalize("NFD", name) if not "\u0300" <= c <= "\u036f")
    text = re.sub(HASH, " ", re.sub(IBAN, " account ", unicodedata.normalize("NFC", unaccented)))
    has_digits = bool(re.search(r"\d", name))  # Then two letters are a code, such as `en` or `Q1`, and not a name.
    words = [word.lower() for word in re.findall(WORD, text)]
    return tuple(_meaning(word) or (Word.FILLER if has_digits and len(word) < 3 else Word.UNKNOWN) for word in words)


def _meaning(word: str) -> Word | None:
    whole, stems = _tables()
    return whole.get(word) or (Word.STATEMENT if stems.search(word) else None)


@cache
def _tables() -> tuple[dict[str, Word], re.Pattern[str]]:
    lists = tomllib.loads(files(__package__).joinpath("path_words.toml").read_text("utf-8"))
    kinds = {
        "statement_words": Word.STATEMENT,
        "banks": Word.BANK,
        "groups": Word.GROUP,
        "documents": Word.DOCUMENT,
        "fillers": Word.FILLER,
    }
    whole = {word: kind for name, kind in kinds.items() for word in lists[name].split()}
    return whole | dict.fromkeys(MONTH_NAMES.split("|"), Word.FILLER), re.compile(
        "|".join(lists["statement_stems"].split())
    )
