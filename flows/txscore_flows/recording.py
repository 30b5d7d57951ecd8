"""A flow's runs in Prefect. Its database gets the summary once, without anything that is marked private."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten
from typing import Any
from uuid import UUID

import httpx
import prefect
from prefect.runtime import flow_run
from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings
from prefect.states import Completed, Failed

from txscore_core.errors import InputError, Origin, worded
from txscore_flows import form, server
from txscore_flows.endings import Ending
from txscore_flows.environment import check_room
from txscore_flows.flow import Flow, Outcome
from txscore_flows.runs import alive, end_killed_runs
from txscore_flows.server.own import Server

RUN_LOGGERS = ("prefect.flow_runs", "prefect.task_runs")


@dataclass
class OwnRun:
    """A run that began in this process. Its true parameters and its result go round Prefect, not through it."""

    work: Callable[[], Outcome]
    origin: Origin
    result: Outcome | Exception | None = None


_call: ContextVar[OwnRun | None] = ContextVar("call", default=None)


def run_in_prefect(flow: Flow[...], call: OwnRun, shown: dict[str, Any], chosen: Server) -> Outcome:
    token = _call.set(call)
    try:
        with connected(chosen), log_to_dashboard_only():
            flow.in_prefect(**shown, return_state=True)
    finally:
        _call.reset(token)
    if not isinstance(call.result, Outcome):
        raise call.result or OSError("Prefect's server cancelled the run.")
    return call.result


def prefect_flow(flow: Flow[...]) -> "prefect.Flow[..., Any]":
    def run(**typed: Any) -> Any:
        return _run(flow, typed)

    for name in ("__name__", "__qualname__", "__module__", "__doc__"):
        setattr(run, name, getattr(flow.body, name))
    run.__signature__ = form.signature(flow)  # type: ignore[attr-defined]
    return prefect.Flow(run, persist_result=False, validate_parameters=False)


@contextmanager
def connected(chosen: Server) -> Iterator[None]:
    """Point Prefect at a server, and say what to do if it cannot be used."""
    if chosen.named_in:
        print(worded(f"Using {chosen}."), file=sys.stderr)
    chosen.wait_until_ready()
    check_room()
    secret: dict[Any, str] = {PREFECT_API_AUTH_STRING: chosen.secret} if chosen.secret else {}
    try:
        with temporary_settings({PREFECT_API_URL: chosen.url, **secret}):
            if chosen.named_in:
                end_killed_runs(chosen)
            yield
    except (httpx.HTTPError, RuntimeError) as error:
        cause = error if isinstance(error, httpx.HTTPError) else error.__cause__
        if not isinstance(cause, httpx.HTTPError):
            raise
        raise _unusable(chosen, cause) from error


def _unusable(chosen: Server, cause: httpx.HTTPError) -> Exception:
    status = cause.response if isinstance(cause, httpx.HTTPStatusError) else None
    reason = f"{status.status_code} {status.reason_phrase}" if status else shorten(str(cause), 200)
    if not chosen.named_in:
        check_room()
        return OSError(
            f"txscore's own Prefect server failed ({reason}), and {server.own.SERVER_LOG} says why. "
            "Its database is checked and mended when it next starts: restart `txscore serve`, or run the command again."
        )
    if status and status.is_server_error:
        return OSError(f"Cannot use {chosen}: it failed ({reason}). Its own log says why.")
    return InputError(f"Cannot use {chosen} ({reason}). Check that it runs there, and PREFECT_API_AUTH_STRING.")


def _run(flow: Flow[...], typed: dict[str, Any]) -> Any:
    call = _call.get() or _deployed(flow, typed)
    with alive(run := UUID(flow_run.id)):
        try:
            call.result = call.work()
        except Exception as error:
            call.result = error
        return conclude(run, Ending.of(call.result, call.origin))


def _deployed(flow: Flow[...], typed: dict[str, Any]) -> OwnRun:
    """This process exists for the one run, so its whole log is ours to keep free of tracebacks."""
    logging.getLogger(RUN_LOGGERS[0]).addFilter(_is_news)
    folder = Path(os.environ.get("TXSCORE_FOLDER", ""))
    origin = Origin.COMMAND if "auto-scheduled" in flow_run.tags else Origin.FORM
    return OwnRun(lambda: flow.body(**dict(flow.checked(form.as_meant(flow, typed), folder))), origin)


def conclude(run: UUID, ending: Ending) -> Any:
    """The run's last state. One that needs attention keeps its outputs, and shows as failed under that name."""
    ending.page.write(run)
    if ending.log:
        prefect.get_run_logger().info("%s", ending.log)
    return (Completed if ending.page.done else Failed)(name=ending.state, message=ending.message)


def _is_news(entry: logging.LogRecord) -> bool:
    """Prefect would repeat the last state's message in the log, and again under a traceback of its own."""
    return not (entry.exc_info or entry.getMessage().startswith("Finished in state"))


@contextmanager
def log_to_dashboard_only() -> Iterator[None]:
    """The terminal gets progress bars in place of a line for every change of state."""
    loggers = {logger: logger.propagate for logger in map(logging.getLogger, RUN_LOGGERS)}
    for logger in loggers:
        logger.propagate = False
        logger.addFilter(_is_news)
    try:
        yield
    finally:
        for logger, propagated in loggers.items():
            logger.propagate = propagated
            logger.removeFilter(_is_news)
