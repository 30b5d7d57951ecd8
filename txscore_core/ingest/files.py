"""Finds the input files."""

import io
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from txscore_core.errors import InputError

Paths = str | Path | Sequence[str | Path]
Read = Callable[[str, int], bytes | None]

# Archives are taken in so that they are refused: passing over one would lose a client's rows.
SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".parquet", ".pq"),
    *(".xls", ".xlsx", ".xlsm", ".xlsb", ".ods", ".zip", ".gz"),
)
HIDDEN = (".", "~$", "__MACOSX")
NOTES = ("readme", "license", "licence")
# The folders that train, monitor and study write hold the report and one of these.
REPORT, RESULTS = "report.html", ("checksums.json", "monitor.json", "results.csv")


@dataclass(frozen=True)
class Listing:
    """Paths are text, since a `Path` costs as much as reading a small file."""

    files: list[str]
    passed_over: list[str]


def find_files(paths: Paths, exclude: Sequence[str | Path] = ()) -> Listing:
    """Files named outright, and those of a known kind in and below the folders, each once."""
    given = [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]
    excluded = {str(Path(path).resolve()) for path in exclude}
    files, others = set[str](), set[str]()
    for path in given:
        if path.is_dir():
            for entry in _walk(str(path.resolve()), excluded, set()):
                name = entry.name.lower()
                wanted = name.endswith(SUFFIXES) and not name.startswith(NOTES)
                (files if wanted else others).add(entry.path)
        elif not path.is_file():
            raise InputError(f"{path}: there is no such file or folder.")
        elif str(path.resolve()) not in excluded and not path.name.startswith("~$"):
            files.add(str(path.parent.resolve() / path.name))
    if not files:
        raise InputError(
            f"{', '.join(map(str, given))}: found no transaction files. "
            "Give CSV, Excel or Parquet files, or a folder that holds some."
        )
    return Listing(sorted(files), sorted(others - files))


def _walk(folder: str, excluded: set[str], visited: set[str]) -> Iterator[os.DirEntry[str]]:
    visited.add(folder)
    with os.scandir(folder) as entries:
        for entry in entries:
            target = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
            if entry.name.startswith(HIDDEN) or target in excluded or target in visited:
                continue
            if entry.is_dir():
                if not _is_output(target):
                    yield from _walk(target, excluded, visited)
            elif entry.is_file() or entry.is_symlink():
                yield entry


def _is_output(folder: str) -> bool:
    return Path(folder, REPORT).is_file() and any(Path(folder, name).is_file() for name in RESULTS)


def printable(path: str) -> str:
    """The path with any bytes that are not UTF-8 spelled out, so that frames and JSON take it."""
    return os.fsencode(path).decode(errors="backslashreplace")


def read_up_to(path: str, limit: int) -> bytes | None:
    """The file's content, or None when it is larger than `limit`."""
    with io.FileIO(path) as file:
        return None if os.fstat(file.fileno()).st_size > limit else file.readall()
