"""What our servers do to a request before Prefect sees it."""

import asyncio
import os
from contextlib import suppress
from http import HTTPStatus

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

RETRY_DELAYS_SECONDS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2)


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
    """SQLite turns away one of two writers. Prefect rolls that request back, and its dashboard does not try again."""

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

        for delay in RETRY_DELAYS_SECONDS:
            with suppress(_BusyError):
                return await attempt(send_unless_busy)
            await asyncio.sleep(delay)
        return await attempt(send)

    return patient
