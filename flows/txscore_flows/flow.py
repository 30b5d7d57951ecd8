"""What makes a function a flow, and what a flow returns. Prefect loads only when a run needs it."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial, update_wrapper
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, ParamSpec
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from txscore_core.errors import InputError, Origin, option, worded
from txscore_flows import server
from txscore_flows.endings import Ending
from txscore_flows.server.own import OwnServer
from txscore_tasks.local import listener

if TYPE_CHECKING:
    import prefect

P = ParamSpec("P")


@dataclass(frozen=True)
class Outcome:
    """What a run wrote, and its summary. `attention` names what someone should look at, if anything."""

    out: Path
    lines: Sequence[str]
    attention: str | None = None

    def __str__(self) -> str:
        return "\n".join(self.lines)


class Flow(Generic[P]):
    """A function that checks its parameters and finds its own server. It stands in for its Prefect flow too."""

    def __init__(self, body: Callable[P, Outcome], sections: Sequence[str]) -> None:
        update_wrapper(self, body)
        self.body, self.sections = body, sections

    def __call__(self, *args: Any, record: bool | None = None, **kwargs: Any) -> Outcome:
        return self.run(inspect.signature(self.body).bind(*args, **kwargs).arguments, Origin.PYTHON, record)

    def run(self, given: dict[str, Any], origin: Origin, record: bool | None) -> Outcome:
        parameters: Any = self.checked(given)
        work: Callable[..., Outcome] = partial(self.body, **dict(parameters))
        name = self.body.__name__
        # Dask's workers are reached through Prefect.
        dask = parameters.settings.compute.dask if record is not False else None
        if chosen := server.choose(name, True if dask else record):
            shown = parameters.model_dump(mode="json", exclude_defaults=True)
            if isinstance(chosen, OwnServer) and not dask:
                work = partial(_relay, work, name.replace("_", "-"), shown, origin, chosen)
            else:
                from txscore_flows.recording import OwnRun, run_in_prefect

                work = partial(run_in_prefect, self, OwnRun(work, origin), shown, chosen)
        outcome = work()
        return replace(outcome, lines=[worded(line, origin) for line in outcome.lines])

    def checked(self, given: dict[str, Any], folder: Path | None = None) -> BaseModel:
        """The parameters, of their declared types. Relative paths start in `folder`, or else in the current one."""
        try:
            return self.parameter_model.model_validate(given, context=folder)
        except ValidationError as error:
            raise InputError("\n".join(_explain(fault) for fault in error.errors())) from None

    @cached_property
    def parameter_model(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            name: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
            for name, parameter in inspect.signature(self.body).parameters.items()
        }
        return create_model(self.body.__name__, __config__=ConfigDict(extra="forbid"), **fields)

    @cached_property
    def in_prefect(self) -> "prefect.Flow[..., Any]":
        from txscore_flows.recording import prefect_flow

        return prefect_flow(self)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Prefect checks the class of whatever a deployment's entry point names."""
        return type(self.in_prefect)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.in_prefect, name)

    def __reduce__(self) -> str:
        return self.body.__name__


def flow(*sections: str) -> Callable[[Callable[P, Outcome]], Flow[P]]:
    """`sections` are those of the settings that the flow uses, and so those that its form shows."""
    return partial(Flow, sections=sections)


def _relay(work: Callable[[], Outcome], name: str, shown: dict[str, Any], origin: Origin, to: OwnServer) -> Outcome:
    """Work at once, and let the temporary server record it when it can."""
    tell = partial(to.tell, uuid4().hex)
    tell("begin", name, shown)
    token = listener.set(tell)
    try:
        outcome = work()
        tell("conclude", asdict(Ending.of(outcome, origin)))
        return outcome
    except Exception as error:
        tell("conclude", asdict(Ending.of(error, origin)))
        raise
    finally:
        tell("abandon")  # Unless it has concluded.
        listener.reset(token)


def _explain(fault: Any) -> str:
    name = option(".".join(part for part in fault["loc"] if isinstance(part, str) and part.isidentifier()))
    reasons = {"missing": " is needed", "extra_forbidden": " is not one that this flow takes"}
    return name + reasons.get(fault["type"], f": {fault['msg'].removeprefix('Value error, ')}") + "."
