"""Which inputs a model may try, and in which direction, before it sees any outcome."""

import re
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import NamedTuple

import polars as pl

from txscore_core.errors import InputError, option, private, setting
from txscore_core.features.catalogue import EITHER, FAMILIES, RISKIER, SAFER, Direction, Input
from txscore_core.features.table import FeatureTable
from txscore_core.model.reason_codes import FEATURE_OF, Reason, reason_for
from txscore_core.schema import USE
from txscore_core.training.recipe import Recipe

DIRECTIONS: Mapping[str, Direction] = {"riskier": RISKIER, "safer": SAFER}


class Candidate(NamedTuple):
    place: int  # In the plan.
    direction: Direction  # EITHER leaves it to the training rows.
    declared: bool  # By the catalogue, by the settings, or by a feature's having a reason on one side only.
    of_category: bool
    reasons: Mapping[Direction, Reason]


def candidates(inputs: Iterable[Input], recipe: Recipe) -> list[Candidate]:
    """An input may raise risk only in a direction for which a customer can be given a reason."""
    excluded = {_plain(name) for name in recipe.exclude}
    fixed = {_plain(name): DIRECTIONS[word] for name, word in recipe.directions.items()}
    found = []
    for place, each in enumerate(inputs):
        names = _names(each)
        wanted = next((fixed[name] for name in names if name in fixed), each.direction)
        reasons = {
            direction: reason
            for direction, reason in ((SAFER, reason_for(each, "low")), (RISKIER, reason_for(each, "high")))
            if reason and wanted in (EITHER, direction)
        }
        if reasons and excluded.isdisjoint(names):
            direction = EITHER if len(reasons) == 2 else next(iter(reasons))
            of_category = each.role is not None
            found.append(Candidate(place, direction, bool(wanted if of_category else direction), of_category, reasons))
    return found


def check_names(inputs: Collection[Input], table: FeatureTable, recipe: Recipe) -> None:
    """Refuse a name that matches nothing, since a misspelt exclusion would leave its input in the model."""
    known = {
        *map(
            _plain, (*FAMILIES, *FEATURE_OF, *FEATURE_OF.values(), *table.categories["name"].unique().cast(pl.String))
        ),
        *(_plain(name) for name in table.rows.columns if name.startswith(USE)),
        *(name for each in inputs for name in _names(each)),
    }
    for names, control in ((recipe.exclude, option("exclude")), (recipe.directions, setting("model.directions"))):
        for name in names:
            if _plain(name) not in known:
                near = ", ".join(map(repr, get_close_matches(_plain(name), sorted(known))))
                hint = f"Did you mean {private(near)}?" if near else f"The families are {', '.join(FAMILIES)}."
                raise InputError(
                    f"{control} names {private(repr(name))}, which is no input, family or category. {hint}"
                )
    for name, word in recipe.directions.items():
        named = [each for each in inputs if _plain(name) in _names(each)]
        if named and not any(reason_for(each, "high" if word == "riskier" else "low") for each in named):
            raise InputError(
                f"{setting('model.directions')} makes more of {private(repr(name))} {word}, but no customer could be "
                f"given that reason. To leave it out, use {option('exclude')}."
            )


def _names(input_: Input) -> list[str]:
    """What an input answers to, the most particular first."""
    names = input_.name, FEATURE_OF.get(input_.name), input_.name.partition(":")[2], input_.family, input_.role
    return [_plain(name) for name in names if name]


def _plain(name: str) -> str:
    return re.sub(r"[\s_“”-]+", " ", name.casefold().removeprefix(USE)).strip()
