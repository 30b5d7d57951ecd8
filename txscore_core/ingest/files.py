"""Finds the input files."""
# `os.path` is quicker than `Path`, and says False of what it cannot reach.
# ruff: noqa: PTH112, PTH113, PTH116

import errno
import io
import os
import stat
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from txscore_core.errors import InputError, private
from txscore_core.ingest.formats.registry import suffixes
from txscore_core.ingest.ledger.clients import Owner, owners_of
from txscore_core.ingest.ledger.path_words import Word, words_in
from txscore_core.ingest.own_outputs import is_output_folder
from txscore_core.settings.input import InputSettings

Paths = str | Path | Sequence[str | Path]
Read = Callable[[str, int], bytes | None]

HIDDEN = (".", "~$", "__MACOSX")
NOTES = ("readme", "license", "licence", "report.html", "_success", "_metadata", "_common_metadata", "_committed")
PROGRAMS = (
    ".toml",
    ".yaml",
    ".yml",
    ".ini",
    ".cfg",
    ".md",
    ".py",
    ".ipynb",
    ".r",
    ".sh",
    ".sql",
    ".log",
    ".crc",
    ".db",
)
# A name such as `payslip` tells that one of these is no statement. A table's name tells nothing.
DOCUMENTS = (".pdf", ".txt", ".json", ".xml")
# Banks export these too. They are opened to be refused, so that nobody is scored without them.
OTHER_STATEMENTS = (".qif", ".qbo", ".ofc", ".bai", ".htm", ".html", ".mht", ".numbers", ".7z", ".rar", ".tar", ".pdf")


@dataclass(frozen=True)
class Listing:
    """Paths are text, since a `Path` costs as much as reading a small file. There is an owner for each file."""

    files: list[str]
    owners: list[Owner]
    passed_over: list[str]
    named: list[str]


def find_files(paths: Paths, exclude: Sequence[str | Path] = (), settings: InputSettings | None = None) -> Listing:
    """Files named outright, and those in and below the folders that may be statements, each once."""
    given = [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]
    excluded = {os.path.realpath(path) for path in exclude}
    depths, named = dict[str, int](), set[str]()
    for path in given:
        if os.path.isdir(path):
            top = os.path.realpath(path)
            depths |= _walk(top, top, top, excluded, set())
        elif not os.path.lexists(path):
            raise InputError(f"{private(path)}: there is no such file or folder.")
        elif os.path.realpath(path) not in excluded and not path.name.startswith("~$"):
            named.add(str(path.parent.resolve() / path.name))
    known = suffixes()
    tables = tuple(suffix for suffix in known if suffix not in DOCUMENTS)
    found = sorted(path for path in {*depths, *named} if path in named or not _is_no_statement(path, tables))
    owners = owners_of([(_spelled(path), depths.get(path, 0)) for path in found], settings or InputSettings())
    is_sure = [path in named or path.lower().endswith(known + OTHER_STATEMENTS) for path in found]
    clients = {owner.client for owner, sure in zip(owners, is_sure, strict=True) if sure}
    taken = {
        path: owner
        for path, owner, sure in zip(found, owners, is_sure, strict=True)
        if sure or _may_be_a_statement(path, depths[path], owner, clients)
    }
    if not taken:
        raise InputError(
            f"{private(', '.join(map(str, given)))}: found no transaction files. "
            "Give bank statements, or a folder that holds some."
        )
    return Listing([*taken], [*taken.values()], sorted(depths.keys() - taken), sorted(named - depths.keys()))


def _is_no_statement(path: str, tables: tuple[str, ...]) -> bool:
    name = path.rpartition(os.sep)[2]
    if name.lower().startswith(NOTES) or name.lower().endswith(PROGRAMS):
        return True
    words = () if name.lower().endswith(tables) else words_in(name.rpartition(".")[0] or name)
    return Word.DOCUMENT in words and Word.STATEMENT not in words and Word.BANK not in words


def _may_be_a_statement(path: str, depth: int, owner: Owner, clients: Collection[str | None]) -> bool:
    """A picture, or a file of an unknown kind, counts if it is some client's. A broken link may be their folder."""
    is_someones = owner.client in clients or str(owner.client).isdigit() or (owner.by_folder and depth > 0)
    return is_someones or not os.path.isfile(path)


def _walk(folder: str, real: str, top: str, excluded: set[str], visited: set[str]) -> Iterator[tuple[str, int]]:
    """Each file, and how many folders below `top` it lies. A linked folder goes by the name of its link."""
    visited.add(real)
    depth = folder.count(os.sep) - top.count(os.sep)
    try:
        entries = list(os.scandir(folder))
    except OSError:  # It stands for its files, and is refused as they would be.
        yield folder, max(0, depth - 1)
        return
    for entry in entries:
        is_link = entry.is_symlink()
        target = os.path.realpath(entry.path) if is_link else f"{real}{os.sep}{entry.name}"
        if entry.name.startswith(HIDDEN) or target in excluded or target in visited:
            continue
        if not (os.path.isdir(target) if is_link else entry.is_dir()):
            yield entry.path, depth
        elif not is_output_folder(target) and not (is_link and _is_walked(target, top)):
            yield from _walk(entry.path, target, top, excluded, visited)


def _is_walked(target: str, top: str) -> bool:
    return target.startswith(top + os.sep) and f"{os.sep}." not in target[len(top) :]


def _spelled(path: str) -> str:
    return (path if path.isascii() else unicodedata.normalize("NFC", printable(path))).replace(os.sep, "/")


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
