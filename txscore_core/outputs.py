"""Outputs appear whole or not at all, and replace nothing unless asked to."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import psutil

from txscore_core.errors import InputError
from txscore_core.store import Contents, write_contents
from txscore_core.tables import check_table_name, write_table

DRAFT = ".txscore-draft-"
# What a file manager leaves in a folder that it has shown.
LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", ".directory"}


@dataclass(frozen=True)
class Output:
    """Where a command writes: one table, or a folder in which only the files in `names` may be replaced."""

    path: Path
    names: Collection[str] | None = None
    overwrite: bool = False

    def check(self, inputs: Iterable[Path | None] = ()) -> None:
        """Refuse now what could not be written after the work is done."""
        if self.names is None:
            check_table_name(self.path)
        if any(path.resolve().is_relative_to(self.path.resolve()) for path in inputs if path):
            raise InputError(f"{self.path} is, or holds, an input of this run. Choose another --out.")
        nearest = next(folder for folder in self.path.absolute().parents if folder.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(f"{self.path} cannot be written: {nearest} is not a folder open to you.")
        if self.path.exists():
            self._check_replaceable()

    def write_table(self, table: pl.DataFrame | pl.LazyFrame) -> None:
        with self.draft() as draft:
            write_table(table, draft)

    def write_folder(self, contents: Contents) -> None:
        with self.draft() as draft:
            draft.mkdir()
            write_contents(draft, contents)

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A hidden path to write to, which takes the output's place if the block succeeds."""
        target = self.path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_drafts(target.parent)
        with tempfile.TemporaryDirectory(prefix=f"{DRAFT}{os.getpid()}-", dir=target.parent) as scratch:
            draft = Path(scratch, self.path.name or target.name)
            yield draft
            self.check()
            _replace(target, draft)

    def _check_replaceable(self) -> None:
        is_folder = self.path.is_dir()
        if is_folder == (self.names is None):
            raise InputError(f"{self.path} is a {'folder' if is_folder else 'file'}. Choose another name.")
        if is_folder and (self.path.samefile(".") or self.path.resolve().is_mount()):
            raise InputError(
                f"{self.path} is the current folder or a mount point, which cannot be replaced. "
                "Name a new folder inside it."
            )
        present = {path.name for path in self.path.iterdir()} - LITTER if is_folder else set()
        if foreign := sorted(present.difference(self.names or ())):
            raise InputError(f"{self.path} holds {foreign[0]}, which this command never replaces. Choose another name.")
        if not self.overwrite and (present or not is_folder):
            raise InputError(f"{self.path} already exists. Choose another --out, or pass --overwrite.")


def _replace(target: Path, draft: Path) -> None:
    if target.exists():
        shutil.copymode(target, draft)  # What its owner has made private stays so.
    if not target.is_dir():
        draft.replace(target)
        return
    earlier = target.rename(f"{draft}.replaced")  # One rename cannot replace a folder that holds files.
    try:
        draft.rename(target)
    finally:
        if not target.exists():
            earlier.rename(target)


def _remove_abandoned_drafts(folder: Path) -> None:
    """Clear away what a killed run was writing."""
    for draft in folder.glob(f"{DRAFT}[0-9]*-*"):
        if not psutil.pid_exists(int(draft.name.removeprefix(DRAFT).partition("-")[0])):
            shutil.rmtree(draft, ignore_errors=True)
