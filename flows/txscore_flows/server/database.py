"""Prefect's database holds only the history of runs, so a damaged one is set aside and begun afresh."""

import asyncio
import sqlite3
import traceback
from contextlib import closing
from pathlib import Path
from zlib import crc32

import prefect
from filelock import FileLock
from prefect.server.database import provide_database_interface
from prefect.settings import get_current_settings

from txscore_flows.environment import check_room

MIGRATED = crc32(prefect.__version__.encode()) >> 1


def prepare_database() -> None:
    """One process at a time checks it, and migrates it once per version of Prefect."""
    database = Path(get_current_settings().home, "prefect.db")
    creating = database.with_name("txscore-creating")
    with FileLock(database.with_name("txscore-migration.lock")):
        if creating.exists():  # A first attempt was killed.
            for part in database.parent.glob("prefect.db*"):
                part.unlink()
        if not database.exists():
            creating.touch()
        try:
            _migrate(database)
        except Exception:
            traceback.print_exc()
            check_room()
            for part in database.parent.glob("prefect.db*"):
                part.replace(part.with_name(f"damaged-{part.name}"))
            creating.touch()
            _migrate(database)
            print(f"The history of runs was damaged, and begins afresh. The old file is damaged-{database.name},")
            print(f"in {database.parent}. No model, score or stored result is affected.")
        creating.unlink(missing_ok=True)


def _migrate(database: Path) -> None:
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        if (verdict := connection.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict)
        if connection.execute("PRAGMA user_version").fetchone()[0] != MIGRATED:
            asyncio.run(provide_database_interface().create_db())
            connection.execute(f"PRAGMA user_version = {MIGRATED}")
