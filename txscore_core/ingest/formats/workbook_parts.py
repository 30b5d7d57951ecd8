"""What a workbook's own parts show, and its reader does not tell."""

import io
import re
import zipfile
from collections.abc import Iterator

from txscore_core.errors import InputError

MAX_UNPACKED_BYTES = 1 << 30
# The reader holds every cell between a sheet's corners, so the cells must be few or else really be there.
FREE_CELLS, CELLS_PER_BYTE = 1_000_000, 1
BLOCK_BYTES, QUICK_BYTES, MAX_BYTES_PER_CELL = 1 << 24, 1 << 16, 100
DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
# A cell beyond Z9999, and any cell.
FAR_CELL = re.compile(rb""" r=["'](?:[A-Za-z]{2}|[A-Za-z]?\d{5})""")
CELL = re.compile(rb""" r=["']([A-Za-z]{0,3})(\d{1,9})["']""")
# The records by which an .xls file gives a sheet's last row and column, and declares the 1904 system.
XLS_CORNER = re.compile(rb"\x02\x0e\x00..\x00\x00(..[\x00\x01]\x00).\x00(.[\x00\x01])\x00\x00", re.DOTALL)
XLS_1904 = b"\x22\x00\x02\x00\x01\x00"
FORMULA = re.compile(rb'<c r="[A-Z]+(\d+)"[^>]*><f[^>]*?(?:/>|>[^<]*</f>)(?:<v>([^<]*))?')


def check_size(data: bytes) -> None:
    if not data.startswith(b"PK"):
        for corner in XLS_CORNER.finditer(data):
            _check_corner(int.from_bytes(corner[1], "little"), int.from_bytes(corner[2], "little"), len(data))
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if (size := sum(part.file_size for part in archive.filelist)) > MAX_UNPACKED_BYTES:
            raise InputError(f"it unpacks to {size / 2**30:.1f} GB, and the limit is 1 GB. Save it as CSV.")
        for part in _sheets(archive):
            _check_corner(*_corner(archive, part), part.file_size)


def _corner(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> tuple[int, int]:
    """A sheet's last row and column: as a long sheet states them, if they fit its size, and else by its cells."""
    if part.file_size > QUICK_BYTES:
        with archive.open(part) as xml:
            stated = DIMENSION.search(xml.read(2_000))
        if stated and int(stated[2]) * _column_number(stated[1]) * MAX_BYTES_PER_CELL > part.file_size:
            return int(stated[2]), _column_number(stated[1])
    rows = columns = 1
    for block in filter(FAR_CELL.search, _blocks(archive, part)):
        letters, numbers = zip(*CELL.findall(block) or [(b"A", b"1")], strict=True)
        rows, columns = max(rows, *map(int, set(numbers))), max(columns, *map(_column_number, set(letters)))
    return rows, columns


def _check_corner(rows: int, columns: int, size: int) -> None:
    if rows * columns > FREE_CELLS + CELLS_PER_BYTE * size:
        raise InputError(
            f"a sheet reaches to row {rows:,} and column {columns:,}, and is nearly all empty. "
            "Delete the stray cells, or save it as CSV."
        )


def uncalculated_rows(data: bytes) -> list[int]:
    """The rows with formulas, in each sheet where no formula has a result other than 0."""
    rows = []
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for part in _sheets(archive):
            found = [cell for block in _blocks(archive, part) if b"<f" in block for cell in FORMULA.findall(block)]
            rows += [int(row) for row, _ in found] if all(result in (b"", b"0") for _, result in found) else []
    return sorted(set(rows))


def counts_from_1904(data: bytes) -> bool:
    if not data.startswith(b"PK"):
        return XLS_1904 in data[:8_192]
    workbook = zipfile.Path(io.BytesIO(data), "xl/workbook.xml")
    return workbook.exists() and bool(re.search(rb'date1904="(1|true)"', workbook.read_bytes()))


def _sheets(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    named = [part for part in archive.filelist if re.fullmatch(r"(?i)xl/worksheets/[^/]+\.xml", part.filename)]
    return [part for part in named if not part.flag_bits & 1]  # An encrypted part is left for the reader to refuse.


def _blocks(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> Iterator[bytes]:
    """They overlap, so that each tag is whole in one of them."""
    with archive.open(part) as xml:
        tail = b""
        while block := xml.read(min(BLOCK_BYTES, part.file_size)):
            yield tail + block
            tail = block[-1_000:]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters.upper())))
