"""The sections about where and when work runs. None of them changes a result."""

from typing import Annotated, Self

from pydantic import ConfigDict, Field, PositiveInt, model_validator

from txscore_core.settings.base import Section


class ComputeSettings(Section):
    """Where tasks run."""

    dask: PositiveInt | Annotated[str, Field(pattern=r"^(tcp|tls)://.+:\d+$")] | None = None
    """A number of local Dask workers, or a scheduler's address (`tcp://host:8786`). Unset, tasks run in threads."""


class CacheSettings(Section):
    """The store of step results, which holds personal data."""

    max_age_days: float = Field(30, ge=0, le=36_500)
    """Each run deletes the results that nothing has used for this long."""


class ServeSettings(Section):
    """Where `txscore serve` listens."""

    host: str = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(4200, ge=1, le=65_535)


class Schedule(Section):
    """A flow that `txscore serve` runs by the clock. Its other keys are the flow's parameters."""

    model_config = ConfigDict(extra="allow")

    name: str = Field(pattern=r"^[\w][\w -]*$")
    flow: str
    cron: str | None = Field(None, min_length=1)
    timezone: str = "UTC"
    """An IANA name, such as `Europe/Helsinki`, in which `cron` is read."""
    every_seconds: int | None = Field(None, ge=5, le=366 * 86_400)

    @model_validator(mode="after")
    def _one_clock(self) -> Self:
        if (self.cron is None) == (self.every_seconds is None):
            raise ValueError("give either `cron` or `every_seconds`")
        return self
