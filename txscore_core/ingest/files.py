"""Finds the input files."""
# `os.path` is quicker than `Path`, and says False of what it cannot reach.
# ruff: noqa: PTH112, PTH113, PTH116

import errno
import io
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from txscore_core.errors import InputError, private
from txscore_core.ingest.formats.registry import suffixes
from txscore_core.ingest.own_outputs import is_output_folder

Paths = str | Path | Sequence[str | Path]
Read = Callable[[str, int], bytes | None]

HIDDEN = (".", "~$", "__MACOSX")
NOTES = ("readme", "license", "licence")


@dataclass(frozen=True)
class Listing:
    """Paths are text, since a `Path` costs as much as reading a small file."""

    files: list[str]
    passed_over: list[str]
    named: list[str]


def find_files(paths: Paths, exclude: Sequence[str | Path] = ()) -> Listing:
    """Files named outright, and those of a known kind in and below the folders, each once."""
    given = [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]
    excluded = {str(Path(path).resolve()) for path in exclude}
    files, named, others, known = set[str](), set[str](), set[str](), suffixes()
    for path in given:
        if os.path.isdir(path):
            for found in _walk(os.path.realpath(path), excluded, set()):
                name = found.rpartition(os.sep)[2].lower()
                wanted = name.endswith(known) or not os.path.isfile(found)  # It may be a client's lost folder.
                (files if wanted and not name.startswith(NOTES) else others).add(found)
        elif not os.path.lexists(path):
            raise InputError(f"{private(path)}: there is no such file or folder.")
        elif os.path.realpath(path) not in excluded and not path.name.startswith("~$"):
            named.add(str(path.parent.resolve() / path.name))
    if not files and not named:
        raise InputError(
            f"{private(', '.join(map(str, given)))}: found no transaction files. "
            "Give CSV, Excel or Parquet files, or a folder that holds some."
        )
    return Listing(sorted(files | named), sorted(others - files - named), sorted(named - files))


def _walk(folder: str, excluded: set[str], visited: set[str]) -> Iterator[str]:
    """A folder that cannot be listed stands for its files, and is refused as they would be."""
    visited.add(folder)
    try:
        entries = list(os.scandir(folder))
    except OSError:
        yield folder
        return
    for entry in entries:
        target = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
        if entry.name.startswith(HIDDEN) or target in excluded or target in visited:
            continue
        if not (os.path.isdir(target) if entry.is_symlink() else entry.is_dir()):
            yield entry.path
        elif not is_output_folder(target):
            yield from _walk(target, excluded, visited)


def printable(path: str) -> str:
    """The path with any bytes that are not UTF-8 spelled out, so that frames and JSON take it."""
    return os.fsencode(path).decode(errors="backslashreplace")


def size_of(path: str) -> int:
    return os.stat(path).st_size if os.path.isfile(path) else 0


def read_up_to(path: str, limit: int) -> bytes | None:
    """The file's content, or None when it is larger than `limit`. A pipe or a device is never opened."""
    found = os.stat(path)
    if not (stat.S_ISREG(found.st_mode) or stat.S_ISDIR(found.st_mode)):
        raise OSError(errno.EINVAL, "Not a regular file")
    with io.FileIO(path) as file:
        return None if found.st_size > limit else file.readall()
