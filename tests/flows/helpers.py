"""Running the real command, and asking a real Prefect server what it recorded."""

import os
import re
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import httpx
import psutil

TXSCORE = Path(sys.executable).with_name("txscore")


def environment(home=None, **variables):
    """This process's environment or, with `home`, that of a user with a home and no server of their own."""
    inherited = {name: value for name, value in os.environ.items() if not (home and name.startswith("PREFECT_"))}
    return inherited | ({"TXSCORE_HOME": str(home)} if home else {}) | variables


def start(*arguments, env=None, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([TXSCORE, *map(str, arguments)], env=env, **pipes, **options)


def finish(process, code=0):
    """Everything that the command printed, once it has ended with `code` and no traceback."""
    with process:
        try:
            printed = "".join(process.communicate(timeout=400))
        finally:
            process.kill()
    assert process.returncode == code, printed
    assert "Traceback" not in printed, printed
    return printed


def command(*arguments, code=0, **options):
    return finish(start(*arguments, **options), code)


def contents(folder):
    """A folder's files, without the line that says when its report was made."""
    return {path.name: re.sub(rb'stamp">.*</p>', b"", path.read_bytes()) for path in folder.iterdir()}


def recorded_in(home, query):
    with closing(sqlite3.connect(Path(home, "prefect", "prefect.db"), timeout=60)) as database:
        return database.execute(query).fetchall()


def eventually(condition, seconds=120):
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def processes_of(home):
    """The live processes that were started with this TXSCORE_HOME."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("TXSCORE_HOME") == str(home):
                found.append(process)
    return found


class Api:
    def __init__(self, url, secret):
        self.url = url
        self.auth = tuple(secret.split(":"))
        self.variables = {"PREFECT_API_URL": url, "PREFECT_API_AUTH_STRING": secret}

    def post(self, route, **body):
        return httpx.post(f"{self.url}/{route}", json=body, auth=self.auth, timeout=60).raise_for_status().json()

    def flow_runs(self, **filters):
        return self.post("flow_runs/filter", sort="EXPECTED_START_TIME_DESC", **filters)

    def last_run(self):
        return self.flow_runs()[0]

    def of_run(self, kind, run):
        return self.post(f"{kind}/filter", flow_runs={"id": {"any_": [run["id"]]}})

    def steps(self, run):
        """Task run name -> state name, for a run that succeeded."""

        def recorded():
            before = self.of_run("task_runs", run)
            time.sleep(1.5)  # The server writes task runs once a second.
            now = self.of_run("task_runs", run)
            return len(now) == len(before) and all(task["state_type"] == "COMPLETED" for task in now) and now

        return {task["name"]: task["state_name"] for task in eventually(recorded, 30)}
