"""`txscore` with one step at a time and no server. Its last line has the processor's seconds by step, as JSON."""

import json
import sys
import time
from collections import Counter

from txscore_flows.cli import main

seconds = Counter()


def timing(run):
    def timed(call, results):
        started, result = time.process_time(), run(call, results)
        seconds[call.step.args[0].__name__] += time.process_time() - started
        return result

    return timed


if __name__ == "__main__":
    from txscore_core import runner

    runner.CORES, runner.Call.run = 1, timing(runner.Call.run)
    try:
        main([*sys.argv[1:], "--no-record"])
    finally:
        print(json.dumps({**seconds, "outside the steps": time.process_time() - seconds.total()}))
