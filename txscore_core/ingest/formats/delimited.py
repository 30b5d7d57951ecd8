"""Reads delimited text. Files with one header are joined and parsed in one call."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import polars as pl

from txscore_core.errors import InputError
from txscore_core.ingest.formats.decoding import open_text
from txscore_core.ingest.formats.table import OVERLONG, PIECE_BYTES, RawTable, RefusedFile, RowRun, positions
from txscore_core.ingest.layout.header import HEADER_SEARCH_ROWS, HeaderFinder, Layout

# Where a line has several, the first of these wins: a comma is the likeliest to be part of the text.
SEPARATORS = "\t;|,"
LINE = re.compile(rb'((?:[^"\n]+|"[^"]{0,200}"|")*+)\n')
MAX_LINE_BYTES = 130_000
STRAY_QUOTE = "row {} has a quotation mark out of place ({}). Correct it."
TOO_LONG = f"it has a line longer than the limit of {MAX_LINE_BYTES:,} bytes. Check that it is a table."


@dataclass(frozen=True)
class Body:
    """The whole lines under a header, in UTF-8."""

    file: int
    first_row: int
    text: bytes


def read_texts(files: Mapping[int, bytes], finder: HeaderFinder) -> Iterator[RawTable | RefusedFile]:
    bodies: dict[Layout, list[Body]] = defaultdict(list)
    by_first_line: dict[bytes, list[Body]] = {}  # Most files start with a header that has been seen.
    for file, data in files.items():
        try:
            text = _whole_lines(open_text(io.BytesIO(data)).read())
            line, _, rest = text.partition(b"\n")
            if line in by_first_line:
                by_first_line[line].append(Body(file, 2, rest))
                continue
            layout, body = _split_header(file, text, finder)
            bodies[layout].append(body)
            if len(body.text) == len(rest):
                by_first_line[line] = bodies[layout]
        except InputError as error:
            yield RefusedFile(file, error)
    for layout, same in bodies.items():
        results = list(_parse(layout, same))
        yield from (result for result in results if isinstance(result, RefusedFile))
        if tables := [result for result in results if isinstance(result, RawTable)]:
            yield RawTable.joined(tables)


def read_large_text(file: int, path: Path, finder: HeaderFinder) -> Iterator[RawTable | RefusedFile]:
    with open_text(path.open("rb")) as stream:
        layout, body = _split_header(file, _next_piece(stream), finder)
        while body.text:
            (table,) = _parse(layout, [body])
            yield table
            if isinstance(table, RefusedFile):
                return
            body = Body(file, body.first_row + table.cells.height, _next_piece(stream))


def _next_piece(stream: io.TextIOBase) -> bytes:
    lines = [stream.read(PIECE_BYTES), stream.readline(MAX_LINE_BYTES)]
    if len(lines[1]) == MAX_LINE_BYTES:
        raise InputError(TOO_LONG)
    quotes = sum(line.count('"') for line in lines if '"' in line)
    while quotes % 2 and len(lines) < 1_000:  # Inside a quoted line break, or past a stray quote.
        lines.append(stream.readline(MAX_LINE_BYTES))
        quotes += lines[-1].count('"')
    return _whole_lines("".join(lines)) if lines[0] else b""


def _whole_lines(text: str) -> bytes:
    return (text if text.endswith("\n") else text + "\n").removeprefix("\ufeff").encode()


def _split_header(file: int, text: bytes, finder: HeaderFinder) -> tuple[Layout, Body]:
    if re.match(rb"\s*<(!doctype|html|table|\?xml|head|body|meta|div|style)", text, re.IGNORECASE):
        raise InputError("it is an HTML or XML page, not a table. Open it in Excel and save it as .xlsx.")
    if b"\0" in text[:20]:
        raise InputError("it is not text, a workbook or Parquet. Export it as CSV in UTF-8, or as .xlsx.")
    top, end = list[str](), 0
    while len(top) < HEADER_SEARCH_ROWS and (line := LINE.match(text, end, end + MAX_LINE_BYTES)):
        top.append(line[1].decode(errors="replace"))
        separator, end = _separator(top[-1]), line.end()
        if layout := finder.header(_cells(top[-1], separator), separator):
            return layout, Body(file, len(top) + 1, text[end:])
    if not top:
        raise InputError(TOO_LONG)
    separator = _separator("\n".join(top))
    return finder.headerless([_cells(line, separator) for line in top], separator), Body(file, 1, text)


@lru_cache(maxsize=256)
def _separator(sample: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    try:
        return sniffer.sniff(sample[:4_000], SEPARATORS).delimiter
    except csv.Error:  # A single column.
        return ","


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.replace("\n", " ")], delimiter=separator, skipinitialspace=True), [])


def _parse(layout: Layout, bodies: Sequence[Body]) -> Iterator[RawTable | RefusedFile]:
    """Halves the files until the irregular ones stand alone, so that the others stay quick."""
    runs = [RowRun(body.file, body.first_row, body.text.count(b"\n")) for body in bodies]
    cells = _parse_regular(layout, bodies)
    if cells is not None and cells.height == sum(run.rows for run in runs):
        yield RawTable(layout, cells, runs)
    elif len(bodies) > 1:
        yield from _parse(layout, bodies[: len(bodies) // 2])
        yield from _parse(layout, bodies[len(bodies) // 2 :])
    else:
        (body,) = bodies
        try:
            cells = _parse_irregular(layout, body) if cells is None else cells
            _check_line_breaks(layout, cells, body.first_row)
            yield RawTable(layout, cells, [RowRun(body.file, body.first_row, cells.height)])
        except InputError as error:
            yield RefusedFile(body.file, error)


def _check_line_breaks(layout: Layout, cells: pl.DataFrame, first_row: int) -> None:
    """Two stray quotes make one cell of all the rows between them."""
    cell, separator = pl.col(pl.String), re.escape(layout.separator)
    breaks, separators = cell.str.count_matches("\n"), cell.str.count_matches(separator)
    has_number_cell = cell.str.contains(rf'\d"?{separator}\S')
    holds_rows = (breaks > 0) & (separators >= breaks * (len(layout.names) - 1)) & has_number_cell
    if len(rows := cells.select(pl.any_horizontal(holds_rows).arg_true()).to_series()):
        raise InputError(STRAY_QUOTE.format(first_row + rows[0], "it takes in the next row"))


def _parse_regular(layout: Layout, bodies: Sequence[Body]) -> pl.DataFrame | None:
    header = layout.separator.join(positions(len(layout.names))) + "\n"
    text = b"".join([header.encode(), *(body.text for body in bodies)])
    if b'"' in text and f'{layout.separator} "'.encode() in text:  # Polars takes such a quote for text.
        return None
    try:
        return pl.read_csv(text, separator=layout.separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None


def _parse_irregular(layout: Layout, body: Body) -> pl.DataFrame:
    """For stray quotes, padded quotes, and rows with more cells than the header."""
    text = re.sub(rf'" +(?=[{re.escape(layout.separator)}\n])', '"', body.text.decode(errors="replace"))
    reader = csv.reader(io.StringIO(text), delimiter=layout.separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    try:
        rows.extend(reader)
    except csv.Error as error:
        raise InputError(STRAY_QUOTE.format(body.first_row + len(rows), error)) from error
    width = len(layout.names)
    # Trailing separators are on every row; an unquoted separator lengthens only its own.
    usual = max(width, Counter(map(len, rows)).most_common(1)[0][0])
    overlong = [any(map(str.strip, row[width if len(row) <= usual else 0 :])) for row in rows]
    columns = [[row[at] or None if at < len(row) else None for row in rows] for at in range(width)]
    cells = pl.DataFrame(columns, dict.fromkeys(positions(width), pl.String), orient="col")
    return cells.with_columns(pl.Series(OVERLONG, overlong)) if any(overlong) else cells
