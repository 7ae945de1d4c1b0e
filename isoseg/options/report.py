"""Options for the picture and the report of a map."""

from dataclasses import dataclass

from isoseg.options.base import Options, switch


@dataclass(frozen=True)
class ReportOptions(Options):
    title = "Report"

    report: bool = switch(
        "Also write MAP.png and MAP.report.html, to see and name the classes.", everyday=True
    )
