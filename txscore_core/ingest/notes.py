"""What parsing finds out about files besides their rows: evidence, rows set aside, and problems."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl

from txscore_core.ingest.formats.table import NUMBER_CELL, RawTable
from txscore_core.ingest.summary import InputProblem
from txscore_core.ingest.values.parsing import as_text
from txscore_core.store import Artifact, Contents

DAY_ORDER, DECIMAL, CURRENCY = "day_order", "decimal", "currency"
SET_ASIDE, BAD_VALUE, REFUSED, PASSED_OVER = "set aside", "bad value", "refused", "passed over"
# Topics and their answers that only `inspect` shows.
BALANCES, LINK, BREAK = "balances", "link", "break"
SIGNS, DIRECTED, AGAINST, BY_STEPS = "signs", "directed", "against", "by steps"
INFERRED = "inferred"
EXAMPLES_PER_COLUMN = 20
TOO_MANY_CELLS = "starts a row with more cells than the header. Put quotes around values that hold the separator."

# On a topic, `count` rows of a file give this answer; the last three columns show the first of them.
NOTES = pl.Schema(
    {
        "file": pl.UInt32,
        "topic": pl.String,
        "answer": pl.String,
        "count": pl.UInt32,
        "row": pl.UInt32,
        "column": pl.String,
        "value": pl.String,
    }
)
# A line for each piece of a file that has a header; `layout` is JSON.
PIECES = pl.Schema({"file": pl.UInt32, "layout": pl.String, "rows": pl.UInt32})


class FileNotes(NamedTuple):
    """PIECES and NOTES. Each frame names its `file` by number."""

    pieces: pl.DataFrame
    notes: pl.DataFrame

    def contents(self) -> Contents:
        return {f"{name}.parquet": frame for name, frame in self._asdict().items()}

    def renumbered(self, offset: int, without: Sequence[int]) -> "FileNotes":
        if not offset and not without:
            return self
        file = pl.col("file")
        return FileNotes(*(frame.filter(~file.is_in(without)).with_columns(file + offset) for frame in self))

    @staticmethod
    def load(artifact: Artifact) -> "FileNotes":
        return FileNotes(*(artifact.frame(f"{name}.parquet") for name in FileNotes._fields))

    @staticmethod
    def joined(file_notes: Sequence["FileNotes"]) -> "FileNotes":
        return FileNotes(*(pl.concat(same, rechunk=True) for same in zip(*file_notes, strict=True)))

    @staticmethod
    def of_whole_file(file: int, topic: str, message: str) -> "FileNotes":
        note = pl.DataFrame([(file, topic, message, 1, None, None, None)], NOTES, orient="row")
        return FileNotes(PIECES.to_frame(), note)


def note(table: RawTable, topic: str, answers: pl.Series, position: int) -> list[pl.DataFrame]:
    """NOTES on the rows that have an answer, with the cell at `position` as the example."""
    if answers.null_count() == len(answers):
        return []
    answered = table.places.lazy().with_columns(answer=answers).with_row_index("at").drop_nulls("answer")
    example = pl.int_range(pl.len()).over("file").clip(upper_bound=EXAMPLES_PER_COLUMN - 1).alias("example")
    groups = answered.group_by("file", "answer", *([example] if topic == BAD_VALUE else []))
    firsts = groups.agg(pl.col("at").min(), count=pl.len()).collect(engine="in-memory")
    cells = as_text(table.cells.to_series(position).gather(firsts["at"]))
    notes = firsts.select(
        "file",
        topic=pl.lit(topic),
        answer=pl.col("answer").cast(pl.String),
        count="count",
        row=table.places["row"].gather(firsts["at"]),
        column=pl.lit(table.layout.title(position)),
        value=pl.lit(cells).fill_null("").str.strip_prefix(NUMBER_CELL).str.head(60),
    )
    return [notes]


def note_faults(table: RawTable, faulty: pl.Series, position: int, message: str) -> list[pl.DataFrame]:
    if not faulty.any():
        return []
    return note(table, BAD_VALUE, pl.select(pl.when(faulty).then(pl.lit(message))).to_series(), position)


def note_overlong(table: RawTable, counts: pl.Series) -> list[pl.DataFrame]:
    return note_faults(table, table.overlong & counts, 0, TOO_MANY_CELLS)


def as_problems(notes: pl.DataFrame, paths: Sequence[str]) -> Iterable[InputProblem]:
    """The problems of notes whose answers are messages."""
    for file, _, answer, count, row, column, value in notes.select(NOTES.names()).iter_rows():
        yield InputProblem(file=paths[file], row=row, column=column, value=value, message=answer, rows=count)
