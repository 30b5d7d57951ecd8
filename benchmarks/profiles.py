"""Where the processor's time goes in the commands that `against_script` times: by step, and in imports by library.

Each runs on one core and with no server, so that its steps come one after another.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter

from benchmarks import measure
from benchmarks.against_script import bulk, scoring
from benchmarks.command_line import ENV, HOME, command_line, training
from benchmarks.inputs import portfolio_folder

IMPORTED = re.compile(r"import time: +(\d+) \| +\d+ \| +([^.\s]+)")
SHOWN_LIBRARIES = 8


def steps_of_this_command():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    from txscore_core.runner import Call
    from txscore_flows.cli import main

    seconds, run = Counter(), Call.run

    def timed(call, results):
        started, result = time.process_time(), run(call, results)
        seconds[call.step.args[0].__name__] += time.process_time() - started
        return result

    Call.run = timed
    try:
        main([*sys.argv[1:], "--no-record"])
    finally:
        print(json.dumps(seconds | Counter({"outside the steps": time.process_time() - seconds.total()})))


def profile(name, *arguments):
    command = [sys.executable, "-X", "importtime", "-m", "benchmarks.profiles", *map(str, arguments)]
    done = subprocess.run(command, env=measure.environment(ENV), capture_output=True, text=True, check=True)
    steps, imports = Counter(json.loads(done.stdout.splitlines()[-1])), Counter()
    for microseconds, library in IMPORTED.findall(done.stderr):
        imports[library] += int(microseconds) / 1e6
    rows = [[step, seconds] for step, seconds in steps.most_common() if seconds > 0.01 * steps.total()]
    libraries = ", ".join(f"{library} {seconds:.2f}" for library, seconds in imports.most_common(SHOWN_LIBRARIES))
    measure.print_table([name, "seconds"], [*rows, ["all", steps.total()], [f"imports ({libraries})", imports.total()]])


def main():
    small = portfolio_folder(1_123, 1_200, "xls")
    with command_line() as txscore:
        for name, learned, scored in [("1,123 .xls files", small, small), ("large", bulk(70_000), bulk(100_000))]:
            txscore.cold(*training(learned), "--no-record")  # JAX's code is compiled once.
            model = txscore.out.with_suffix(".profiled")
            shutil.rmtree(HOME / "store")
            profile(f"`train`, {name}", *training(learned), "--out", model)
            profile(f"`score`, {name}", *scoring(scored, model), "--out", model.with_suffix(".csv"))


if __name__ == "__main__":
    steps_of_this_command() if sys.argv[1:] else main()
