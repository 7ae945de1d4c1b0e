from pathlib import Path
from typing import Any

import click

from isoseg.cli import plugin
from isoseg.cli.building import command
from isoseg.cli.console import Console
from isoseg.options.qgis import InstallOptions, ZipOptions


@command(InstallOptions)
def install(console: Console, **options: Any) -> None:
    """Put the plugin in your QGIS profile, or update it there."""
    profiles = plugin.find_profiles(InstallOptions.pick(options).profile)
    folders = [str(plugin.install_plugin(profile)) for profile in profiles]

    def show() -> None:
        for folder in folders:
            click.echo(f"Installed the plugin in {folder}")
        click.echo(
            "To enable it, restart QGIS, open Plugins > Manage and Install Plugins > Installed,\n"
            "and tick isoseg. Its algorithms are then in Processing > Toolbox.\n"
            f"Without a window: qgis_process plugins enable {plugin.NAME}"
        )

    console.result({"plugin": plugin.NAME, "folders": folders}, show)


@command(ZipOptions)
def archive(console: Console, **options: Any) -> None:
    """Build the archive for QGIS's plugin manager."""
    chosen = ZipOptions.pick(options)
    plugin.zip_plugin(Path(chosen.output), overwrite=chosen.overwrite)
    advice = "In QGIS, open Plugins > Manage and Install Plugins > Install from ZIP."
    console.result(
        {"plugin": plugin.NAME, "output": chosen.output},
        lambda: click.echo(f"Wrote {chosen.output}. {advice}"),
    )


qgis = click.Group(
    "qgis", {"install": install, "zip": archive}, help="Add isoseg to QGIS's Processing toolbox."
)
