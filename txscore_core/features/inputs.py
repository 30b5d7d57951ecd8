"""A model's inputs: the declared features, plus columns for what training rows hold. Labels play no part."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import model_validator

from txscore_core.arrays import Flags, Floats, InputMatrix, Ints, sample_of
from txscore_core.errors import InputError, private
from txscore_core.features.catalogue import COLUMNS, FAMILIES, NOT_INPUTS, Input
from txscore_core.features.per_category import CategoryInputs
from txscore_core.features.table import KINDS, FeatureTable
from txscore_core.features.use_columns import OF_LATEST_BALANCE, UseInputs
from txscore_core.records import Record
from txscore_core.schema import USE
from txscore_core.settings.features import FeatureSettings

SAMPLE_ROWS = 20_000  # Enough to see an input's distribution.
CHUNK_ROWS = 100_000  # Bounds the temporary arrays.
# With fewer examples than this a learner knows nothing about a value, or about its absence.
LEAST_EXAMPLES = 5


class InputPlan(Record):
    categories: tuple[CategoryInputs, ...]
    use: tuple[UseInputs, ...]
    inputs: tuple[Input, ...]

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        buildable = {
            *COLUMNS,
            *(name for group in self.categories for name in group.input_names),
            *(each.name for column in self.use for each in column.inputs()),
        }
        if unknown := [each.name for each in self.inputs if each.name not in buildable]:
            raise InputError(
                f"The model needs the input {private(repr(unknown[0]))}, which this version of txscore cannot build. "
                "Use the version that trained it, or train again."
            )
        return self

    @classmethod
    def learn(
        cls,
        table: FeatureTable,
        rows: Ints,
        settings: FeatureSettings,
        max_categories: int,
        money: Collection[str] | None = None,
    ) -> Self:
        """Keep each candidate input that varies among `rows` and repeats no earlier one."""
        sample = sample_of(rows, SAMPLE_ROWS)
        categories = tuple(CategoryInputs.learn(table, kind, rows, max_categories, LEAST_EXAMPLES) for kind in KINDS)
        names = [name.removeprefix(USE) for name in table.rows.columns if name.startswith(USE)]
        use = tuple(UseInputs.learn(table, name, rows, LEAST_EXAMPLES, money) for name in names)
        candidates = (
            *(each for each in _declared() if each.name not in NOT_INPUTS),
            *(each for group in categories for each in group.inputs(settings)),
            *(each for column in use for each in column.inputs() if not each.name.startswith(OF_LATEST_BALANCE)),
        )
        draft = cls(categories=categories, use=use, inputs=candidates)
        inputs = tuple(_informative(candidates, draft.matrix(table, sample)))
        if not inputs:
            raise InputError("The applications' histories are all alike, so there is nothing to learn from.")
        return cls(categories=categories, use=use, inputs=inputs)

    def matrix(self, table: FeatureTable, rows: Ints | None = None) -> InputMatrix:
        """The inputs of the applications at the positions `rows`. NaN is missing."""
        chosen = np.arange(len(table.rows)) if rows is None else rows
        # The spare last row takes whatever is not an input.
        values = np.full((len(self.inputs) + 1, len(chosen)), np.nan, dtype=np.float32)
        for place, each in enumerate(self.inputs):
            if each.name in COLUMNS:
                table.feature(each.name).take(chosen, out=values[place])
        for start in range(0, len(chosen), CHUNK_ROWS):
            part = slice(start, start + CHUNK_ROWS)
            for group in self.categories:
                group.fill(values[:, part], self._places, table, chosen[part])
        for column in self.use:
            for each, value in zip(column.inputs(), column.values(table, chosen), strict=True):
                values[self._places.get(each.name, -1)] = value
        return values[:-1]

    def filled(self, values: InputMatrix) -> InputMatrix:
        """Put the typical value, in place, for a missing input that training rows (nearly) always had."""
        np.copyto(values, self._fillers, where=np.isnan(values))
        return values

    def lacks_usual_inputs(self, table: FeatureTable, rows: Ints) -> Flags:
        """Whether each row has no known category, or no known value for a `--use` column, unlike training rows."""
        lacking = np.zeros(len(rows), dtype=np.bool_)
        sources: list[CategoryInputs | UseInputs] = [*self.categories, *self.use]
        for source in sources:
            lacking |= source.is_lacking(table, rows)
        return lacking

    @cached_property
    def needs_balance(self) -> Flags:
        return np.array([each.needs_balance for each in self.inputs], dtype=np.bool_)

    @cached_property
    def _fillers(self) -> Floats:
        return np.array(
            [[np.nan if each.learns_missing else each.typical] for each in self.inputs], np.float32
        ).reshape(-1, 1)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {each.name: place for place, each in enumerate(self.inputs)}


def _declared() -> Iterator[Input]:
    for family, features in FAMILIES.items():
        for feature in features:
            for ending, words in feature.periods.items():
                yield Input(
                    name=feature.name + ending,
                    wording=feature.wording + words,
                    family=family,
                    unit=feature.unit,
                    direction=feature.direction,
                    needs_balance=feature.needs_balance,
                )


def _informative(candidates: tuple[Input, ...], values: InputMatrix) -> Iterator[Input]:
    seen = set()
    for candidate, row, ordered in zip(candidates, values, np.sort(values, axis=1), strict=True):
        known = ordered[: len(ordered) - np.count_nonzero(np.isnan(ordered))]
        if len(known) < LEAST_EXAMPLES or (content := (candidate.needs_balance, row.tobytes())) in seen:
            continue
        low, typical, high = known[np.array([1, 2, 3]) * len(known) // 4].tolist()
        if np.count_nonzero(row != typical) >= LEAST_EXAMPLES:
            seen.add(content)
            learns_missing = len(row) - len(known) >= LEAST_EXAMPLES
            yield candidate.model_copy(
                update={"typical": typical, "usual": (low, high), "learns_missing": learns_missing}
            )
