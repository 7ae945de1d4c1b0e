"""The report as one HTML file. Python finds the figures, and the page's script draws them."""

import base64
import io
import math
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from isoseg.classmap.legend import FORMULA_STARTS, Legend
from isoseg.model.model import Model
from isoseg.plot.preview import Preview, ScenePreview
from isoseg.plot.reproducing import classify_command, recode_command
from isoseg.plot.similarity import dendrogram, jeffries_matusita
from isoseg.version import __version__

WORTH_MERGING = 1.7


def render_page(preview: Preview, model: Model | None, scene: ScenePreview | None) -> str:
    files, legend = preview.map.files, preview.map.legend
    csv_name = f"{files.map.stem}.edited.csv"
    bands, spectra = _spectra(legend, scene)
    means = np.array([spectrum["mean"] for spectrum in spectra])
    data = {
        "classes": [{"value": r.value, "name": r.name, "color": r.color} for r in legend.rows],
        "codes": preview.map.codes,
        "pixels": _base64(zlib.compress(preview.upright(preview.codes).tobytes(), 3)),
        "bands": bands,
        "spectra": spectra,
        "tree": dendrogram(means) if len(spectra) > 1 else None,
        "separability": _separability(legend, scene),
        "worthMerging": WORTH_MERGING,
        "history": _history(model),
        "csvName": csv_name,
        "formulaStarts": FORMULA_STARTS,
    }
    templates = Environment(
        loader=PackageLoader("isoseg.plot"), autoescape=True, undefined=StrictUndefined
    )
    areas = [row.area_ha for row in legend.rows if row.area_ha is not None]
    return templates.get_template("report.html").render(
        data=data,
        title=files.map.name,
        rows=legend.rows,
        grid=preview.grid,
        step=preview.step,
        shape=preview.codes.shape,
        aspect=preview.aspect(),
        hectares=sum(areas) if areas else None,
        scene=scene,
        image=scene and _jpeg(preview.upright(scene.image)),
        fit=model and model.fit,
        command=model and classify_command(model, files),
        recode=recode_command(files, csv_name),
        version=__version__,
    )


def _spectra(legend: Legend, scene: ScenePreview | None) -> tuple[Iterable[str], list[Any]]:
    """The legend's own, or those of the sample where a later step has lost them."""
    found: dict[int, Any] = {row.value: (row.mean, row.std) for row in legend.rows if row.mean}
    bands = legend.bands
    if scene and not scene.samples.keys() <= found.keys():
        sampled = {v: (part.mean(axis=0), part.std(axis=0)) for v, part in scene.samples.items()}
        found, bands = sampled | found, scene.band_names
    return bands, [
        {"value": value, "mean": _rounded(mean, 6), "std": _rounded(std, 3)}
        for value, (mean, std) in sorted(found.items())
    ]


def _separability(legend: Legend, scene: ScenePreview | None) -> list[Any] | None:
    """The lower triangle, in the legend's order."""
    if scene is None or len(scene.samples) < 2:
        return None
    none = np.empty((0, len(scene.band_names)))
    matrix = jeffries_matusita([scene.samples.get(row.value, none) for row in legend.rows])
    return [_rounded(row[:index].round(2), 3) for index, row in enumerate(matrix)]


def _history(model: Model | None) -> list[dict[str, Any]]:
    return [
        {
            "number": step.number,
            "classes": len(step.sizes),
            "inertia": _rounded([step.inertia], 5)[0],
            # Labels cannot be compared across a change in the set of classes.
            "changed": round(100 * step.changed, 3) if step.changed < 1 else None,
            "events": Counter(event.kind for event in step.events),
        }
        for step in (model.history if model else ())
    ]


def _rounded(figures: Iterable[float], digits: int) -> list[float | None]:
    return [float(f"{x:.{digits}g}") if math.isfinite(x) else None for x in figures]


def _jpeg(image: np.ndarray) -> str:
    file = io.BytesIO()
    # A small image is shown enlarged, where compression would show.
    quality = 95 if image.size < 2_000_000 else 80
    Image.fromarray(np.ascontiguousarray(image)).save(file, "JPEG", quality=quality)
    return _base64(file.getvalue())


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
