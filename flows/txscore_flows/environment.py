"""txscore's home folder, and the defaults that Prefect, JAX and Polars read when they are imported.

Importing this module makes the one and sets the others. A variable that the user has set is left alone.
"""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from platformdirs import user_data_path

from txscore_core.errors import writing

HOME = Path(os.environ.get("TXSCORE_HOME") or user_data_path("txscore")).expanduser().absolute()
STORE_FOLDER = HOME / "store"
RUNS_FOLDER = HOME / "runs"
LOOPBACK = "127.0.0.1"

DEFAULTS = {
    # Prefect reports home through several separate channels.
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_HOME": str(HOME / "prefect"),
    "JAX_COMPILATION_CACHE_DIR": str(HOME / "jax"),
    "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    # Idle OpenMP threads would otherwise spin on cores that other tasks need.
    "OMP_WAIT_POLICY": "passive",
    # Polars would hand freed memory back to the system just before the next batch asks for it again.
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:3000,oversize_threshold:0",
}
MALLOC_SETTINGS = {-1: 256 << 20, -3: 32 << 20, -8: 1}  # M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX.


def check_room() -> None:
    """Raise the system's error if the home is full, which Prefect's database would report as anything else."""
    with writing(HOME), TemporaryFile(dir=HOME) as probe:
        probe.write(bytes(2**20))


def reuse_freed_memory() -> None:
    """Keep Linux's allocator from handing back each batch's arrays, and taking fresh pages for the next batch.

    It needs one pool for all threads, which suits NumPy's work but not the learners'.
    """
    from ctypes import CDLL

    if mallopt := getattr(CDLL(None), "mallopt", None):
        for parameter, value in MALLOC_SETTINGS.items():
            mallopt(parameter, value)


def bypass_proxy(host: str) -> None:
    """A company proxy must not see, or break, the calls to our own server."""
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    if host not in direct.split(",") and direct != "*":
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = f"{direct},{host}".lstrip(",")


os.environ["TXSCORE_HOME"] = str(HOME)  # Absolute, for the processes that start in another folder.
for _name, _value in DEFAULTS.items():
    os.environ.setdefault(_name, _value)
bypass_proxy(LOOPBACK)
with suppress(OSError):  # The first command that writes there will report it.
    HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    for _folder in (STORE_FOLDER, RUNS_FOLDER, HOME / "prefect", HOME / "jax"):
        _folder.mkdir(exist_ok=True)
        _folder.chmod(0o700)  # The home itself may be a folder that the user made, and that others can enter.
