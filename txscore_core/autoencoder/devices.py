"""Where the network runs."""

from typing import Any

import jax

from txscore_core.autoencoder.checks import check_choice
from txscore_core.errors import InputError

# JAX publishes no static type for its devices.
Device = Any


def find_device(name: str) -> Device:
    """`auto` takes a GPU where JAX has one."""
    check_choice("device", name, ["auto", "cpu", "gpu"])
    if name == "auto":
        name = "gpu" if jax.default_backend() == "gpu" else "cpu"
    try:
        return jax.devices(name)[0]
    except RuntimeError as error:
        raise InputError(
            f'The filter\'s device is "{name}", but JAX finds none. For a GPU, install txscore[cuda] on a '
            'machine with an NVIDIA card; or set device = "auto" under [filter].'
        ) from error


def describe(device: Device) -> str:
    return "cpu" if device.platform == "cpu" else f"gpu ({device.device_kind})"


def tile_size(device: Device) -> int:
    """Points whose neighbours are sought at once: few enough for a CPU's cache, or enough to fill a GPU."""
    return 128 if device.platform == "cpu" else 4096
