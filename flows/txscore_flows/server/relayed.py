"""Runs that do not wait for their temporary server: its process makes flow runs of what their own process tells."""

import inspect
import json
import threading
from collections.abc import Iterable, Iterator
from queue import SimpleQueue
from typing import Any
from uuid import UUID

News = list[Any]  # A kind, and then its arguments.


class RelayedRuns:
    def __init__(self, ready: threading.Event) -> None:
        self._ready = ready
        self._news: dict[str, SimpleQueue[News]] = {}
        self._threads: list[threading.Thread] = []
        self.any_ended = False

    def listen(self, lines: Iterable[str]) -> None:
        """Returns when the other process ends, or dies."""
        for line in lines:
            if not line.endswith("\n"):
                break
            run, kind, *arguments = json.loads(line)
            self.any_ended |= kind == "conclude"
            if kind == "begin":
                self._news[run] = SimpleQueue()
                self._threads.append(threading.Thread(target=self._record, args=[self._news[run], *arguments]))
                self._threads[-1].start()
            else:
                self._news[run].put([kind, *arguments])

    def finish(self) -> None:
        for news in self._news.values():
            news.put(["abandon"])
        for thread in self._threads:
            thread.join()

    def _record(self, news: SimpleQueue[News], name: str, parameters: dict[str, Any]) -> None:
        self._ready.wait()
        from prefect import Flow
        from prefect.logging.handlers import APILogHandler

        from txscore_flows.recording import log_to_dashboard_only

        def follow(**_: Any) -> Any:
            return _follow(iter(news.get, None))

        keywords = [inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY) for key in parameters]
        follow.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
        with log_to_dashboard_only():
            Flow(follow, name=name, persist_result=False, validate_parameters=False)(**parameters, return_state=True)
        APILogHandler().flush()


def _follow(news: Iterator[News]) -> Any:
    from prefect.runtime import flow_run
    from prefect.states import Crashed

    from txscore_flows.endings import Ending
    from txscore_flows.recording import conclude
    from txscore_flows.runs import RunPage, alive
    from txscore_tasks.follower import following

    with alive(run := UUID(flow_run.id)):
        with following() as follower:
            for kind, *arguments in news:
                if kind in ("conclude", "abandon"):
                    break
                getattr(follower, kind)(*arguments)
        if kind == "abandon":
            return Crashed(message="It was interrupted or killed. Run it again to resume.")
        (ending,) = arguments
        return conclude(run, Ending(**ending | {"page": RunPage(**ending["page"])}))
