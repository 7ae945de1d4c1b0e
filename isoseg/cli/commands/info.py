from typing import Any

import click

import isoseg
from isoseg.cli.building import command
from isoseg.cli.console import Console
from isoseg.options.scene import SceneOptions


@command(SceneOptions)
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
def info(console: Console, **options: Any) -> None:
    """Show the bands, grid and masks of a scene.

    INPUT is a raster, a product folder, or the band files of one scene. What is shown is what
    classify would use, given the same options.
    """
    summary = isoseg.info(**options).summary()
    console.result(summary, lambda: _show(summary))


def _show(scene: dict[str, Any]) -> None:
    from rich.console import Console as Screen
    from rich.table import Table

    click.echo(scene["name"])
    _section("Grid", _grid_lines(scene))
    click.echo(f"\nBands ({scene['dtype']}; value = stored x scale + offset)")
    table = Table("", "Name", "Role", "Scale", "Offset", box=None)
    for band in scene["bands"]:
        scaling = f"{band['scale']:.6g}", f"{band['offset']:.6g}"
        table.add_row(f" {band['number'] or ''}", band["name"], band["role"] or "", *scaling)
    Screen(markup=False, emoji=False, highlight=False).print(table)
    _section("Not used", [f"{name}: {why}" for name, why in scene["unused"].items()])
    _section("Masked", scene["masks"] or ["nothing"])
    _section("Notes", scene["notes"])


def _grid_lines(scene: dict[str, Any]) -> list[str]:
    crs = scene["crs"] or "none"
    lines = [f"Size: {scene['width']:,} x {scene['height']:,} pixels"]
    lines.append("CRS: " + (crs.split('"')[1] if '"' in crs else crs))  # Of WKT, only the name.
    if scene["transform"]:
        _, skew, _, _, down, _ = scene["transform"]
        turned = ", rotated" if skew else ", south up" if down > 0 else ""
        lines.append("Pixel: {:.6g} x {:.6g}".format(*scene["resolution"]) + turned)
        lines.append("Bounds: " + ",".join(f"{value:.10g}" for value in scene["bounds"]))
    if scene["gcps"]:
        lines.append(f"Placed by {scene['gcps']} ground control points")
    return lines + ["Placed by RPCs"] * scene["rpcs"]


def _section(title: str, lines: list[str]) -> None:
    if lines:
        click.echo("\n  ".join([f"\n{title}", *lines]))
