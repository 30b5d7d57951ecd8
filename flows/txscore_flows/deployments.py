"""The deployments that `txscore serve` offers: every flow on demand, and the settings file's schedules."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from prefect import get_client
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.schedules import Cron, Interval
from prefect.states import Cancelled, Crashed
from prefect.types.entrypoint import EntrypointType
from pydantic import ValidationError

import txscore_flows
from txscore_core.errors import InputError
from txscore_core.settings import Schedule, SettingsFile
from txscore_core.tables import check_table_name

TAG = "txscore-serve"
ON_DEMAND = "on-demand"
CLOCK_FIELDS = {"name", "flow", "cron", "timezone", "every_seconds"}
# Intervals count from a fixed day, so that restarting `serve` does not put the next run off.
ANCHOR = datetime(2024, 1, 1, tzinfo=UTC)


async def describe(file: SettingsFile, folder: Path) -> list[RunnerDeployment]:
    """`folder` is where the schedules' relative paths start."""
    shared = {"dated": True, "settings": file.for_runs().model_dump(mode="json", exclude_defaults=True)}
    deployments = [
        await _deployment(name, ON_DEMAND, shared, ConcurrencyLimitStrategy.ENQUEUE) for name in txscore_flows.FLOWS
    ]
    names = [ON_DEMAND]
    for schedule in file.schedule:
        try:
            if schedule.name in names:
                raise ValueError("that name is taken")
            names.append(schedule.name)
            deployments.append(await _scheduled(schedule, folder, shared))
        except ValidationError as error:
            raise InputError(f"Schedule {schedule.name!r}: {error.errors()[0]['msg']}") from error
        except ValueError as error:
            raise InputError(f"Schedule {schedule.name!r}: {error}") from error
    return deployments


async def tidy_up(wanted: list[RunnerDeployment]) -> None:
    """Undo what an earlier `serve` left if it was killed, and drop the schedules that are gone from the file."""
    kept = {(deployment.entrypoint, deployment.name) for deployment in wanted}
    unfinished = {"tags": {"all_": [TAG]}, "state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}}
    missed = {
        "tags": {"all_": [TAG, "auto-scheduled"]},
        "state": {"type": {"any_": ["SCHEDULED"]}},
        "expected_start_time": {"before_": datetime.now(UTC)},
    }
    async with get_client() as client:
        for runs, ending in (unfinished, Crashed), (missed, Cancelled):
            for run in await client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(runs)):
                await client.set_flow_run_state(run.id, ending(message="txscore serve stopped."), force=True)
        for deployment in await client.read_deployments():
            if TAG not in deployment.tags:
                continue
            if (deployment.entrypoint, deployment.name) not in kept:
                await client.delete_deployment(deployment.id)
            elif limit := deployment.global_concurrency_limit:
                await client.update_global_concurrency_limit(limit.name, GlobalConcurrencyLimitUpdate(active_slots=0))


async def _scheduled(schedule: Schedule, folder: Path, shared: dict[str, Any]) -> RunnerDeployment:
    name = schedule.flow.replace("-", "_")
    schema = getattr(txscore_flows, name).parameters
    given = {key: _from(folder, value) for key, value in schedule if key not in CLOCK_FIELDS and value is not None}
    if missing := set(schema.required) - set(given):
        raise ValueError(f"{schedule.flow} needs {', '.join(sorted(missing))}")
    if extra := set(given) - set(schema.properties):
        raise ValueError(f"{schedule.flow} does not take {', '.join(sorted(extra))}")
    if schedule.flow == "score":
        check_table_name(schedule.out)
    clock = (
        Cron(schedule.cron, timezone=schedule.timezone)
        if schedule.cron
        else Interval(timedelta(seconds=schedule.every_seconds or 0), anchor_date=ANCHOR)
    )
    # A run that comes due while the last one is still going is cancelled, so runs never pile up.
    return await _deployment(name, schedule.name, shared | given, ConcurrencyLimitStrategy.CANCEL_NEW, schedule=clock)


async def _deployment(
    flow: str, name: str, parameters: dict[str, Any], when_busy: ConcurrencyLimitStrategy, **clock: Any
) -> RunnerDeployment:
    deployment: RunnerDeployment = await getattr(txscore_flows, flow).ato_deployment(
        name,
        parameters=parameters,
        tags=[TAG],
        concurrency_limit=ConcurrencyLimitConfig(limit=1, collision_strategy=when_busy),
        entrypoint_type=EntrypointType.MODULE_PATH,
        **clock,
    )
    return deployment


def _from(folder: Path, value: object) -> object:
    """Runs start in another folder, so their paths are absolute."""
    if isinstance(value, list):
        return [_from(folder, item) for item in value]
    return str(folder / value.expanduser()) if isinstance(value, Path) else value
