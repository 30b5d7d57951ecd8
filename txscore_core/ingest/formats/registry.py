"""The file formats. Each is a module beside this one, with a `read` function, and a line in FORMATS."""

import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from txscore_core.ingest.formats.table import RawTable
    from txscore_core.ingest.layout.header import HeaderFinder

HEAD_BYTES = 2_048


class Format(NamedTuple):
    """The suffixes decide which files of a folder are opened. Only the `start` of its content tells a file's format."""

    module: str
    suffixes: str
    start: re.Pattern[bytes]

    def read(self, file: int, source: bytes | Path, finder: "HeaderFinder") -> Iterator["RawTable"]:
        """The tables of a small file's content or a large file's path. A format's library loads on first use."""
        yield from import_module(self.module, __package__).read(file, source, finder)


FORMATS = [
    Format(".parquet", ".parquet .pq", re.compile(rb"PAR1")),
    Format(".workbook", ".xls .xlsx .xlsm .xlsb .ods", re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0")),
]
# Any other content is delimited text. Archives are opened to be refused, since they may hold a client's rows.
OTHER_SUFFIXES = ".csv .tsv .tab .psv .txt .dat .zip .gz"


def suffixes() -> tuple[str, ...]:
    return tuple(" ".join([OTHER_SUFFIXES, *(known.suffixes for known in FORMATS)]).split())


def format_of(data: bytes) -> Format | None:
    return next((known for known in FORMATS if known.start.match(data, 0, HEAD_BYTES)), None)
