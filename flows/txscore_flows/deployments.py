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
from pydantic_core import to_jsonable_python

import txscore_flows
from txscore_core.errors import InputError
from txscore_core.settings import Schedule, SettingsFile
from txscore_core.tables import check_table_name
from txscore_flows.runs import UNFINISHED

TAG = "txscore-serve"
ON_DEMAND = "on-demand"
# Intervals count from a fixed day, so that restarting `serve` does not put the next run off.
ANCHOR = datetime(2024, 1, 1, tzinfo=UTC)
# A run that comes due while the last one is still going is cancelled, so runs never pile up.
NO_OVERLAP = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)


async def describe(file: SettingsFile, folder: Path) -> list[RunnerDeployment]:
    """`folder` is where the schedules' relative paths start."""
    shared = {"settings": file.for_runs().model_dump(mode="json", exclude_defaults=True)}
    deployments = [await _deployment(name, ON_DEMAND, shared) for name in txscore_flows.FLOWS]
    for number, schedule in enumerate(file.schedule):
        try:
            if schedule.name in [ON_DEMAND, *(earlier.name for earlier in file.schedule[:number])]:
                raise ValueError("that name is taken")
            deployments.append(await _scheduled(schedule, folder, shared))
        except ValueError as error:
            reason = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            raise InputError(f"Schedule {schedule.name!r}: {reason}") from error
    return deployments


async def tidy_up(wanted: list[RunnerDeployment]) -> None:
    """Undo what an earlier `serve` left if it was killed, and drop the schedules that are gone from the file."""
    kept = {(deployment.entrypoint, deployment.name): deployment.concurrency_limit for deployment in wanted}
    unfinished = {"tags": {"all_": [TAG]}, "state": {"type": {"any_": UNFINISHED}}}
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
            limit, key = deployment.global_concurrency_limit, (deployment.entrypoint, deployment.name)
            if TAG in deployment.tags and (key not in kept or (limit and not kept[key])):
                await client.delete_deployment(deployment.id)
            elif TAG in deployment.tags and limit:
                await client.update_global_concurrency_limit(limit.name, GlobalConcurrencyLimitUpdate(active_slots=0))


async def _scheduled(schedule: Schedule, folder: Path, shared: dict[str, Any]) -> RunnerDeployment:
    if (name := schedule.flow.replace("-", "_")) not in txscore_flows.FLOWS:
        raise ValueError(f"its flow must be one of {', '.join(txscore_flows.FLOWS).replace('_', '-')}")
    given = {"dated": True, **(schedule.model_extra or {})}
    if "settings" in given:
        raise ValueError("settings belong in the file's own sections")
    checked = dict(getattr(txscore_flows, name).checked(given, folder))
    if name == "score":
        check_table_name(checked["out"])
    clock = (
        Cron(schedule.cron, timezone=schedule.timezone)
        if schedule.cron
        else Interval(timedelta(seconds=schedule.every_seconds or 0), anchor_date=ANCHOR)
    )
    parameters = shared | {key: to_jsonable_python(checked[key]) for key in given}
    return await _deployment(name, schedule.name, parameters, schedule=clock, concurrency_limit=NO_OVERLAP)


async def _deployment(flow: str, name: str, parameters: dict[str, Any], **options: Any) -> RunnerDeployment:
    deployment: RunnerDeployment = await getattr(txscore_flows, flow).ato_deployment(
        name, parameters=parameters, tags=[TAG], entrypoint_type=EntrypointType.MODULE_PATH, **options
    )
    return deployment
