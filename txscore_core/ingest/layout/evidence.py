"""Notes what each file shows of its day order and its decimal mark, and how well its balances add up."""

import re
from collections.abc import Iterator, Mapping

import polars as pl

from txscore_core.ingest import notes
from txscore_core.ingest.layout.layout import NUMBERS
from txscore_core.ingest.layout.proof import ProvedReading
from txscore_core.ingest.values.dates import day_order, note_dates, parse_dates
from txscore_core.ingest.values.parsing import FIRST, OPEN, SECOND, as_text

# Rows that are in order under one day order alone settle it: a few if their balances show that order, else many.
LEAST_DAYS_PROVED, LEAST_DAYS = 3, 8
DATE_IN_TEXT = re.compile(r"(?<![\d/.-])\d\d?([-/.])\d\d?\1(?:\d{4}|\d\d)(?![\d/])")
ANSWER = pl.col("answer")


def day_order_notes(reading: ProvedReading, counts: pl.Series) -> list[pl.DataFrame]:
    """`counts` marks the transactions. A file whose own dates leave the order open may show it in another way."""
    cells, at = reading.cells, reading.cells.roles["date"]
    found = note_dates(cells.table, cells.dates(at), at)
    if (files := _open_files(found)) and not day_order(cells.settings.date_format):
        answers: dict[int, str] = {}
        for hints in (_by_dots, _by_row_order, _by_titles, _by_second_date):  # The later ones are surer.
            answers |= hints(reading, counts & cells.files.is_in(files))
        settled = _settled(found, {file: answer for file, answer in answers.items() if file in files})
        found += [settled, settled.with_columns(topic=pl.lit(notes.INFERRED), answer=pl.lit(notes.DAY_ORDER))]
    return found


def decimal_notes(reading: ProvedReading, counts: pl.Series, balances: pl.Series) -> list[pl.DataFrame]:
    cells, found = reading.cells, []
    columns = {cells.roles[role] for role in NUMBERS if role in cells.roles and role != "fee"}
    for at in sorted(columns | {at for at, _ in cells.layout.fees}):
        answers = cells.numbers(at)["answer"]
        if at == cells.roles.get("balance") and balances.has_nulls():  # One that was left out shows nothing.
            answers = answers.set(balances.is_null(), None)
        found += notes.note(cells.table, notes.DECIMAL, answers if counts.all() else answers.set(~counts, None), at)
    if reading.decimal_comma and not cells.settings.decimal:
        proved = {file: SECOND if is_comma else FIRST for file, is_comma in reading.decimal_comma.items()}
        found.append(_settled(found, {file: proved[file] for file in _open_files(found) if file in proved}))
    return found


def proof_notes(reading: ProvedReading, rows: pl.DataFrame) -> list[pl.DataFrame]:
    """For `inspect`: how many of each file's balances follow from its amounts, and where its signs come from."""
    links = reading.links.filter(pl.col("file").is_in(reading.proved_files)) if reading.scores else reading.links
    counted = [(notes.BALANCES, notes.LINK, links, "links"), (notes.BALANCES, notes.BREAK, links, "breaks")]
    counted += [(notes.SIGNS, notes.DIRECTED, rows, "directed"), (notes.SIGNS, notes.AGAINST, rows, "against")]
    counted += [(notes.SIGNS, notes.BY_STEPS, links, "by_size")]
    return [_counted(topic, answer, frame, name) for topic, answer, frame, name in counted if frame[name].sum()]


def _counted(topic: str, answer: str, frame: pl.DataFrame, name: str) -> pl.DataFrame:
    counts = frame.group_by("file").agg(count=pl.col(name).sum().cast(pl.UInt32)).filter(pl.col("count") > 0)
    return pl.concat(
        [notes.NOTES.to_frame(), counts.with_columns(topic=pl.lit(topic), answer=pl.lit(answer))], how="diagonal"
    )


def _open_files(found: list[pl.DataFrame]) -> set[int]:
    pairs = [pair for frame in found for pair in frame.select("file", "answer").rows()]
    return {file for file, answer in pairs if answer == OPEN} - {file for file, answer in pairs if answer != OPEN}


def _settled(found: list[pl.DataFrame], answers: Mapping[int, str]) -> pl.DataFrame:
    """The notes that left these files open, once more, with their answers."""
    same = pl.concat([notes.NOTES.to_frame(), *found]).filter(pl.col("file").is_in(list(answers)))
    return same.with_columns(answer=pl.Series([answers[file] for file in same["file"]], dtype=pl.String))


def _by_dots(reading: ProvedReading, rows: pl.Series) -> dict[int, str]:
    """The countries that write 04.05.2024 all put the day first."""
    dotted = as_text(reading.cells.table.column("date")).str.contains(r"^\s*\d\d?\. ?\d\d?\.")
    return dict.fromkeys(reading.cells.files.filter(rows & dotted).unique(), FIRST)


def _by_row_order(reading: ProvedReading, rows: pl.Series) -> dict[int, str]:
    def is_sorted(day: pl.Expr) -> pl.Expr:
        return (day == day.sort()).all() | (day == day.sort(descending=True)).all()

    day = pl.col("date")
    first, second = (
        is_sorted(day).over("file", "client_id"),
        is_sorted(pl.col("other_date").fill_null(day)).over("file", "client_id"),
    )
    dated = reading.rows.filter(rows).drop_nulls("date").with_columns(first=first, second=second)
    files = dated.group_by("file").agg(pl.col("first", "second").all(), days=day.n_unique())
    proved = [] if reading.cells.layout.balance_in_date_order else reading.proved_files
    least = pl.when(pl.col("file").is_in(proved)).then(LEAST_DAYS_PROVED).otherwise(LEAST_DAYS)
    files = files.filter(pl.col("first") != pl.col("second"), pl.col("days") >= least)
    return {file: FIRST if is_first else SECOND for file, is_first in files.select("file", "first").rows()}


def _by_titles(reading: ProvedReading, rows: pl.Series) -> dict[int, str]:
    """A period such as "01/03/2024 to 31/03/2024" above the header."""
    files = set(reading.cells.files.filter(rows).unique())
    runs = [run for run in reading.cells.table.runs if run.file in files]
    found = [(run.file, day[0]) for run in runs for row in run.titles for day in DATE_IN_TEXT.finditer(" ".join(row))]
    dates = pl.DataFrame(found, {"file": pl.UInt32, "text": pl.String}, orient="row")
    return dict(_agreed(dates["file"], parse_dates(dates["text"], None)["answer"]))


def _by_second_date(reading: ProvedReading, rows: pl.Series) -> dict[int, str]:
    cells = reading.cells
    if "second_date" not in cells.roles:
        return {}
    return dict(_agreed(cells.files.filter(rows), cells.dates(cells.roles["second_date"])["answer"].filter(rows)))


def _agreed(files: pl.Series, answers: pl.Series) -> Iterator[tuple[int, str]]:
    shown = pl.DataFrame({"file": files, "answer": answers}).filter(ANSWER != OPEN).unique()
    yield from shown.filter(pl.col("file").is_unique()).rows()
