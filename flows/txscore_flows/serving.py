"""`txscore serve`: Prefect's server and dashboard, with a runner for the deployed flows."""

import asyncio
import os
import signal
from contextlib import ExitStack, suppress
from ipaddress import ip_address
from pathlib import Path

import click

from txscore_core.errors import InputError
from txscore_core.settings import SettingsFile
from txscore_flows import server

POLL_SECONDS = 2


def serve(config: Path | None, host: str | None, port: int | None) -> None:
    """Run until Ctrl-C or SIGTERM. With PREFECT_API_URL set, serve the flows to that server instead."""
    file = SettingsFile.read(config) if config else SettingsFile()
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    # A signal that comes before the runner is up ends it with SystemExit.
    with suppress(KeyboardInterrupt, SystemExit), ExitStack() as stack:
        own = None
        if not os.environ.get("PREFECT_API_URL"):
            own = stack.enter_context(server.serving(_allowed(host or file.serve.host), port or file.serve.port))
            os.environ["PREFECT_API_URL"] = own.api_url
        asyncio.run(_run(file, config.parent if config else Path.cwd(), own))
    click.echo("Stopped.")


def _allowed(host: str) -> str:
    with suppress(ValueError):
        if host == "localhost" or ip_address(host).is_loopback:
            return host
    if ":" not in os.environ.get("PREFECT_SERVER_API_AUTH_STRING", "").strip(":"):
        raise InputError(
            f"Listening on {host} would let anyone on the network start runs and read their results. "
            "Set PREFECT_SERVER_API_AUTH_STRING to user:password first."
        )
    return host


async def _run(file: SettingsFile, folder: Path, own: server.Server | None) -> None:
    from prefect.runner import Runner

    from txscore_flows.deployments import describe, tidy_up
    from txscore_flows.flow import reaching

    deployments = await describe(file, folder)
    url = os.environ["PREFECT_API_URL"]
    if own:
        await asyncio.to_thread(server.wait_until_ready, url)
    runner = Runner("txscore", query_seconds=POLL_SECONDS, prefetch_seconds=POLL_SECONDS)
    with reaching(url):
        if own:
            await tidy_up(deployments)
        for deployment in deployments:
            await runner.aadd_deployment(deployment)
    click.echo(f"Dashboard: {url.removesuffix('/api')}")
    for schedule in file.schedule:
        clock = f"{schedule.cron} ({schedule.timezone})" if schedule.cron else f"every {schedule.every_seconds} s"
        click.echo(f"  {schedule.name}: {schedule.flow}, {clock}")
    click.echo("Press Ctrl-C to stop.")
    signal.signal(signal.SIGINT, runner.handle_sigterm)
    running = asyncio.create_task(runner.start())
    while not (await asyncio.wait([running], timeout=1))[0]:
        if own and not own.is_alive():
            raise OSError(f"Prefect's server has stopped. {server.SERVER_LOG} says why.")
    await running
