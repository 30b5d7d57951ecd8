"""txscore's home folder, and the defaults that Prefect and JAX read when they are imported.

Importing this module makes the one and sets the others. A variable that the user has set is left alone.
"""

import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

HOME = Path(os.environ.get("TXSCORE_HOME") or user_data_path("txscore")).expanduser().absolute()
STORE_FOLDER = HOME / "store"
LOOPBACK = "127.0.0.1"
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

DEFAULTS = {
    # Prefect reports home through several separate channels.
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_HOME": str(HOME / "prefect"),
    "PREFECT_UI_STATIC_DIRECTORY": str(HOME / "prefect" / "ui"),
    "PREFECT_SERVER_UI_API_URL": "/api",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    # Prefect's default lets any web page start flows. The dashboard itself needs no other origin.
    "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": "",
    # The flows use no blocks, and a server starts sooner without them.
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    # Written one by one, task runs fall behind and are lost when the server stops.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "500",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "500",
    "JAX_COMPILATION_CACHE_DIR": str(HOME / "jax"),
    "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    # Idle OpenMP threads would otherwise spin on cores that other tasks need.
    "OMP_WAIT_POLICY": "passive",
}

if _password := os.environ.get("PREFECT_SERVER_API_AUTH_STRING"):
    DEFAULTS["PREFECT_API_AUTH_STRING"] = _password
os.environ["TXSCORE_HOME"] = str(HOME)  # Absolute, for the processes that start in another folder.
for _name, _value in DEFAULTS.items():
    os.environ.setdefault(_name, _value)
# A company proxy must not see, or break, the calls to our own server.
_direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
if LOOPBACK not in _direct and _direct != "*":
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = f"{_direct},{LOOPBACK}".lstrip(",")
with suppress(OSError):  # The first command that writes there will report it.
    HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
