"""The steps from a model and an open scene to a map, which several commands share."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.windows import Window

from isoseg import progress
from isoseg.classmap.files import write_map
from isoseg.classmap.geotiff import write_geotiff
from isoseg.classmap.legend import Legend
from isoseg.model.labeling import NO_CONFIDENCE, Labeler
from isoseg.model.model import Model
from isoseg.model.statistics import Statistics
from isoseg.options.output import MapOptions
from isoseg.scene.plan import Reading
from isoseg.scene.sampling import no_valid_pixel


@dataclass(frozen=True)
class MapResult:
    """What a command that writes a class map returns."""

    path: Path
    legend: Legend
    model: Model | None = None

    def summary(self) -> dict[str, Any]:
        """As --json prints it."""
        summary = {"map": str(self.path), "classes": self.legend.records()}
        return summary | (self.model.fit.summary() if self.model else {})


def write_classified(
    reading: Reading,
    model: Model,
    path: Path,
    options: MapOptions,
    *,
    confidence: Path | None = None,
    check_fit: bool = False,
) -> Legend:
    """Classify every tile into the GeoTIFF at `path`, and return the map's legend."""
    scene = reading.scene
    total: Statistics | None = None

    def tiles() -> Iterator[tuple[Window, np.ndarray]]:
        nonlocal total
        labeled = reading.workers.map(Labeler(scene, model, bool(confidence)), reading.windows)
        for tile in progress.track(labeled, "Classifying", len(reading.windows)):
            total = total + tile.statistics if total else tile.statistics
            if tile.confidence is not None:
                second.write(tile.window, tile.confidence)
            yield tile.window, tile.labels

    with ExitStack() as stack:
        if confidence:
            writing = write_geotiff(confidence, scene.grid, options, nodata=NO_CONFIDENCE)
            second = stack.enter_context(writing)
        tally = write_map(path, scene.grid, model.classes, tiles(), options)

    if not total or not total.valid:
        raise no_valid_pixel(scene)
    if check_fit:
        total.check_fit(model, scene.bands, scene.name)
    names = [band.name for band in scene.bands[: len(model.bands)]]
    return tally.legend(model.classes, names, total.spectra(scene.bands))
