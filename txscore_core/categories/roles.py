"""What each category and MCC means: the built-in tables under the user's entries."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from itertools import groupby
from typing import Any, TypeVar, get_args

from txscore_core.settings.features import FeatureSettings, Role

ROLES: tuple[Role, ...] = get_args(Role)
OTHER = "other"
UNCATEGORISED = "uncategorised"
PAY_WORDS = {"pay", "allowance", "krankengeld"}  # They mean income only in a sensitive category.
Meaning = TypeVar("Meaning", bound=str)


class Meanings:
    """The tables in the form that answers questions quickly."""

    def __init__(self, settings: FeatureSettings) -> None:
        words: dict[str, Role] = {}
        self._mcc_roles: dict[str, Role] = {}
        self._mcc_groups: dict[str, str] = {}
        for layer in [_built_in(), settings] if settings.built_in_tables else [settings]:
            words |= {_plain(phrase): role for phrase, role in layer.category_roles.items()}
            self._mcc_roles |= _by_code(layer.mcc_roles)
            self._mcc_groups |= _by_code(layer.mcc_groups)
        self._words = words
        phrases = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
        self._phrase = re.compile(rf"\b({phrases or '(?!)'})s?\b")

    def category_role(self, category: str) -> Role:
        if self.mcc_role(category) == "sensitive":  # Some exports put the MCC in the category column.
            return "sensitive"
        return min(self._roles_in(category), key=ROLES.index, default="ordinary")

    def folded_role(self, category: str) -> Role:
        """The role of a sensitive row. A disability benefit or maternity pay is income like any other."""
        is_income = "income" in self._roles_in(category) or PAY_WORDS & set(_plain(category).split())
        return "income" if is_income else "ordinary"

    def mcc_role(self, mcc: str) -> Role:
        return self._mcc_roles.get(mcc, "ordinary")

    def mcc_group(self, mcc: str) -> str:
        return self._mcc_groups.get(mcc, OTHER)

    def tables(self) -> dict[str, Any]:
        return {
            "category_roles": self._words,
            "mcc_roles": _by_range(self._mcc_roles),
            "mcc_groups": _by_range(self._mcc_groups),
        }

    def _roles_in(self, category: str) -> list[Role]:
        return [self._words[phrase] for phrase in self._phrase.findall(_plain(category))]


def meanings(settings: FeatureSettings) -> Meanings:
    return _cached_meanings(settings.model_dump_json())


def self_contained(settings: FeatureSettings) -> FeatureSettings:
    """The same meanings with the built-in tables written out, so that no upgrade changes a saved model."""
    tables = meanings(settings).tables()
    return FeatureSettings(**tables, built_in_tables=False, fold_sensitive=settings.fold_sensitive)


@lru_cache(maxsize=8)
def _cached_meanings(settings_json: str) -> Meanings:
    return Meanings(FeatureSettings.model_validate_json(settings_json))


@cache
def _built_in() -> FeatureSettings:
    roles, groups = (
        tomllib.loads(files("txscore_core.categories").joinpath(name).read_text(encoding="utf-8"))
        for name in ("roles.toml", "mcc_groups.toml")
    )
    return FeatureSettings.model_validate(
        {
            "category_roles": {word: role for role, entry in roles.items() for word in entry["words"]},
            "mcc_roles": {codes: role for role, entry in roles.items() for codes in entry["mccs"]},
            "mcc_groups": {codes: group for group, ranges in groups.items() for codes in ranges},
        }
    )


def _plain(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _by_code(table: Mapping[str, Meaning]) -> dict[str, Meaning]:
    """One entry per code, with narrower ranges overriding wider ones."""
    widest_first = sorted(table, key=lambda codes: (int(codes[:4]) - int(codes[-4:]), codes))
    return {f"{code:04}": table[codes] for codes in widest_first for code in range(int(codes[:4]), int(codes[-4:]) + 1)}


def _by_range(table: Mapping[str, Meaning]) -> dict[str, Meaning]:
    ranges = {}
    for meaning, run in groupby((f"{code:04}" for code in range(10_000)), key=table.get):
        codes = list(run)
        if meaning is not None:
            ranges[f"{codes[0]}-{codes[-1]}"] = meaning
    return ranges
