"""What each category and MCC means: the built-in tables under the user's entries."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from itertools import groupby
from typing import TypeVar, get_args

from txscore_core.records import Record
from txscore_core.settings.features import FeatureSettings, Role

ROLES: tuple[Role, ...] = get_args(Role)
OTHER = "other"
UNCATEGORISED = "uncategorised"
PAY_WORDS = {"pay", "allowance", "krankengeld"}  # They mean income only in a sensitive category.
Meaning = TypeVar("Meaning", bound=str)


class Categoriser(Record):
    """The tables written out in full, so that no upgrade changes a saved model."""

    category_roles: dict[str, Role]
    mcc_roles: dict[str, Role]
    mcc_groups: dict[str, str]
    fold_sensitive: bool

    @staticmethod
    def from_settings(settings: FeatureSettings) -> "Categoriser":
        return _cached_meanings(settings.model_dump_json())

    @property
    def hides_sensitive(self) -> bool:
        return self.fold_sensitive and "sensitive" in {*self.category_roles.values(), *self.mcc_roles.values()}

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

    @cached_property
    def _mcc_roles(self) -> dict[str, Role]:
        return _by_code(self.mcc_roles)

    @cached_property
    def _mcc_groups(self) -> dict[str, str]:
        return _by_code(self.mcc_groups)

    @cached_property
    def _phrase(self) -> re.Pattern[str]:
        phrases = "|".join(map(re.escape, sorted(self.category_roles, key=len, reverse=True)))
        return re.compile(rf"\b({phrases or '(?!)'})s?\b")

    def _roles_in(self, category: str) -> list[Role]:
        return [self.category_roles[phrase] for phrase in self._phrase.findall(_plain(category))]


def self_contained(settings: FeatureSettings) -> FeatureSettings:
    return FeatureSettings(**Categoriser.from_settings(settings).model_dump(), built_in_tables=False)


@lru_cache(maxsize=8)
def _cached_meanings(settings_json: str) -> Categoriser:
    settings = FeatureSettings.model_validate_json(settings_json)
    layers = [_built_in(), settings] if settings.built_in_tables else [settings]
    return Categoriser(
        category_roles={_plain(phrase): role for layer in layers for phrase, role in layer.category_roles.items()},
        mcc_roles=_by_range(dict(item for layer in layers for item in _by_code(layer.mcc_roles).items())),
        mcc_groups=_by_range(dict(item for layer in layers for item in _by_code(layer.mcc_groups).items())),
        fold_sensitive=settings.fold_sensitive,
    )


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
