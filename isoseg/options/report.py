"""Options for the picture and the report of a map."""

from dataclasses import dataclass
from typing import Any

from isoseg.options import parsers
from isoseg.options.base import Options, option, switch
from isoseg.options.output import OutputOptions
from isoseg.options.run import RunOptions


def _paths(value: Any) -> tuple[str, ...]:
    return tuple(map(parsers.path, value if isinstance(value, list | tuple) else [value]))


@dataclass(frozen=True)
class ReportOptions(Options):
    title = "Report"

    report: bool = switch(
        "Also write MAP.png and MAP.report.html, to see and name the classes.", everyday=True
    )


@dataclass(frozen=True)
class ReportSceneOptions(Options):
    title = "Report"

    scene: tuple[str, ...] = option(
        (),
        _paths,
        "INPUT",
        "Where the map's scene is now, if it has moved; repeat it for band files.",
        everyday=True,
        repeatable=True,
    )


REPORT = (ReportSceneOptions, OutputOptions, RunOptions)
