"""Where the processor's time goes in the commands that `against_script` times: by step, and in imports by library."""

import json
import re
import subprocess
import sys
from collections import Counter

from benchmarks import measure
from benchmarks.against_script import bulk, scoring
from benchmarks.command_line import ENV, command_line, empty_store, training
from benchmarks.inputs import portfolio_folder

IMPORTED = re.compile(r"import time: +(\d+) \| +\d+ \| +([^.\s]+)")
SHOWN_LIBRARIES = 8


def profile(name, *arguments):
    command = [sys.executable, "-X", "importtime", "-m", "benchmarks.profiled", *map(str, arguments)]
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
            empty_store()
            profile(f"`train`, {name}", *training(learned), "--out", model)
            if scored != learned:  # The small portfolio is scored from the store that training left.
                empty_store()
            profile(f"`score`, {name}", *scoring(scored, model), "--out", model.with_suffix(".csv"))


if __name__ == "__main__":
    main()
