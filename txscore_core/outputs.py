"""Where a command may write: never over an input, and over an earlier output only when asked to."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from txscore_core.drafts import clear_abandoned_drafts, drafting
from txscore_core.errors import InputError, option, private, writing
from txscore_core.ingest.files import find_files
from txscore_core.ingest.own_outputs import TableKind, is_output_folder, kind_in, kind_of
from txscore_core.store import Contents, write_contents
from txscore_core.tables import TABLE_SUFFIXES, check_table_name, write_table

# What a file manager leaves in a folder that it has shown.
LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", ".directory"}
# Outputs that are inputs too, and the only kind of table that may replace each.
SUCCESSORS: dict[TableKind | None, TableKind] = {
    TableKind.LEDGER: TableKind.LEDGER,
    TableKind.PLAIN_LEDGER: TableKind.LEDGER,
    TableKind.TARGETS: TableKind.TARGETS,
}


@dataclass(frozen=True)
class Output:
    """One file with one of the `suffixes`, or a folder in which only the files in `names` may be replaced."""

    path: Path
    names: Collection[str] | None = None
    overwrite: bool = False
    suffixes: Collection[str] = TABLE_SUFFIXES

    def check(self, inputs: Iterable[Path | None] = ()) -> None:
        """Refuse now what could not be written after the work is done."""
        target, given = Path(os.path.realpath(self.path)), [path for path in inputs if path]
        if self.names is None:
            check_table_name(self.path, self.suffixes)
            check_table_name(target, [self.path.suffix.lower()])  # A link may lead to a file of another kind.
        if any(Path(os.path.realpath(path)).is_relative_to(target) for path in given):
            raise self._refusal("is, or holds, an input of this run")
        nearest = next(folder for folder in [*target.parents, target] if folder.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(f"{private(self.path)} cannot be written: {nearest} is not a folder open to you.")
        clear_abandoned_drafts(target.parent)
        if target.exists():
            present = self._check_file(target, given) if self.names is None else self._check_folder(target, given)
            if present and not self.overwrite:
                raise self._refusal("already exists", f", or use {option('overwrite', True)}")

    def write_table(self, table: pl.DataFrame | pl.LazyFrame) -> None:
        with self.draft() as draft:
            held = kind_in(self.path) if self.path.is_file() else None
            if held in SUCCESSORS and SUCCESSORS[held] != kind_of(table.collect_schema().names()):
                raise self._refusal(f"holds {held}, which could be an input")
            write_table(table, draft)

    def write_file(self, text: str) -> None:
        with self.draft() as draft, writing(self.path):
            draft.write_bytes(text.encode())

    def write_folder(self, contents: Contents) -> None:
        with self.draft() as draft:
            draft.mkdir()
            write_contents(draft, contents)

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A hidden path to write to, which takes the output's place if the block succeeds."""
        with drafting(Path(os.path.realpath(self.path))) as draft:
            yield draft
            self.check()

    def _check_file(self, target: Path, inputs: Sequence[Path]) -> list[Path]:
        if not target.is_file():
            raise self._refusal("is a folder, a pipe or a device")
        held = kind_in(target)
        if held not in (TableKind.SCORES, TableKind.FEATURES, TableKind.LEDGER) and is_output_folder(
            str(target.parent)
        ):
            raise self._refusal("belongs to a model or a report")
        if held in (TableKind.STATEMENT, TableKind.APPLICATIONS):
            raise self._refusal(f"holds {held}, which could be an input")
        if held in (None, TableKind.PLAIN_LEDGER) and _is_read(target, inputs):
            raise self._refusal("is an input of this run")
        return [target]

    def _check_folder(self, target: Path, inputs: Sequence[Path]) -> list[Path]:
        if not target.is_dir():
            raise self._refusal("is a file")
        if target.samefile(".") or target.is_mount():
            raise self._refusal("is the current folder or a mount point", ", such as a new folder inside it")
        present = sorted(path for path in target.iterdir() if path.name not in LITTER)
        if foreign := [path for path in present if path.name not in (self.names or ()) or path.is_dir()]:
            raise self._refusal(f"holds {foreign[0].name}, which this command never replaces")
        if present and not is_output_folder(str(target)) and _is_read(target, inputs):
            raise self._refusal("holds an input of this run")
        return present

    def _refusal(self, reason: str, remedy: str = "") -> InputError:
        return InputError(f"{private(self.path)} {reason}. Choose another {option('out')}{remedy}.")


def _is_read(target: Path, inputs: Sequence[Path]) -> bool:
    """Whether the search of the input folders reaches the target, by any link."""
    with suppress(InputError):  # They hold no statement.
        files = find_files([path for path in inputs if path.is_dir()]).files
        return any(Path(os.path.realpath(file)).is_relative_to(target) for file in files)
    return False
