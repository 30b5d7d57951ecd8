"""What the words in the name of a file or a folder suggest."""

import re
import tomllib
import unicodedata
from enum import Enum, auto
from functools import cache, lru_cache
from importlib.resources import files

from txscore_core.ingest.values.dates import MONTH_NAMES

IBAN = re.compile(r"(?i)(?<![a-z])[a-z]{2}\d\d[a-z]{0,4}\d{10,26}")
WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")


class Word(Enum):
    STATEMENT = auto()
    BANK = auto()
    GROUP = auto()
    DOCUMENT = auto()
    FILLER = auto()
    UNKNOWN = auto()


@lru_cache(maxsize=1 << 12)
def words_in(name: str) -> tuple[Word, ...]:
    unaccented = "".join(c for c in unicodedata.normalize("NFD", name) if not "\u0300" <= c <= "\u036f")
    text = re.sub(r"(?<![^\W_])(?=\d*[a-f]+\d)[\da-f]{6,}(?![^\W_])", " ", IBAN.sub(" account ", unaccented))
    return tuple(map(_meaning, WORD.findall(unicodedata.normalize("NFC", text))))


def _meaning(word: str) -> Word:
    whole, stems = _tables()
    word = word.lower()
    if word in whole:
        return whole[word]
    if stems.search(word):
        return Word.STATEMENT
    return Word.FILLER if re.fullmatch(MONTH_NAMES, word) or len(word) < 3 else Word.UNKNOWN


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
    return whole, re.compile("|".join(lists["statement_stems"].split()))
