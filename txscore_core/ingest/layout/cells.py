"""A table's columns as numbers and dates, each parsed once however many readings are tried."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from txscore_core.ingest.formats.table import RawTable
from txscore_core.ingest.layout.layout import MONEY, Layout
from txscore_core.ingest.layout.names import units_per_whole
from txscore_core.ingest.values.amounts import parse_numbers
from txscore_core.ingest.values.codes import parse_accounts, parse_ids
from txscore_core.ingest.values.dates import parse_dates
from txscore_core.settings.input import InputSettings


@dataclass(frozen=True)
class ParsedCells:
    """`settings` are those for this layout. `owners` has, for each file of the batch, the client in its path."""

    table: RawTable
    settings: InputSettings
    owners: Sequence[str | None]
    _parsed: dict[tuple[str, int], pl.DataFrame] = field(default_factory=dict)

    @property
    def layout(self) -> Layout:
        return self.table.layout

    @property
    def roles(self) -> dict[str, int]:
        return self.table.roles

    @property
    def files(self) -> pl.Series:
        return self.table.places["file"]

    @property
    def file_numbers(self) -> set[int]:
        return {run.file for run in self.table.runs}

    def under(self, layout: Layout) -> "ParsedCells":
        return replace(self, table=self.table.under(layout))

    def only(self, files: Collection[int]) -> "ParsedCells":
        if all(run.file in files for run in self.table.runs):
            return self
        return ParsedCells(self.table.only(files), self.settings, self.owners)

    def numbers(self, at: int) -> pl.DataFrame:
        if ("numbers", at) not in self._parsed:
            numbers = parse_numbers(self.table.cells.to_series(at))
            is_given = self.settings.trust_names or any(getattr(self.settings.columns, role) for role in MONEY)
            if (units := units_per_whole(self.layout.names[at])) > 1 and not is_given:
                numbers = numbers.with_columns((pl.col("value", "other") / units).round(6))
            self._parsed["numbers", at] = numbers
        return self._parsed["numbers", at]

    def dates(self, at: int) -> pl.DataFrame:
        if ("dates", at) not in self._parsed:
            self._parsed["dates", at] = parse_dates(self.table.cells.to_series(at), self.settings.date_format)
        return self._parsed["dates", at]

    def accounts(self, at: int) -> pl.Series:
        if ("accounts", at) not in self._parsed:
            self._parsed["accounts", at] = parse_accounts(self.table.cells.to_series(at)).to_frame()
        return self._parsed["accounts", at].to_series()

    def clients(self) -> pl.Series:
        if "client_id" in self.roles:
            return parse_ids(self.table.column("client_id"))
        return pl.Series(self.owners, dtype=pl.String).gather(self.files)
