"""Reads the targets or applications file, and tables of ready-made client vectors."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from txscore_core.errors import InputError
from txscore_core.ingest import notes
from txscore_core.ingest.cells import map_distinct
from txscore_core.ingest.choices import choose
from txscore_core.ingest.codes import UNREADABLE_ID, parse_ids, plain_word
from txscore_core.ingest.dates import UNREADABLE_DATE, note_dates, parse_dates
from txscore_core.ingest.layout import targets_wanted, words
from txscore_core.ingest.numbers import UNREADABLE_NUMBER, parse_numbers
from txscore_core.ingest.reader import read_tables
from txscore_core.ingest.summary import Problem, problems_error
from txscore_core.ingest.table import NUMBER_CELL, OVERLONG, Refusal, Table
from txscore_core.schema import AUDIT, LABEL, USE
from txscore_core.settings.input import InputSettings

LABELS = dict.fromkeys(["0", "no", "n", "false", "f"], 0) | dict.fromkeys(["1", "yes", "y", "true", "t"], 1)
# A column with a smaller share of numbers is text; in one with more, the rest are mistakes.
NUMERIC_SHARE = 0.5
ROW = "row:"
TOTALS = r"(?i)^\s*((sub|grand )?totals?|sum):?\s*$"

# Values, or a question and both readings, until the whole file's evidence settles it.
Column = pl.Series | tuple[str, pl.DataFrame]


def read_applications(
    path: str | Path,
    settings: InputSettings = InputSettings(),  # noqa: B008 (frozen)
    *,
    labelled: bool,
    use: Sequence[str] | Mapping[str, str] = (),
    audit: Sequence[str] = (),
) -> pl.DataFrame:
    """APPLICATIONS, with LABEL if `labelled`, and the `use` and `audit` columns under their prefixes.

    A mapping gives each `use` column's kind, "number" or "text"; otherwise its values decide.
    """
    sheet = _Sheet(Path(path), settings, ["client_id", LABEL] if labelled else ["client_id"])
    columns: dict[str, Column] = {"client_id": sheet.ids(), "as_of": sheet.days()}
    columns |= {LABEL: sheet.labels()} if labelled else {}
    for name in use:
        at = sheet.position(name)
        if at in (sheet.table.roles.get(LABEL), sheet.table.roles["client_id"]):
            raise InputError(f"{path}: {name!r} is the label or the client's id, and cannot be an input.")
        if at in map(sheet.position, audit):
            raise InputError(f"{path}: {name!r} is audited, so it must not be an input too. Name it once.")
        kind = use[name] if isinstance(use, Mapping) else sheet.kind(at)
        columns[USE + name] = sheet.numbers(at) if kind == "number" else sheet.texts(at)
    columns |= {AUDIT + name: sheet.texts(sheet.position(name)) for name in audit}
    frame = sheet.checked(columns)
    if labelled:
        _check_labels_agree(frame, path)
    return frame.drop(ROW).unique().sort(pl.all()).with_row_index("application")


def read_vectors(path: str | Path, settings: InputSettings = InputSettings()) -> pl.DataFrame:  # noqa: B008
    """LABEL, `client_id` if the file has one, and every other named column as numbers. Blank is 0."""
    sheet = _Sheet(Path(path), settings, [LABEL])
    columns: dict[str, Column] = {LABEL: sheet.labels()}
    columns |= {"client_id": sheet.ids()} if "client_id" in sheet.table.roles else {}
    names = {
        at: name
        for at, name in enumerate(sheet.table.layout.names)
        if name and at not in sheet.table.roles.values()
    }
    if not names or len(set(names.values())) < len(names):
        raise InputError(
            f"{path}: beside the label it needs columns of numbers, each with a name of its own."
        )
    return (
        sheet.checked(columns | {name: sheet.numbers(at) for at, name in names.items()})
        .drop(ROW)
        .fill_null(0)
    )


def _check_labels_agree(frame: pl.DataFrame, path: str | Path) -> None:
    loans = frame.filter(pl.col(LABEL).n_unique().over("client_id", "as_of") > 1)
    problems = [
        Problem(
            file=str(path),
            message=f"rows {' and '.join(map(str, rows[:5]))} give client {client!r} conflicting labels"
            + (
                f" on {day}. Keep one."
                if day
                else ". Keep one, or tell the loans apart with an as_of column."
            ),
        )
        for client, day, rows in loans.group_by("client_id", "as_of", maintain_order=True).agg(ROW).rows()
    ]
    if problems:
        raise problems_error(problems)


class _Sheet:
    """One file's table. Its columns are read one by one, and their problems raised together."""

    def __init__(self, path: Path, settings: InputSettings, needed: Sequence[str]) -> None:
        if not path.is_file():
            raise InputError(f"{path}: there is no such file.")
        pieces = []
        for piece in read_tables({0: str(path)}, targets_wanted(settings, needed)):
            if isinstance(piece, Refusal):
                raise InputError(f"{path}: {piece.error}")
            pieces.append(piece)
        self.table = Table.joined(pieces)
        self._path, self._settings = path, settings
        self._counts = self._rows_that_count()
        self._notes = notes.note_overlong(self.table, self._counts)

    def position(self, name: str) -> int:
        names = self.table.layout.names
        found = [at for at, other in enumerate(names) if other == name]
        found = found or [at for at, other in enumerate(names) if words(other) == words(name)]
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
        labels = (
            self.texts(at)
            .str.replace(r"[.,]0+$", "")
            .replace_strict(LABELS, default=None, return_dtype=pl.Int8)
        )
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
            topic: choose(found, topic, {0: ""}, self._settings, None)
            for topic in (notes.DAY_ORDER, notes.DECIMAL)
        }
        bad = pl.concat(
            [found.filter(topic=notes.BAD_VALUE), *(choice.doubts for choice in choices.values())]
        )
        if bad.height:
            raise problems_error(sorted(notes.as_problems(bad, [str(self._path)]), key=Problem.place))
        if not self._counts.any():
            raise InputError(f"{self._path}: it has no rows under its header.")

        def settled(topic: str, readings: pl.DataFrame) -> pl.Series:
            return (
                readings["other"].fill_null(readings["value"])
                if choices[topic].second_files
                else readings["value"]
            )

        values = {
            name: settled(*column) if isinstance(column, tuple) else column
            for name, column in columns.items()
        }
        return pl.DataFrame({**values, ROW: self.table.places["row"]}).filter(self._counts)

    def _rows_that_count(self) -> pl.Series:
        """All but blank rows, repeated headers and totals."""
        cells, roles = self.table.cells.drop(OVERLONG, strict=False), self.table.roles
        key = roles.get("client_id", roles.get(LABEL, 0))
        texts = [
            pl.nth(at).str.strip_chars(" \t\xa0`\x1a").fill_null("") if kind == pl.String else None
            for at, kind in enumerate(cells.dtypes)
        ]
        blank = pl.all_horizontal(
            pl.nth(at).is_null() if text is None else text == "" for at, text in enumerate(texts)
        )
        header = self.table.layout.names[key].lower()
        labels = [text for text in (texts[0], texts[key]) if text is not None]
        named = [
            text.str.contains(TOTALS) | ((text.str.to_lowercase() == header) & bool(header))
            for text in labels
        ]
        return cells.select(~pl.any_horizontal(blank, *named)).to_series()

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
