"""Options for the files that a command writes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from isoseg.options.base import Options, option, switch


def creation_options(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        value = [f"{name}={setting}" for name, setting in value.items()]
    items = (value,) if isinstance(value, str) else tuple(value)
    for item in items:
        if not all(item.partition("=")):
            raise ValueError(f"expected NAME=VALUE, not {item!r}")
    return items


@dataclass(frozen=True)
class OutputOptions(Options):
    title = "Output"

    overwrite: bool = switch("Replace existing outputs.", everyday=True)


@dataclass(frozen=True)
class MapOptions(OutputOptions):
    cog: bool = switch("Write a cloud-optimized GeoTIFF with overviews.")
    co: tuple[str, ...] = option(
        (), creation_options, "NAME=VALUE", "A GDAL creation option; repeatable.", repeatable=True
    )
