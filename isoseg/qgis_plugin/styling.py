"""Shows each result in its own style, also where it replaces a file that is open."""

from pathlib import Path
from typing import Any, ClassVar

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsProject,
)
from qgis.PyQt.QtCore import QThread


class Styler(QgsProcessingLayerPostProcessorInterface):
    # QGIS holds only the C++ half of each, and would lose the method below.
    alive: ClassVar[list["Styler"]] = []

    def postProcessLayer(self, layer: QgsMapLayer, context: Any, feedback: Any) -> None:
        layer.loadDefaultStyle()
        layer.triggerRepaint()


def style_when_loaded(outputs: list[Path], context: QgsProcessingContext) -> None:
    """Processing opens a result without its style."""
    for destination in context.layersToLoadOnCompletion():
        if Path(destination) in outputs:
            Styler.alive.append(styler := Styler())
            context.layerToLoadOnCompletionDetails(destination).setPostProcessor(styler)


def reopen_layers(output: Path, project: QgsProject) -> None:
    """Make the layers of a replaced file show the new one."""
    if project.thread() != QThread.currentThread():
        return
    every = project.mapLayers().values()
    stale = [layer for layer in every if Path(layer.source().partition("|")[0]) == output]
    if not stale:
        return
    # As GDAL closes the old raster it saves its statistics, and the old classes with them.
    sidecar = Path(f"{output}.aux.xml")
    written = sidecar.read_bytes() if sidecar.exists() else None
    for layer in stale:
        layer.reload()
    if written is not None:
        sidecar.write_bytes(written)
    for layer in stale:
        layer.setDataSource(layer.source(), layer.name(), layer.providerType())
        layer.loadDefaultStyle()
        layer.triggerRepaint()
