"""Options for many scenes and many machines."""

from dataclasses import dataclass
from typing import Any

from isoseg.options.apply import ApplyOptions
from isoseg.options.base import Options, option, switch


def _address(value: Any) -> str:
    # Without an address, Dask would start a cluster of its own.
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"expected an address such as tcp://10.0.0.5:8786, not {value!r}")
    return value.strip()


def _on_or_off(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("a batch names each scene's raster itself; give True")
    return value


@dataclass(frozen=True)
class SchedulerOptions(Options):
    title = "Resources"

    scheduler: str | None = option(
        None, _address, "ADDRESS", "Read and classify on the Dask cluster of this scheduler."
    )


@dataclass(frozen=True)
class BatchOptions(Options):
    title = "Batch"

    separate: bool = switch("Fit each scene on its own, with unrelated classes.", everyday=True)


@dataclass(frozen=True)
class BatchApplyOptions(ApplyOptions):
    force: bool = switch("Go on even if a scene does not fit the model, or has other units.")
    confidence: Any = option(
        False,
        _on_or_off,
        None,
        "Also write NAME.confidence.tif: how clearly each pixel belongs to its class.",
    )
