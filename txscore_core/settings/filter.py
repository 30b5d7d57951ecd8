"""The `[filter]` section."""

from typing import Literal, Self

from pydantic import Field, model_validator

from txscore_core.settings.base import Section

Regularizer = Literal["stabilized", "barycenter", "neighbor"]


class FilterSettings(Section):
    """The autoencoder that takes unpredictable defaulters out of the training rows."""

    mode: Literal["auto", "always", "never"] = "auto"
    """`auto` keeps the filter only where it wins on training folds."""
    regularizer: Regularizer = "stabilized"
    """`stabilized` fixes the cluster's centre; the other two search all pairs of defaulters at each step."""
    boundary: Literal["radii", "gaps"] = "radii"
    """Divide distances on each side of the boundary, or successive gaps as the paper's equations print."""
    margin: float = Field(0.05, ge=0, le=0.25)
    """The share of defaulters averaged on each side of a `radii` boundary; 0 takes one on each side."""
    alpha: float = Field(0.1, ge=0, le=1000)
    """The regulariser's weight beside the reconstruction error."""
    neighbors: int = Field(10, ge=2, le=100)
    """How many nearest defaulters measure the density around each."""
    min_share: float = Field(0.2, gt=0, lt=1)
    """The smallest share of defaulters that the cluster may hold."""
    max_share: float = Field(0.8, gt=0, lt=1)
    """The largest share of defaulters that the cluster may hold."""
    latent_width: int | None = Field(None, ge=1)
    """Dimensions of the latent space, at most one per column. Unset, one fewer than the columns."""
    depth: int = Field(1, ge=1, le=8)
    """Layers in the encoder, and in the decoder."""
    steps: int = Field(300, ge=1, le=100_000)
    """Training steps."""
    max_defaulters: int = Field(8192, ge=128)
    """The regulariser trains on a sample of at most this many defaulters. All of them are then judged."""
    device: Literal["auto", "cpu", "gpu"] = "auto"
    """`auto` takes a GPU where JAX finds one."""

    @model_validator(mode="after")
    def _window_is_ordered(self) -> Self:
        if self.min_share > self.max_share:
            raise ValueError("min_share must not exceed max_share")
        return self
