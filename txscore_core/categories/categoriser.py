"""The categoriser: everything that gives a transaction its payee, role and spending group, as a model saves it."""

from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
import polars as pl
import xxhash
from pydantic_core import core_schema

from txscore_core.arrays import Ints, distinct
from txscore_core.categories.kinds import KINDS
from txscore_core.categories.meanings import Meanings, category_clues, decide
from txscore_core.categories.payees import Cleaning
from txscore_core.categories.phrases import SCHEMA, Phrases, Tier
from txscore_core.categories.reader import READING, ROLE, Reader, TextRules
from txscore_core.categories.roles import RoleTables
from txscore_core.categories.text_model import TextModel
from txscore_core.categories.word_lists import TABLES
from txscore_core.coded import CodedText
from txscore_core.ingest.values.codes import plain_word
from txscore_core.records import Record
from txscore_core.settings.features import FeatureSettings, Role

RULES_FILE, PHRASES_FILE, MODEL_FILE = FILE_NAMES = "categoriser.json", "phrases.tsv", "text_model.npz"
GROUP_CONFIDENCE, ROLE_CONFIDENCE = 0.3, 0.7
UNREAD = {"kind": "unknown", "role": "ordinary", "tier": Tier.NONE.value, "sensitive": False}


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

    @staticmethod
    def from_settings(settings: FeatureSettings) -> "Categoriser":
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
        if category not in self._category_roles:
            self._category_roles[category] = self._categories([category])["category_role"][0]
        return self._category_roles[category]

    def apply(self, ledger: pl.DataFrame) -> Meanings:
        """Reads `amount`, for its sign, and whichever of `description`, `category` and `mcc` the ledger has."""
        category, mcc = (CodedText.of(_column(ledger, name)) for name in ("category", "mcc"))
        text, reading = self._read(_column(ledger, "description"))
        money_in = (ledger["amount"] > 0).fill_null(False).to_numpy()
        texts, categories = len(reading) // 2, len(category.names)
        index, (text, category_at, mcc_at, sign) = _combinations(
            (text, texts), (category.codes, categories), (mcc.codes, len(mcc.names)), (money_in, 2)
        )
        clues = pl.concat(
            [
                reading[sign * texts + text],
                self._categories(category.names)[sign * categories + category_at],
                self._mccs(mcc.names)[mcc_at],
                pl.DataFrame({"money_in": sign > 0}),
            ],
            how="horizontal",
        )
        rules = self.rules
        table = decide(clues, fold_income=rules.fold_income, merchants_refund=rules.merchants_refund)
        return Meanings(index.astype(np.int32), table, rules.fold_sensitive, rules.fold_income)

    def _read(self, texts: pl.Series) -> tuple[Ints, pl.DataFrame]:
        """Each text's row in a `READING` as money out. Its row as money in lies half the table further."""
        if not self._reader or texts.null_count() == len(texts):
            return np.zeros(len(texts), dtype=np.int8), pl.DataFrame([UNREAD] * 2, READING)
        position, plain = self._reader.plain(texts)
        return position, self._reader.read(plain)

    def _categories(self, given: list[str | None]) -> pl.DataFrame:
        """A row for each category as money out, and then a row for each as money in."""
        tables = self.rules.tables
        # A frame from Python has not been through ingest, which spells each name and code one way.
        names = pl.Series("category", [name and plain_word(name) for name in given], pl.String)
        words = pl.DataFrame(
            [
                (tables.category_role(name), tables.is_own(name), tables.names_income(name))
                for name in names.fill_null("")
            ],
            {"word_role": ROLE, "is_own": pl.Boolean, "names_income": pl.Boolean},
            orient="row",
        ).with_columns(names)
        position, reading = self._read(names)
        return category_clues(
            pl.concat([words, words]), reading[np.concatenate([position, position + len(reading) // 2])]
        )

    def _mccs(self, given: list[str | None]) -> pl.DataFrame:
        tables = self.rules.tables
        codes = [code and code.strip().removesuffix(".0").zfill(4) for code in given]
        rows = [(tables.mcc_role(code or ""), tables.mcc_group(code) if code else None) for code in codes]
        return pl.DataFrame(rows, {"mcc_role": ROLE, "mcc_group": pl.String}, orient="row")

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

    @cached_property
    def _category_roles(self) -> dict[str, Role]:
        return {}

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
        group_confidence=GROUP_CONFIDENCE,
        role_confidence=ROLE_CONFIDENCE,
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
    return ledger[name] if name in ledger else pl.Series(name, dtype=pl.String).clear(len(ledger))


def _combinations(*columns: tuple[Any, int]) -> tuple[Ints, tuple[Ints, ...]]:
    """Each row's position among the distinct combinations of codes, and each column's code in those."""
    keys = np.zeros(len(columns[0][0]), dtype=np.int64)
    for codes, size in columns:
        if size > 1:
            keys *= size
            keys += codes
    index, found = distinct(keys)
    return index, np.unravel_index(found, [size for _, size in columns])
