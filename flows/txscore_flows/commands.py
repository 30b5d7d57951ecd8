"""What each command does, and how it ends. Each imports only what it needs."""

import gc
import os
import signal
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

import txscore_flows
from txscore_core.errors import InputError, Origin, worded
from txscore_flows import runs, server
from txscore_flows.endings import explain
from txscore_flows.environment import HOME, STORE_FOLDER, reuse_freed_memory

if TYPE_CHECKING:
    from txscore_core.settings import Settings

DONE, ATTENTION, MISTAKE, FAILURE, INTERRUPTED = 0, 1, 2, 3, 130


def execute(command: str, options: dict[str, Any]) -> int:
    """Run a command and give its exit code."""
    # Prefect's log goes to the dashboard; the terminal gets progress and a summary.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # Looking for them reads every installed package's metadata.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Steps run side by side, and its idle threads would only spin.
    try:
        if command != "generate" and not (HOME.is_dir() and os.access(HOME, os.W_OK)):
            raise InputError(
                f"txscore keeps its store in {HOME}, which is not a folder open to you. Set TXSCORE_HOME to one."
            )
        if command in WITHOUT_FLOW:
            return WITHOUT_FLOW[command](**options) or DONE
        return _run_flow(command, **options)
    except (InputError, OSError) as error:
        _show([f"Error: {explain(error)}"], err=True)
        return MISTAKE if isinstance(error, InputError) else FAILURE
    except KeyboardInterrupt:
        _show(["Interrupted. Finished steps are kept for the next run."], err=True)
        return INTERRUPTED
    except Exception:
        _show([traceback.format_exc()], err=True)
        return FAILURE


def _run_flow(
    name: str, record: bool | None, config: Path | None = None, filter: str | None = None, **parameters: Any
) -> int:
    server.choose(name, record)  # A temporary one starts while this process imports.
    if name in server.QUICK:
        reuse_freed_memory()
    gc.disable()  # Imports make no garbage worth looking for.
    settings = _settings(config)
    if filter:
        settings = settings.model_copy(update={"filter": settings.filter.model_copy(update={"mode": filter})})
    flow = getattr(txscore_flows, name)
    gc.freeze()
    gc.set_threshold(20_000)  # Steps import more.
    gc.enable()
    outcome = flow.run(parameters | {"settings": settings}, Origin.COMMAND, record)
    _show(["", *outcome.lines])
    gc.freeze()
    return ATTENTION if outcome.attention else DONE


def _generate(
    out: Path,
    clients: int,
    rows: int,
    kind: Literal["category", "mcc", "description"],
    file_format: str,
    per_client: bool | None,
    seed: int,
) -> None:
    from txscore_core.outputs import Output
    from txscore_core.synthetic import SyntheticPortfolio

    targets = f"targets.{file_format}"
    portfolio = SyntheticPortfolio(clients, rows, kind, seed)
    output = Output(out, names=())
    output.check()
    with output.draft() as draft:
        portfolio.write(draft, file_format, per_client=file_format != "parquet" if per_client is None else per_client)
    _show([f"Wrote a synthetic portfolio of {clients:,} clients: {out / 'transactions'} and {out / targets}"])


def _inspect(paths: list[Path], out: Path | None, config: Path | None, overwrite: bool) -> int:
    from txscore_core.features.pipeline import described, tables_of, unknown_money
    from txscore_core.ingest.pipeline import ingest
    from txscore_core.outputs import Output
    from txscore_core.pruning import in_use
    from txscore_core.runner import in_threads
    from txscore_core.store import DiskStore

    settings = _settings(config)
    output = out and Output(out, overwrite=overwrite)
    if output:
        output.check([*paths, config])
    with in_use(DiskStore(STORE_FOLDER), settings.cache.max_age_days) as store, in_threads(store) as run:
        ledger = ingest(run, paths, settings.input, exclude=[HOME, *filter(None, (out, config))]).result()
        _show(ledger.summary.lines())
        ledger.check(skip_bad_files=False)
        shards = described(run, ledger, settings.features, with_rows=bool(output))
        _show(unknown_money(shards))
        if output:
            output.write_table(tables_of(shards))
            _show([f"Wrote the ledger to {out}"])
    return ATTENTION if ledger.summary.unreconciled_clients else DONE


def _serve(config: Path | None, host: str | None, port: int | None) -> None:
    from txscore_flows.serving import serve

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    serve(config, host, port)


def _cache_info() -> None:
    from txscore_core.pruning import usage
    from txscore_core.store import DiskStore

    steps = usage(DiskStore(STORE_FOLDER))
    _show([f"{STORE_FOLDER}: {sum(step.bytes for step in steps) / 1e6:,.1f} MB"])
    _show(
        f"  {step.step:<22}{step.artifacts:>7,} results{step.bytes / 1e6:>11,.1f} MB"
        f"   unused for up to {step.oldest_days:.0f} days"
        for step in steps
    )


def _cache_prune(older_than: float | None, config: Path | None) -> None:
    from txscore_core.pruning import prune
    from txscore_core.store import DiskStore

    days = _settings(config).cache.max_age_days if older_than is None else older_than
    runs.prune(days)
    _show([f"Deleted {prune(DiskStore(STORE_FOLDER), days):,} results unused for {days:g} days."])


def _settings(config: Path | None) -> "Settings":
    from txscore_core.settings import Settings

    return Settings.load(config) if config else Settings()


def _show(lines: Iterable[str], *, err: bool = False) -> None:
    for line in lines:
        click.echo(worded(line, Origin.COMMAND), err=err)


WITHOUT_FLOW: dict[str, Callable[..., int | None]] = {
    "generate": _generate,
    "inspect": _inspect,
    "serve": _serve,
    "cache_info": _cache_info,
    "cache_prune": _cache_prune,
}
