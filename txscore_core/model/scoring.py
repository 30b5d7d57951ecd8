"""The model that users load and score with. It needs NumPy and Polars, and no learning library."""

import io
import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import polars as pl
from pydantic import ValidationError
from xxhash import xxh3_64_hexdigest

from txscore_core.arrays import Flags, Floats, InputMatrix, Ints, ratio, sums
from txscore_core.categories.kinds import OTHER
from txscore_core.errors import InputError
from txscore_core.features.build import build_features
from txscore_core.features.definitions import FeatureDefinitions
from txscore_core.features.table import FeatureTable
from txscore_core.model.blend import Blend
from txscore_core.model.folder import MODEL_ARRAYS, MODEL_RECORD, read_sealed, sealed
from txscore_core.model.policy import POLICY_FILE, decide, policy_inputs, wanted_columns
from txscore_core.model.reading import READING_FILE, SavedReading
from txscore_core.model.reason_codes import WORDING_FILE, with_wording
from txscore_core.model.reasons import Cited, ReasonFinder
from txscore_core.model.record import ModelRecord
from txscore_core.model.scale import probability
from txscore_core.model.wording import CODES, FIGURES, WORDINGS, ReasonColumns
from txscore_core.schema import USE
from txscore_core.settings.policy import PolicySettings
from txscore_core.store import Contents, as_bytes

if TYPE_CHECKING:
    from txscore_core.ingest.files import Paths

CHUNK_ROWS = 4_096
STALE_DAYS = 90


class ScoringModel:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files
        try:
            self.record, self.features = (
                ModelRecord.model_validate_json(files[MODEL_RECORD]),
                FeatureDefinitions.load(files),
            )
        except ValidationError as error:
            first = error.errors()[0]
            fault = first["msg"].removeprefix("Value error, ") + f" (at {'.'.join(map(str, first['loc']))})"
            raise InputError(f"This txscore cannot use the model: {fault}") from error
        identity = [MODEL_RECORD, MODEL_ARRAYS, *sorted(self.features.files())]
        self.model_id = self.record.kept_id or xxh3_64_hexdigest(b"".join(files[name] for name in identity))
        self.plan = self.record.plan
        self.use: dict[str, Literal["number", "text"]] = {each.name: each.kind for each in self.plan.use}
        self.wording = {each.name: each.wording.rstrip(",") for each in self.plan.inputs}
        with np.load(io.BytesIO(files[MODEL_ARRAYS])) as arrays:
            self.blends = [Blend.load(blend, arrays, number) for number, blend in enumerate(self.record.blends)]
        self._edits = json.loads(files.get(WORDING_FILE, "{}"))
        places = {name: place for place, name in enumerate(self.wording)}
        self._places = [np.array([places[name] for name in each.directions], np.int64) for each in self.record.blends]
        self.reading = SavedReading.model_validate_json(files.get(READING_FILE, "{}"))
        self.policy = PolicySettings.model_validate_json(files.get(POLICY_FILE, "{}"))

    @classmethod
    def assemble(cls, record: ModelRecord, blends: Sequence[Blend], others: Contents) -> Self:
        named = {name: array for number, blend in enumerate(blends) for name, array in blend.save(number).items()}
        arrays = io.BytesIO()
        np.savez_compressed(arrays, allow_pickle=False, **named)
        contents: Contents = {MODEL_RECORD: record, MODEL_ARRAYS: arrays.getvalue(), **others}
        return cls({name: as_bytes(content) for name, content in contents.items()})

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        return cls(read_sealed(Path(folder)))

    def reworded(self, wording: Mapping[str, str]) -> Self:
        """The same model, with the lender's own wording for some reason codes."""
        return type(self)(with_wording(self.files, wording))

    def with_policy(self, policy: PolicySettings) -> Self:
        """The same model, whose scores now have a `decision`."""
        return type(self)({**self.files, POLICY_FILE: as_bytes(policy)})

    def contents(self, extra: Contents | None = None) -> Contents:
        """The model folder's files. Those in `extra` join them, and their checksums."""
        return sealed({**self.files, **(extra or {})})

    def read_ledger(self, paths: "Paths", exclude: Sequence[Path] = ()) -> pl.DataFrame:
        """Read transactions with the settings, signs and day order that training used."""
        from txscore_core.ingest.pipeline import read_ledger

        return read_ledger(paths, self.reading.settings, self.reading.conventions, exclude=exclude)

    def read_applications(self, path: Path | str) -> pl.DataFrame:
        from txscore_core.outcomes.applications import read_applications

        numbers = wanted_columns(self.policy, self.plan)
        return read_applications(Path(path), self.reading.settings, labelled=False, use=self.use, numbers=numbers)

    def score_files(self, paths: "Paths", applications: Path | str | None = None) -> pl.DataFrame:
        """Like `score`, from files. Any that cannot be read is an InputError."""
        if applications is None:
            return self.score(self.read_ledger(paths))
        return self.score(self.read_ledger(paths, [Path(applications)]), self.read_applications(applications))

    def score(self, ledger: pl.DataFrame, applications: pl.DataFrame | None = None) -> pl.DataFrame:
        """A row per application; with none given, a row per client as of the day after their last transaction."""
        return self.score_table(self._features(ledger, applications))

    def explain(
        self,
        ledger: pl.DataFrame,
        applications: pl.DataFrame | None = None,
        *,
        client_id: str,
        problems: Sequence[str] = (),
    ) -> dict[str, Any]:
        """The score of a client's latest application and the figures of their page, as JSON has them.

        `problems` are those that made the client's files unreadable, if any did.
        """
        from txscore_core.model.applicant import applicant_figures, own_rows

        ledger, application = own_rows(ledger, applications, str(client_id), is_known=bool(problems))
        table = self._features(ledger, application)
        score = self.score_table(table, table.rows["client_id"].to_list() if problems else ())
        return applicant_figures(score, table, ledger, self.features, problems)

    def _features(self, ledger: pl.DataFrame, applications: pl.DataFrame | None) -> FeatureTable:
        if applications is not None and (bare := self.use.keys() & set(applications.columns)):
            applications = applications.with_columns(applications[name].alias(USE + name) for name in bare)
        return build_features(ledger, applications, self.features)

    def score_table(
        self, table: FeatureTable, unreadable: Collection[str] = (), *, explain: bool = True
    ) -> pl.DataFrame:
        """A row for each of the table's, which must have been built with `self.features`."""
        rows, unreadable = table.rows, frozenset(unreadable)
        is_unreadable = np.array([client in unreadable for client in rows["client_id"].to_list()], dtype=np.bool_)
        is_unreconciled = rows["unreconciled"].to_numpy()
        scored = np.flatnonzero((rows["transactions"].to_numpy() > 0) & ~is_unreadable & ~is_unreconciled)
        log_odds, reasons = self.assess(table, scored, explain=explain)
        status = np.select([is_unreadable, is_unreconciled], ["unreadable", "unreconciled"], "no_data")
        status[scored] = np.where(self._is_thin(table, scored), "thin", "ok")
        pd = probability(log_odds)
        columns = [
            rows["client_id"],
            rows["as_of"],
            pl.Series("status", status.tolist(), pl.String),
            pl.Series("pd", pd, nan_to_null=True),
            self.record.scale.points(log_odds),
            self.record.scale.grade(pd),
            *reasons.columns(FIGURES),
            rows["history_days"],
            rows["transactions"],
            pl.Series("model_id", [self.model_id] * len(rows), pl.String),
            *reasons.columns(CODES),
            *reasons.columns(WORDINGS),
        ]
        return decide(pl.DataFrame(columns), policy_inputs(self.policy, self.plan, table), self.policy)

    def assess(self, table: FeatureTable, rows: Ints, *, explain: bool = True) -> tuple[Floats, ReasonColumns]:
        """The log-odds and the reasons of each of the table's rows: NaN and none, except at `rows`."""
        log_odds, reasons = np.full(len(table.rows), np.nan), ReasonColumns(len(table.rows), self._edits)
        per_log_odds = self.record.scale.points_per_log_odds if self.record.model_type == "scorecard" else None
        found = defaultdict[int, list[tuple[Ints, Cited]]](list)
        for number, part, inputs in self._served(table, rows, self.plan.matrix(table, rows)):
            contributions = self.blends[number].contributions(inputs)
            log_odds[rows[part]] = self.blends[number].base + contributions.sum(axis=0)
            if explain and len(inputs):
                finder = self._finders[number]
                cite = finder.by_points_lost if per_log_odds else finder.against_the_average
                found[number].append((rows[part], cite(contributions, inputs)))
        for number, chunks in found.items():  # Each ground is put in words once, for all the chunks.
            served, cited = zip(*chunks, strict=True)
            reasons.add(np.hstack(served), Cited.joined(cited), self._finders[number].grounds, per_log_odds)
        return log_odds, reasons

    def contributions(self, table: FeatureTable, rows: Ints | None = None) -> pl.DataFrame:
        """`base` and a column per input, which add up to the log-odds of default. NaN without a history."""
        chosen = np.arange(len(table.rows)) if rows is None else rows
        scored = np.flatnonzero(table.rows["transactions"].to_numpy()[chosen])
        values = self.plan.matrix(table, chosen[scored])
        parts = np.full((1 + len(values), len(chosen)), np.nan)
        parts[:, scored] = 0
        for number, part, inputs in self._served(table, chosen[scored], values):
            parts[0, scored[part]] = self.blends[number].base
            parts[np.ix_(1 + self._places[number], scored[part])] = self.blends[number].contributions(inputs)
        return pl.from_numpy(parts.T, schema=["base", *self.wording], orient="row")

    def inputs(self, table: FeatureTable) -> pl.DataFrame:
        """The model's named inputs for each of the table's rows. NaN is missing."""
        return pl.from_numpy(self.plan.matrix(table).T, schema=list(self.wording), orient="row")

    def unknown_share(self, table: FeatureTable) -> Floats:
        """For each row, the share of transactions in a category or MCC group with no input of its own.

        `other` is known: it holds the sensitive spending, whose share must not show.
        """
        is_other = (table.categories["name"] == OTHER).to_numpy()
        shares = []
        for group in self.plan.categories:
            entries, row, column = group.vocabulary.locate(table)
            is_unknown = (column == len(group.vocabulary.names)) & ~is_other[entries]
            unknown = table.categories["count"].to_numpy()[entries] * is_unknown
            shares.append(ratio(sums(row, unknown, len(table.rows)), table.rows["transactions"].to_numpy()))
        return np.asarray(np.nan_to_num(np.max(shares, axis=0)))

    @cached_property
    def _finders(self) -> list[ReasonFinder]:
        return [
            ReasonFinder([self.plan.inputs[place] for place in places], list(blend.directions.values()))
            for places, blend in zip(self._places, self.record.blends, strict=True)
        ]

    def _served(self, table: FeatureTable, rows: Ints, values: InputMatrix) -> Iterator[tuple[int, Ints, InputMatrix]]:
        """For chunks of `rows`: the number of the blend that serves them, their places, and its inputs."""
        served_by = ~table.has_balance[rows] & (len(self.blends) > 1)
        for number, own in enumerate(self._places):
            places = np.flatnonzero(served_by == number)
            for first in range(0, len(places), CHUNK_ROWS):
                part = places[first : first + CHUNK_ROWS]
                yield number, part, self.plan.filled(values.take(part, axis=1))[own]

    def _is_thin(self, table: FeatureTable, rows: Ints) -> Flags:
        """Scored on less than the model is used to: little or old history, or none of some kind of input."""
        thin: Flags = (
            (table.rows["observed_days"].to_numpy()[rows] < self.record.thin.days)
            | (table.rows["transactions"].to_numpy()[rows] < self.record.thin.transactions)
            | (table.feature("days_since_last")[rows] > STALE_DAYS)
            | (~table.has_balance[rows] & self.record.thin.needs_balances)
            | self.plan.lacks_usual_inputs(table, rows)
        )
        return thin
