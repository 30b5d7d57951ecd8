"""The sections about where and when work runs. None of them changes a result."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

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
    """Any address beyond loopback needs PREFECT_SERVER_API_AUTH_STRING."""
    port: int = Field(4200, ge=1, le=65_535)


class Schedule(Section):
    """A flow that `txscore serve` runs by the clock. Paths are relative to the settings file."""

    name: str = Field(pattern=r"^[\w][\w -]*$")
    flow: Literal["train", "score", "monitor", "study-autoencoder", "study-classifiers"]
    cron: str | None = Field(None, min_length=1)
    timezone: str = "UTC"
    """An IANA name, such as `Europe/Helsinki`, in which `cron` is read."""
    every_seconds: int | None = Field(None, ge=5, le=366 * 86_400)
    paths: list[Path] | None = None
    out: Path
    """Each run adds its own date and time to this name."""
    model: Path | None = None
    targets: Path | None = None
    applications: Path | None = None
    vectors: Path | None = None
    use: list[str] | None = None
    audit: list[str] | None = None
    skip_bad_files: bool | None = None
    as_published: bool | None = None

    @model_validator(mode="after")
    def _one_clock(self) -> Self:
        if (self.cron is None) == (self.every_seconds is None):
            raise ValueError("give either `cron` or `every_seconds`")
        return self
