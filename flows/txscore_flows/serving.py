"""`txscore serve`: Prefect's server and dashboard, with runners for the deployed flows."""

import asyncio
import os
import signal
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import click

from txscore_core.settings import SettingsFile
from txscore_flows import server
from txscore_flows.environment import LOOPBACK
from txscore_flows.server.own import Server

POLL_SECONDS = 2


def serve(config: Path | None, host: str | None, port: int | None) -> None:
    """Run until Ctrl-C or SIGTERM. If the user names a server, serve the flows to that one instead."""
    file = SettingsFile.read(config) if config else SettingsFile()
    host = host or file.serve.host
    # A signal that comes before the runners are up ends them with SystemExit.
    with suppress(KeyboardInterrupt, SystemExit), ExitStack() as stack:
        chosen = server.running()
        if not (chosen and chosen.named_in):
            chosen = stack.enter_context(server.serving(host, port or file.serve.port))
            if host not in (LOOPBACK, "localhost", "::1"):
                click.echo(f"Listening on {host} in plain HTTP. Put TLS in front, or the network can read the secret.")
        # Each run is a process of its own, which inherits these.
        folder = config.parent if config else Path.cwd()
        os.environ.update({"PREFECT_API_URL": chosen.url, "TXSCORE_FOLDER": str(folder)})
        os.environ.update({"PREFECT_API_AUTH_STRING": chosen.secret} if chosen.secret else {})
        asyncio.run(_run(file, folder, chosen))
    click.echo("Stopped.")


async def _run(file: SettingsFile, folder: Path, chosen: Server) -> None:
    from prefect.runner import Runner

    from txscore_flows.deployments import ON_DEMAND, describe, tidy_up
    from txscore_flows.recording import connected

    deployments = await describe(file, folder)
    with connected(chosen):
        # One at a time, runs from the form keep their order. They never hold up a schedule.
        pace: dict[str, Any] = {"query_seconds": POLL_SECONDS, "prefetch_seconds": POLL_SECONDS}
        on_demand, scheduled = Runner("txscore", limit=1, **pace), Runner("txscore-schedules", **pace)
        runners = [on_demand, scheduled] if file.schedule else [on_demand]
        if not chosen.named_in:
            await tidy_up(deployments)
        for deployment in deployments:
            await (on_demand if deployment.name == ON_DEMAND else scheduled).aadd_deployment(deployment)
        click.echo(f"Dashboard: {chosen.link}")
        for schedule in file.schedule:
            clock = f"{schedule.cron} ({schedule.timezone})" if schedule.cron else f"every {schedule.every_seconds} s"
            click.echo(f"  {schedule.name}: {schedule.flow}, {clock}")
        click.echo("Press Ctrl-C to stop.")

        def stop_all(*_: object) -> None:
            for runner in runners:
                runner.handle_sigterm()

        running = asyncio.gather(*(runner.start() for runner in runners))
        await asyncio.sleep(0)  # Each has now taken SIGTERM for itself alone.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, stop_all)
        while not (await asyncio.wait([running], timeout=1))[0]:
            chosen.wait_until_ready()
        await running
