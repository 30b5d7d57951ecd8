"""Puts a file or a folder in its place whole, private and on the disk, whenever the process may die."""

import ctypes
import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

DRAFT, REPLACED = ".txscore-draft-", ".replaced"
AT_FDCWD, EXCHANGE = -100, 2


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """A hidden path to write to, which takes the target's place if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f"{DRAFT}{os.getpid()}-", dir=target.parent))
    try:
        yield (draft := scratch / target.name)
        for path in [*draft.rglob("*"), draft]:
            with suppress(PermissionError):  # Some file systems, such as FAT, have no permissions.
                path.chmod(0o700 if path.is_dir() else 0o600)
            _sync(path)
        if not target.is_dir():
            draft.replace(target)
        elif not _exchange(draft, target):
            target.rename(f"{draft}{REPLACED}")
            draft.rename(target)
        with suppress(PermissionError):  # A drop folder may be written to, but not opened.
            _sync(target.parent)
    finally:
        _clear(scratch)


def clear_abandoned_drafts(folder: Path) -> None:
    """Clears away what our killed runs were writing."""
    for scratch in folder.glob(f"{DRAFT}*"):
        if (process := scratch.name.removeprefix(DRAFT).partition("-")[0]) == str(os.getpid()):
            continue
        import psutil

        with suppress(OSError, ValueError):  # Another run may be clearing it too.
            if scratch.lstat().st_uid == os.getuid() and not psutil.pid_exists(int(process)):
                _clear(scratch)


def _clear(scratch: Path) -> None:
    """A folder that was moved aside, and whose successor never arrived, goes back first."""
    for earlier in scratch.glob(f"*{REPLACED}"):
        if (scratch / earlier.stem).exists():
            earlier.rename(scratch.parent / earlier.stem)  # Raises, and so keeps both, if the name has been taken.
    shutil.rmtree(scratch, ignore_errors=True)


def _exchange(first: Path, second: Path) -> bool:
    """Swaps two folders in one step, which Python has no call for. Network file systems cannot."""
    system, one, other = ctypes.CDLL(None), os.fsencode(first), os.fsencode(second)
    if hasattr(system, "renamex_np"):  # macOS
        return not system.renamex_np(one, other, EXCHANGE)
    return hasattr(system, "renameat2") and not system.renameat2(AT_FDCWD, one, AT_FDCWD, other, EXCHANGE)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # Some network file systems cannot sync a folder.
            raise
    finally:
        os.close(descriptor)
