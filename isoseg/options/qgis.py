"""Options for installing the QGIS plugin."""

from dataclasses import dataclass

from isoseg.options import parsers
from isoseg.options.base import Options, option
from isoseg.options.output import OutputOptions


@dataclass(frozen=True)
class InstallOptions(Options):
    title = "QGIS"

    profile: str | None = option(
        None,
        parsers.path,
        "NAME|FOLDER",
        "The QGIS user profile.  [default: the default one, and the one used last]",
        everyday=True,
    )


@dataclass(frozen=True)
class ZipOptions(OutputOptions):
    output: str = option(
        "isoseg_qgis.zip",
        parsers.path,
        "FILE.zip",
        "The archive to write.",
        short="-o",
        everyday=True,
    )
