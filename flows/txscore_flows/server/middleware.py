"""What our servers do to a request before Prefect sees it."""

import os
from contextlib import suppress
from contextvars import ContextVar
from http import HTTPStatus
from typing import Any

from sqlalchemy import Engine, event
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_second_attempt = ContextVar("second_attempt", default=False)


def refuse_other_origins(app: ASGIApp) -> ASGIApp:
    """A browser says which page sent a request. Prefect lets any page post to it, and open its websockets."""
    allowed = os.environ["PREFECT_SERVER_CORS_ALLOWED_ORIGINS"].split(",")

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=list(scope.get("headers", [])))
        origin = headers.get("origin")
        if origin is None or origin in allowed or origin.partition("://")[2] == headers.get("host"):
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse("Other sites may not use this server.", HTTPStatus.FORBIDDEN)(scope, receive, send)

    return guarded


class _BusyError(Exception):
    pass


def retry_when_busy(app: ASGIApp) -> ASGIApp:
    """Prefect rolls back a request that SQLite turns away, and its dashboard does not send it again."""

    async def patient(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        body = await Request(scope, receive).body()

        async def attempt(reply: Send) -> None:
            unread: list[Message] = [{"type": "http.request", "body": body}]

            async def replay() -> Message:
                return unread.pop() if unread else await receive()

            await app(dict(scope), replay, reply)

        async def send_unless_busy(message: Message) -> None:
            if message.get("status") == HTTPStatus.SERVICE_UNAVAILABLE:
                raise _BusyError
            await send(message)

        with suppress(_BusyError):
            return await attempt(send_unless_busy)
        token = _second_attempt.set(True)
        try:
            return await attempt(send)
        finally:
            _second_attempt.reset(token)

    return patient


@event.listens_for(Engine, "before_cursor_execute", retval=True, named=True)
def _wait_for_turn(statement: str, parameters: Any, **_: Any) -> tuple[str, Any]:
    """SQLite turns away a transaction that begins to write while another is. One that says so at once can wait."""
    return "BEGIN IMMEDIATE" if statement == "BEGIN DEFERRED" and _second_attempt.get() else statement, parameters
