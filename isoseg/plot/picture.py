"""The map with its legend and scale bar, as a picture for a document."""

import logging
import math
import textwrap
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, NoNorm
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.patches import Patch, Rectangle

from isoseg.classmap.legend import Legend
from isoseg.classmap.styles import xml_text
from isoseg.plot.preview import Preview

log = logging.getLogger("isoseg")

SIDE = 6.4  # Inches, of the map's longer side.
DPI = 200
LEGEND_ROWS = 32
INK = "#1f2933"
# matplotlib's own font lacks the scripts of East Asia, for which each system has one of these.
FALLBACK_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")


def write_picture(path: Path, preview: Preview) -> None:
    figure = map_figure(preview)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        settings: dict[str, Any] = {"facecolor": "white", "pil_kwargs": {"compress_level": 3}}
        figure.savefig(path, format="png", dpi=DPI, bbox_inches="tight", **settings)
    if any("Glyph" in str(warning.message) for warning in caught):
        log.warning("No installed font has all letters of the class names in %s.", path.name)


def map_figure(preview: Preview) -> Figure:
    """The map fills the figure. The rest lies outside it: save with `bbox_inches="tight"`."""
    aspect, legend = preview.aspect(), preview.map.legend
    width, height = SIDE * min(aspect, 1), SIDE / max(aspect, 1)
    figure = Figure(figsize=(max(width, 0.02), max(height, 0.02)))
    ax = figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[])
    palette = np.full((256, 3), 255, np.uint8)
    palette[list(preview.map.codes)] = [row.rgb for row in legend.rows]
    # Resampling the codes, and not their colors, saves time and memory.
    ax.imshow(
        preview.upright(preview.codes),
        ListedColormap(palette / 255),
        NoNorm(),
        aspect="auto",
        interpolation="nearest",
        interpolation_stage="data",
        origin="upper",
    )
    ax.spines[:].set(color=INK, linewidth=0.6)
    _draw_legend(ax, legend)
    if ground := preview.ground_size():
        _draw_scale_bar(ax, ground[0], figure.get_figheight())
    return figure


def _draw_legend(ax: Axes, legend: Legend) -> None:
    installed = set(fontManager.get_font_names())
    fonts = ["DejaVu Sans", *(name for name in FALLBACK_FONTS if name in installed)]
    entries = [
        textwrap.fill(f"{row.value}  {xml_text(row.name)}  ({row.percent:.1f}%)", 48)
        for row in legend.rows
    ]
    box = ax.legend(
        [Patch(facecolor=row.color, edgecolor=INK, linewidth=0.3) for row in legend.rows],
        entries,
        loc="upper left",
        bbox_to_anchor=(1 + 0.2 * ax.figure.dpi / ax.bbox.width, 1),
        borderpad=0,
        borderaxespad=0,
        ncols=math.ceil(len(entries) / LEGEND_ROWS),
        frameon=False,
        handlelength=1.6,
        handleheight=1.1,
        labelcolor=INK,
        prop={"family": fonts, "size": 11 if len(entries) <= 22 else 9},
    )
    for text in box.get_texts():
        text.set(parse_math=False, usetex=False)


def _draw_scale_bar(ax: Axes, map_meters: float, map_inches: float) -> None:
    """Below the map, in two halves, as long as a round number near a quarter of its width."""
    power = 10.0 ** math.floor(math.log10(map_meters / 3))
    meters = max(n * power for n in (1, 2, 5) if n * power <= map_meters / 2.99)
    length, inch = meters / map_meters, 1 / map_inches
    place: dict[str, Any] = {"transform": ax.transAxes, "clip_on": False}
    for half, color in enumerate((INK, "white")):
        corner = half * length / 2, -0.24 * inch
        ax.add_patch(Rectangle(corner, length / 2, 0.07 * inch, fc=color, ec=INK, lw=0.6, **place))
    label = f"{meters / 1000:,g} km" if meters >= 1000 else f"{meters:g} m"
    label += " at the center" * (map_meters > 1e6)
    ax.text(length, -0.21 * inch, f"  {label}", va="center", size=10, color=INK, **place)
