"""The words in a category and the merchant category codes (MCCs): the built-in tables under the user's entries."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache, cached_property
from importlib.resources import files
from itertools import groupby
from typing import Self, TypeVar

from txscore_core.categories.kinds import OTHER, ROLES
from txscore_core.records import Record
from txscore_core.settings.features import FeatureSettings, Role

Meaning = TypeVar("Meaning", bound=str)
PAY_WORDS = ("pay", "allowance", "krankengeld")


class RoleTables(Record):
    """The tables written out in full, so that no upgrade changes a saved model."""

    category_roles: dict[str, Role]
    own_words: tuple[str, ...]  # Those of `category_roles` that came from the settings.
    pay_words: tuple[str, ...]  # They mean income only in a sensitive category.
    mcc_roles: dict[str, Role]
    mcc_groups: dict[str, str]

    @classmethod
    def of(cls, settings: FeatureSettings) -> Self:
        layers = [_built_in(), settings] if settings.built_in_tables else [settings]
        return cls(
            category_roles={_plain(phrase): role for layer in layers for phrase, role in layer.category_roles.items()},
            own_words=tuple(map(_plain, settings.category_roles)),
            pay_words=PAY_WORDS,
            mcc_roles=_by_range(dict(item for layer in layers for item in _by_code(layer.mcc_roles).items())),
            mcc_groups=_by_range(dict(item for layer in layers for item in _by_code(layer.mcc_groups).items())),
        )

    def category_role(self, category: str) -> Role:
        if self.mcc_role(category) == "sensitive":  # Some exports put the MCC in the category column.
            return "sensitive"
        return min(self._roles_in(category), key=ROLES.index, default="ordinary")

    def names_income(self, category: str) -> bool:
        """Whether a sensitive category is income, as a disability benefit or maternity pay is."""
        return "income" in self._roles_in(category) or not set(_plain(category).split()).isdisjoint(self.pay_words)

    def is_own(self, category: str) -> bool:
        return not set(self._phrase.findall(_plain(category))).isdisjoint(self.own_words)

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
