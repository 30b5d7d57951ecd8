"""The file formats. Each is a module beside this one, with a `read` function, and a line in FORMATS."""

import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from txscore_core.ingest.own_outputs import OWN_DOCUMENT

if TYPE_CHECKING:
    from txscore_core.ingest.formats.table import RawTable
    from txscore_core.ingest.layout.header import HeaderFinder

HEAD_BYTES = 8_192
UTF_16 = (b"\xff\xfe", b"\xfe\xff")


class Format(NamedTuple):
    """The suffixes decide which files of a folder are opened. Only the `start` of its content tells a file's format."""

    module: str
    suffixes: str
    start: re.Pattern[bytes]

    def read(self, file: int, source: bytes | Path, finder: "HeaderFinder") -> Iterator["RawTable"]:
        """The tables of a small file's content or a large file's path. A format's library loads on first use."""
        yield from import_module(self.module, __package__).read(file, source, finder)


UNREAD = re.compile(
    rb"(?P<picture>\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|\0\0\0.ftyp|RIFF....WEBP)"
    rb"|(?P<archive>\x1f\x8b|7z\xbc\xaf|Rar!\x1a)|(?P<qif>\s*!(?:Type:|Account|Option:))"
    rb"|(?P<ours>" + OWN_DOCUMENT + rb")",
    re.DOTALL,
)
FORMATS = [
    Format(".unread", ".gz .qif", UNREAD),
    Format(".parquet", ".parquet .pq", re.compile(rb"PAR1")),
    Format(".workbook", ".xls .xlsx .xlsm .xlsb .ods", re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0")),
    Format(".ofx", ".ofx .qfx .qbo", re.compile(rb"(?is)\s*(OFXHEADER|<OFX>|<\?.*<OFX\b|<\?.*OFXHEADER)")),
    Format(".camt", ".xml .053 .052 .camt", re.compile(rb"(?s)\s*<.*(BkToCstmr|camt\.05)")),
    Format(".mt940", ".sta .mt940 .940 .swi .swt", re.compile(rb"([^,;]{0,400}?(\r|\n|@@|\{4:))?[\s\x01]*:20:")),
    Format(".open_banking", ".json .jsonl .ndjson", re.compile(rb'\s*(\[\s*)*(\{\s*["}]|\]\s*$)')),
    Format(".pdf", ".pdf", re.compile(rb"[^,;]{0,1024}?%PDF-")),
]
# Any other content is delimited text. Archives are opened to be refused, since they may hold a client's rows.
OTHER_SUFFIXES = ".csv .tsv .tab .psv .txt .dat .zip"


def suffixes() -> tuple[str, ...]:
    return tuple(" ".join([OTHER_SUFFIXES, *(known.suffixes for known in FORMATS)]).split())


def format_of(data: bytes) -> Format | None:
    head = data[:HEAD_BYTES]
    head = head[2:].replace(b"\0", b"") if head.startswith(UTF_16) else head.removeprefix(b"\xef\xbb\xbf")
    return next((known for known in FORMATS if known.start.match(head)), None)
