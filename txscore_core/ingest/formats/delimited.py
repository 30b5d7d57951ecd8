"""Reads delimited text. Files with one header are joined and parsed in one call."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from txscore_core.errors import InputError
from txscore_core.ingest.formats.decoding import open_text
from txscore_core.ingest.formats.table import PIECE_BYTES, RawTable, RefusedFile, RowRun, positions, text_cells
from txscore_core.ingest.layout.header import HEADER_SEARCH_ROWS, HeaderFinder, first_transaction
from txscore_core.ingest.layout.layout import Layout

# Where a line has several, the first of these wins: a comma is the likeliest to be part of the text.
SEPARATORS = "\t;|,"
LINE = re.compile(rb'((?:[^"\n]+|"[^"]{0,200}"|")*+)\n')
# Some banks write ="007", so that a spreadsheet keeps the cell as text.
FORMULA_QUOTE = re.compile(rf'(?<![^\n{SEPARATORS}])=(?=")')
MAX_LINE_BYTES, MAX_STRAY_LINE = 130_000, 2_000
BLOCKS = 16  # A piece is read in blocks, since each copy of a whole one takes fresh memory.
STRAY_QUOTE = "row {} has a quotation mark out of place ({}). Correct it."
TOO_LONG = f"it has a line longer than the limit of {MAX_LINE_BYTES:,} bytes. Check that it is a table."


@dataclass(frozen=True)
class Body:
    """The whole lines under a header, in UTF-8."""

    file: int
    first_row: int
    blocks: Sequence[bytes]
    titles: Sequence[Sequence[str]] = ()

    def run(self, rows: int) -> RowRun:
        return RowRun(self.file, self.first_row, rows, self.titles)


def read_texts(files: Mapping[int, bytes], finder: HeaderFinder) -> Iterator[RawTable | RefusedFile]:
    bodies: dict[Layout, list[Body]] = defaultdict(list)
    by_first_line: dict[bytes, list[Body]] = {}  # Most files start with a header that has been seen.
    for file, data in files.items():
        try:
            text = _whole_lines(open_text(io.BytesIO(data)).read())
            line, _, rest = text.partition(b"\n")
            if line in by_first_line:
                by_first_line[line].append(Body(file, 2, [rest]))
                continue
            layout, body = _split_header(file, text, finder)
            bodies[layout].append(body)
            if len(body.blocks[0]) == len(rest):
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
        blocks = iter(partial(_next_block, stream), b"")
        layout, body = _split_header(file, next(blocks, b""), finder)
        # Titles speak of the whole file, not of its first piece.
        body = Body(file, body.first_row, [*body.blocks, *islice(blocks, BLOCKS - 1)])
        while any(body.blocks):
            (table,) = _parse(layout, [body])
            yield table
            if isinstance(table, RefusedFile):
                return
            body = Body(file, body.first_row + table.cells.height, [*islice(blocks, BLOCKS)])


def _next_block(stream: io.TextIOBase) -> bytes:
    lines = [stream.read(PIECE_BYTES // BLOCKS), stream.readline(MAX_LINE_BYTES)]
    if len(lines[1]) == MAX_LINE_BYTES:
        raise InputError(TOO_LONG)
    quotes = sum(line.count('"') for line in lines if '"' in line)
    while quotes % 2 and len(lines) < 1_000:  # Inside a quoted line break, or past a stray quote.
        lines.append(stream.readline(MAX_LINE_BYTES))
        quotes += lines[-1].count('"')
    return _whole_lines("".join(lines)) if lines[0] else b""


def _whole_lines(text: str) -> bytes:
    text = text.removeprefix("\ufeff")
    text = FORMULA_QUOTE.sub("", text) if "=" in text and '="' in text else text
    return (text if text.endswith("\n") else text + "\n").encode()


def _split_header(file: int, text: bytes, finder: HeaderFinder) -> tuple[Layout, Body]:
    if re.match(rb"\s*<(!doctype|html|table|\?xml|head|body|meta|div|style)", text, re.IGNORECASE):
        raise InputError("it is an HTML or XML page, not a table. Open it in Excel and save it as .xlsx.")
    if b"\0" in text[:20]:
        raise InputError("it is not text, a workbook or Parquet. Export it as CSV in UTF-8, or as .xlsx.")
    top, ends = list[str](), [0]

    def below(above: int, layout: Layout) -> tuple[Layout, Body]:
        titles = [_cells(line, layout.separator) for line in top[: max(above - 1, 0)]]
        return layout, Body(file, above + 1, [text[ends[above] :]], titles)

    while len(top) < HEADER_SEARCH_ROWS and (line := LINE.match(text, ends[-1], ends[-1] + MAX_LINE_BYTES)):
        top.append(line[1].decode(errors="replace"))
        ends.append(line.end())
        for separator in _separators(top[-1]):
            if layout := finder.header(_cells(top[-1], separator), separator):
                return below(len(top), layout)
    if not top:
        raise InputError(TOO_LONG)
    splits = {separator: [_cells(line, separator) for line in top] for separator in _separators("".join(top))}
    dated = (one for one, rows in splits.items() if first_transaction(rows))
    separator = next(dated, "") or max(splits, key=lambda one: sum(len(row) > 1 for row in splits[one]))
    layout, above = finder.locate(splits[separator], separator)
    return below(above, layout)


def _separators(text: str) -> list[str]:
    return [separator for separator in SEPARATORS if separator in text] or [","]


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.replace("\n", " ")], delimiter=separator, skipinitialspace=True), [])


def _parse(layout: Layout, bodies: Sequence[Body]) -> Iterator[RawTable | RefusedFile]:
    """Halves the files until the irregular ones stand alone, so that the others stay quick."""
    runs = [body.run(sum(map(_line_count, body.blocks))) for body in bodies]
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
            yield RawTable(layout, cells, [body.run(cells.height)])
        except InputError as error:
            yield RefusedFile(body.file, error)


def _line_count(block: bytes) -> int:
    """Several times sooner than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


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
    text = b"".join([header.encode(), *(block for body in bodies for block in body.blocks)])
    if b'"' in text and f'{layout.separator} "'.encode() in text:  # Polars takes such a quote for text.
        return None
    try:
        return pl.read_csv(text, separator=layout.separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None


def _parse_irregular(layout: Layout, body: Body) -> pl.DataFrame:
    """For stray quotes, padded quotes, and rows with more cells than the header."""
    text = re.sub(rf'" +(?=[{re.escape(layout.separator)}\n])', '"', b"".join(body.blocks).decode(errors="replace"))
    lines, rows = list(io.StringIO(text)), list[list[str]]()
    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True, strict=True)
    while (first := reader.line_num) < len(lines):
        try:
            rows.append(next(reader))
        except csv.Error as error:
            if reader.line_num > first + 1 or not (row := _with_inner_quotes(lines[first][:-1], layout)):
                raise InputError(STRAY_QUOTE.format(body.first_row + len(rows), error)) from error
            rows.append(row)
    return text_cells(rows, len(layout.names))


def _with_inner_quotes(line: str, layout: Layout) -> list[str] | None:
    """A line whose writer did not double the quotes inside a cell, if it can be cut into the header's cells."""
    if len(line) > MAX_STRAY_LINE:
        return None
    separator = re.escape(layout.separator)
    cell = re.compile(rf'(?:^|(?<={separator}))(?:"(.*?)"(?={separator}|$)|([^{separator}]*))')
    cuts = [[quoted or plain for quoted, plain in cell.findall(line)], _cells(line, layout.separator)]
    return next((cells for cells in cuts if len(cells) == len(layout.names)), None)
