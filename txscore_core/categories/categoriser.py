"""The categoriser: everything that gives a transaction its payee, role and spending group, as a model saves it."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from threading import Lock
from typing import Any, TypeVar

import numpy as np
import polars as pl
import xxhash
from pydantic_core import core_schema

from txscore_core.arrays import Flags, Ints
from txscore_core.categories.clues import Clue, decide, of_category, of_mcc
from txscore_core.categories.distinct import combinations
from txscore_core.categories.kinds import KINDS
from txscore_core.categories.meanings import Meanings
from txscore_core.categories.payees import Cleaning
from txscore_core.categories.phrases import SCHEMA, Phrases
from txscore_core.categories.reader import Reader, TextClues, TextRules
from txscore_core.categories.roles import RoleTables
from txscore_core.categories.text_model import TextModel
from txscore_core.categories.word_lists import TABLES
from txscore_core.coded import CodedText
from txscore_core.ingest.values.codes import plain_word
from txscore_core.records import Record
from txscore_core.settings.features import FeatureSettings, Role

RULES_FILE, PHRASES_FILE, MODEL_FILE = FILE_NAMES = "categoriser.json", "phrases.tsv", "text_model.npz"
CONFIDENCE = (0.78, 0.4, 0.6)
Value = TypeVar("Value")
_PREPARING = Lock()


class Rules(Record):
    """No field has a default: a migration must say what an older model meant."""

    tables: RoleTables
    fold_sensitive: bool
    fold_income: bool  # Pay, benefits and pensions are all just "income".
    merchants_refund: bool  # Money in with a merchant's category or MCC is a refund.
    text: TextRules | None  # Without them, descriptions are not read and categories are known by their words alone.


class Categoriser:
    """It is no more than its files, so two with the same files are equal and give the same answers."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = {name: files[name] for name in FILE_NAMES if name in files}
        self.rules = Rules.model_validate_json(files[RULES_FILE])
        self._known_categories: dict[str, tuple[Clue, Clue]] = {}

    @staticmethod
    def from_settings(settings: FeatureSettings) -> "Categoriser":
        with _PREPARING:  # Shards start together, and would each build the same tables.
            return _from_settings(settings.model_dump_json())

    @staticmethod
    def from_files(files: Mapping[str, bytes]) -> "Categoriser":
        return _shared(Categoriser(files))

    def to_files(self) -> dict[str, bytes]:
        return dict(self._files)

    @cached_property
    def fingerprint(self) -> str:
        return xxhash.xxh3_128_hexdigest(b"".join(map(xxhash.xxh3_128_digest, self._files.values())))

    @property
    def reads_text(self) -> bool:
        return self.rules.text is not None

    @property
    def fold_sensitive(self) -> bool:
        return self.rules.fold_sensitive

    @property
    def hides_sensitive(self) -> bool:
        """Whether anything is folded: tables that replace the built-in ones may call nothing sensitive."""
        tables, text = self.rules.tables, self.rules.text
        roles = {
            *tables.category_roles.values(),
            *tables.mcc_roles.values(),
            *(text.payee_roles.values() if text else ()),
        }
        return self.fold_sensitive and "sensitive" in roles

    def category_role(self, category: str) -> Role:
        """The role of money out that has this category and nothing else."""
        return self._category_clues([category])[0][0].role

    def apply(self, ledger: pl.DataFrame) -> Meanings:
        """Reads `amount`, for its sign, and whichever of `description`, `category` and `mcc` the ledger has."""
        rules, money_in = self.rules, ledger["amount"].to_numpy() > 0
        texts = self._read(_column(ledger, "description"), money_in)
        category, mcc = (CodedText.of(_column(ledger, name)) for name in ("category", "mcc"))
        # A frame from Python has not been through ingest, which spells each name and code one way.
        names = [name and plain_word(name) for name in category.names]
        codes = [code and code.strip().removesuffix(".0").zfill(4) for code in mcc.names]
        index, (text_at, name_at, code_at, is_in) = combinations(texts.text_at, category.codes, mcc.codes, money_in)

        found = iter(self._category_clues([name for name in names if name]))
        named_at, named = _numbered([next(found) if name else (None, None) for name in names])
        coded_at, coded = _numbered(
            [of_mcc(rules.tables.mcc_role(code), rules.tables.mcc_group(code)) if code else None for code in codes]
        )
        meaning_at, clues = combinations(
            texts.description_at.take(text_at), named_at.take(name_at), coded_at.take(code_at), is_in
        )
        weigh = partial(decide, fold_income=rules.fold_income, merchants_refund=rules.merchants_refund)
        meanings = [
            weigh(texts.descriptions[text], named[name][sign], coded[code], money_in=bool(sign))
            for text, name, code, sign in zip(*(column.tolist() for column in clues), strict=True)
        ]
        categories = pl.Series([name or None for name in names], dtype=pl.String)[name_at]
        return Meanings(
            index, texts.payees[text_at], categories, meaning_at, meanings, rules.fold_sensitive, rules.fold_income
        )

    def _read(self, texts: pl.Series, money_in: Flags) -> TextClues:
        if texts.null_count() < len(texts) and self._reader:
            return self._reader.read(texts, money_in)
        return TextClues(
            np.zeros(len(texts), np.int8), pl.Series([None], dtype=pl.String), np.zeros(1, np.int8), [None]
        )

    def _category_clues(self, names: list[str]) -> list[tuple[Clue, Clue]]:
        """Each category's clue for money out, and for money in. They are remembered, since every batch has the same."""
        tables, known = self.rules.tables, self._known_categories
        if new := [name for name in names if name not in known]:
            read = self._read(pl.Series(new).gather(np.arange(2 * len(new)) // 2), np.tile([False, True], len(new)))
            said = (read.descriptions[at] for at in read.description_at.take(read.text_at))
            texts = [each.clue if each else Clue() for each in said]
            for name, spent, received in zip(new, texts[::2], texts[1::2], strict=True):
                by_words = partial(
                    of_category,
                    tables.category_role(name),
                    is_own=tables.is_own(name),
                    is_pay=tables.names_income(name),
                )
                known[name] = by_words(spent), by_words(received)
        return [known[name] for name in names]

    @cached_property
    def _reader(self) -> Reader | None:
        if not self.rules.text:
            return None
        phrases, model = self._files.get(PHRASES_FILE), self._files.get(MODEL_FILE)
        return Reader(
            self.rules.text,
            Phrases.from_bytes(phrases) if phrases else Phrases(SCHEMA.to_frame()),
            TextModel.from_bytes(model) if model else None,
        )

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        """In a record, and so in a step's key, it is written as its fingerprint."""
        as_text = core_schema.plain_serializer_function_ser_schema(lambda self: self.fingerprint, when_used="json")
        return core_schema.is_instance_schema(cls, serialization=as_text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Categoriser) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __reduce__(self) -> tuple[Any, ...]:
        return Categoriser.from_files, (self._files,)


@lru_cache(maxsize=4)
def _shared(categoriser: Categoriser) -> Categoriser:
    """An equal one that is in use already has its tables prepared."""
    return categoriser


@lru_cache(maxsize=8)
def _from_settings(settings_json: str) -> Categoriser:
    settings = FeatureSettings.model_validate_json(settings_json)
    text = TextRules(
        cleaning=Cleaning.built_in(),
        kinds=KINDS,
        confidence=CONFIDENCE,
        payee_roles=settings.payee_roles,
        payee_groups=settings.payee_groups,
    )
    rules = Rules(
        tables=RoleTables.of(settings),
        fold_sensitive=settings.fold_sensitive,
        fold_income=True,
        merchants_refund=True,
        text=text,
    )
    files = _built_in_files() if settings.built_in_tables else {}
    return Categoriser.from_files({RULES_FILE: rules.model_dump_json(indent=1).encode(), **files})


@cache
def _built_in_files() -> dict[str, bytes]:
    return {
        PHRASES_FILE: Phrases.built_in(Cleaning.built_in()).to_bytes(),
        MODEL_FILE: (TABLES / MODEL_FILE).read_bytes(),
    }


def _column(ledger: pl.DataFrame, name: str) -> pl.Series:
    return ledger[name] if name in ledger else pl.Series(name, [None], pl.String).new_from_index(0, len(ledger))


def _numbered(values: Sequence[Value]) -> tuple[Ints, list[Value]]:
    """Each value's position among the distinct values, and those."""
    positions: dict[Value, int] = {}
    return np.array([positions.setdefault(value, len(positions)) for value in values]), list(positions)
