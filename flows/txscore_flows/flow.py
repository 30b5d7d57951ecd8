"""A Prefect flow that finds its own server, and what such a flow returns."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten
from typing import Any, ParamSpec, cast

import httpx
from prefect import Flow, get_run_logger
from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings
from prefect.states import Failed
from pydantic_core import to_jsonable_python

from txscore_core.errors import InputError
from txscore_flows import server
from txscore_tasks.privacy import WithheldError

P = ParamSpec("P")

RUN_LOGGERS = ("prefect.flow_runs", "prefect.task_runs")


@dataclass(frozen=True)
class Outcome:
    """What a run wrote, and its summary. `attention` names what someone should look at, if anything."""

    out: Path
    lines: Sequence[str]
    attention: str | None = None

    def __str__(self) -> str:
        return "\n".join(self.lines)


class NeedsAttentionError(Exception):
    """A failed state must hold an exception. Prefect logs this one's message, and never sees the summary."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.attention)
        self.outcome = outcome


class ConnectedFlow(Flow[P, Outcome]):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Prefect reads its variables once, when it is imported; a notebook may set this one later.
        url = get_current_settings().api.url or os.environ.get("PREFECT_API_URL")
        if not url:
            server.wait_until_ready(url := server.api_url())
        wants_state = kwargs.pop("return_state", False)
        with temporary_settings({PREFECT_API_URL: url}), reaching(url), _log_to_dashboard_only():
            state = cast(Any, super()).__call__(*args, **kwargs, return_state=True)
        return state if wants_state else _outcome(state)

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Prefect's own imports FastAPI for this, which is a tenth of a cached run."""
        return {name: to_jsonable_python(value, fallback=repr) for name, value in parameters.items()}


def _outcome(state: Any) -> Outcome:
    """Without `_sync`, a caller in a running event loop, such as a notebook's, would get a coroutine."""
    result = state.result(raise_on_failure=False, _sync=True)
    if isinstance(result, WithheldError):
        raise result.original
    if isinstance(result, NeedsAttentionError):
        return result.outcome
    return cast(Outcome, state.result(_sync=True))


@contextmanager
def _log_to_dashboard_only() -> Iterator[None]:
    """The terminal gets progress bars in place of a line for every change of state."""
    loggers = {logger: logger.propagate for logger in map(logging.getLogger, RUN_LOGGERS)}
    for logger in loggers:
        logger.propagate = False
    try:
        yield
    finally:
        for logger, propagated in loggers.items():
            logger.propagate = propagated


@contextmanager
def reaching(url: str) -> Iterator[None]:
    """Name the server when it cannot be reached, or refuses us."""
    try:
        yield
    except (httpx.HTTPError, RuntimeError) as error:
        cause = error if isinstance(error, httpx.HTTPError) else error.__cause__
        if not isinstance(cause, httpx.HTTPError):
            raise
        reason = shorten(str(cause).partition("For more information")[0], 200)
        raise InputError(
            f"Prefect's server at {url} cannot be used ({reason}). "
            "Check that it is running, and the PREFECT_API_URL and PREFECT_API_AUTH_STRING variables."
        ) from error


def flow(function: Callable[P, Outcome]) -> Flow[P, Outcome]:
    return ConnectedFlow(function, persist_result=False)


def conclude(outcome: Outcome) -> Outcome:
    """End a run. One that needs attention keeps its outputs, and shows as failed under that name."""
    get_run_logger().info("Wrote %s", outcome.out)
    if outcome.attention is None:
        return outcome
    failed: Any = Failed(name=outcome.attention, message=f"See {outcome.out}", data=NeedsAttentionError(outcome))
    return cast(Outcome, failed)
