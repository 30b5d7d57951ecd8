"""Reads the columns of a targets, applications or vectors file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from txscore_core.errors import InputError
from txscore_core.ingest import notes
from txscore_core.ingest.formats.reader import read_tables
from txscore_core.ingest.formats.table import NUMBER_CELL, OVERLONG, RawTable, RefusedFile
from txscore_core.ingest.layout.ambiguity import choose_reading
from txscore_core.ingest.layout.header import name_key, targets_finder
from txscore_core.ingest.summary import Problem, problems_error
from txscore_core.ingest.values.amounts import UNREADABLE_NUMBER, parse_numbers
from txscore_core.ingest.values.codes import UNREADABLE_ID, parse_ids, plain_word
from txscore_core.ingest.values.dates import UNREADABLE_DATE, note_dates, parse_dates
from txscore_core.ingest.values.parsing import map_distinct
from txscore_core.schema import LABEL
from txscore_core.settings.input import InputSettings

LABELS = dict.fromkeys(["0", "no", "n", "false", "f"], 0) | dict.fromkeys(["1", "yes", "y", "true", "t"], 1)
# A column with a smaller share of numbers is text; in one with more, the rest are mistakes.
NUMERIC_SHARE = 0.5
ROW = "row:"
TOTALS = r"(?i)^\s*((sub|grand )?totals?|sum):?\s*$"

# Values, or a question and both readings, until the whole file's evidence settles it.
Column = pl.Series | tuple[str, pl.DataFrame]


class Sheet:
    """One file's table. Its columns are read one by one, and their problems raised together."""

    def __init__(self, path: Path, settings: InputSettings, needed: Sequence[str]) -> None:
        if not path.is_file():
            raise InputError(f"{path}: there is no such file.")
        pieces = []
        for piece in read_tables([str(path)], targets_finder(settings, needed)):
            if isinstance(piece, RefusedFile):
                raise InputError(f"{path}: {piece.error.text}")
            pieces.append(piece)
        self.table = RawTable.joined(pieces)
        self._path, self._settings = path, settings
        self._counts = self._rows_that_count()
        self._notes = notes.note_overlong(self.table, self._counts)

    def position(self, name: str) -> int:
        names = self.table.layout.names
        found = [at for at, other in enumerate(names) if other == name]
        found = found or [at for at, other in enumerate(names) if name_key(other) == name_key(name)]
        if len(found) != 1:
            listed = ", ".join(map(repr, filter(None, names)))
            how_many = "several columns" if found else "no column"
            raise InputError(f"{self._path}: it has {how_many} {name!r}. Its columns are {listed}.")
        return found[0]

    def ids(self) -> pl.Series:
        ids = parse_ids(self.table.column("client_id"))
        self._fault(ids.is_null(), self.table.roles["client_id"], UNREADABLE_ID)
        return ids

    def days(self) -> Column:
        if "as_of" not in self.table.roles:
            return pl.repeat(None, self.table.cells.height, dtype=pl.Date, eager=True)
        at = self.table.roles["as_of"]
        days = parse_dates(self.table.column("as_of"), self._settings.date_format)
        self._fault(days["value"].is_null(), at, UNREADABLE_DATE)
        self._notes += note_dates(self.table, days, at)
        return notes.DAY_ORDER, days

    def labels(self) -> pl.Series:
        at = self.table.roles[LABEL]
        labels = self.texts(at).str.replace(r"[.,]0+$", "").replace_strict(LABELS, default=None, return_dtype=pl.Int8)
        self._fault(labels.is_null(), at, "is not a label. Use 0/1, yes/no or true/false, or delete the row.")
        return labels

    def texts(self, at: int) -> pl.Series:
        cells = self.table.cells.to_series(at)
        return map_distinct(cells, lambda text: plain_word(text.removeprefix(NUMBER_CELL)), pl.String())

    def kind(self, at: int) -> str:
        given = self._parse_numbers(at).filter(self._counts, ~pl.col("blank"))["value"]
        return "number" if given.count() >= NUMERIC_SHARE * len(given) else "text"

    def numbers(self, at: int) -> Column:
        numbers = self._parse_numbers(at)
        self._fault(numbers["value"].is_null() & ~numbers["blank"], at, UNREADABLE_NUMBER)
        self._notes += notes.note(self.table, notes.DECIMAL, numbers["answer"], at)
        return notes.DECIMAL, numbers

    def checked(self, columns: Mapping[str, Column]) -> pl.DataFrame:
        """The rows that count, with their ROW numbers and with what was open settled."""
        found = pl.concat([notes.NOTES.to_frame(), *self._notes])
        choices = {
            topic: choose_reading(found, topic, {0: ""}, self._settings, None)
            for topic in (notes.DAY_ORDER, notes.DECIMAL)
        }
        bad = pl.concat([found.filter(topic=notes.BAD_VALUE), *(choice.doubts for choice in choices.values())])
        if bad.height:
            raise problems_error(sorted(notes.as_problems(bad, [str(self._path)]), key=Problem.place))
        if not self._counts.any():
            raise InputError(f"{self._path}: it has no rows under its header.")

        def settled(column: Column) -> pl.Series:
            if isinstance(column, pl.Series):
                return column
            topic, readings = column
            first = readings["value"]
            return readings["other"].fill_null(first) if choices[topic].second_files else first

        values = {name: settled(column) for name, column in columns.items()}
        return pl.DataFrame({**values, ROW: self.table.places["row"]}).filter(self._counts)

    def _rows_that_count(self) -> pl.Series:
        """All but blank rows, repeated headers and totals."""
        cells, roles = self.table.cells.drop(OVERLONG, strict=False), self.table.roles
        key = roles.get("client_id", roles.get(LABEL, 0))
        texts = {
            at: pl.nth(at).str.strip_chars(" \t\xa0`\x1a").fill_null("")
            for at, kind in enumerate(cells.dtypes)
            if kind == pl.String
        }
        aside = pl.all_horizontal(texts[at] == "" if at in texts else pl.nth(at).is_null() for at in range(cells.width))
        header = self.table.layout.names[key].lower()
        for at in texts.keys() & {0, key}:
            aside |= texts[at].str.contains(TOTALS) | ((texts[at].str.to_lowercase() == header) & bool(header))
        return cells.select(~aside).to_series()

    def _parse_numbers(self, at: int) -> pl.DataFrame:
        """Unlike an amount, these may be missing, which Python and R write as NaN."""
        cells = self.table.cells.to_series(at)
        if cells.dtype == pl.String:
            cells = cells.str.replace(r"(?i)^nan$| ?%$", "")
        elif cells.dtype.is_float():
            cells = cells.fill_nan(None)
        return parse_numbers(cells)

    def _fault(self, faulty: pl.Series, at: int, message: str) -> None:
        self._notes += notes.note_faults(self.table, faulty & self._counts, at, message)
