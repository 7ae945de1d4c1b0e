"""Gives the command a file for each layer, as QGIS shows that layer now."""

from __future__ import annotations

import csv
import hashlib
import re
from decimal import Decimal
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFeatureRequest,
    QgsFields,
    QgsPalettedRasterRenderer,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)

PLAIN_SOURCE = re.compile(r"([^|]+\.(?:gpkg|shp|geojson|fgb))(?:\|layername=[^|]+)?", re.IGNORECASE)


def raster_source(layer: QgsRasterLayer) -> str:
    if layer.providerType() != "gdal":
        raise QgsProcessingException(
            f"The layer {layer.name()} is not a file; save it first, with Export > Save As."
        )
    return layer.source()


def added_nodata(layer: QgsRasterLayer) -> list[tuple[int, str]]:
    """The bands and values that the layer's Transparency panel marks, and its file does not."""
    return [
        (band, f"{Decimal(values.min()):f}")
        for band in range(1, layer.bandCount() + 1)
        for values in layer.dataProvider().userNoDataValues(band)
        if values.min() == values.max()
    ]


def saved_source(layer: QgsVectorLayer | None) -> str | None:
    """The layer's source, if that is a lasting file which holds just what the layer shows."""
    if layer is None or layer.providerType() != "ogr" or layer.isModified():
        return None
    plain, stored = PLAIN_SOURCE.fullmatch(layer.source()), layer.dataProvider()
    if not plain or layer.subsetString() or layer.crs() != stored.crs():
        return None
    file = Path(plain[1])
    lasting = file.is_file() and not file.is_relative_to(QgsProcessingUtils.tempFolder())
    return layer.source() if lasting and layer.fields().names() == stored.fields().names() else None


def export_features(
    source: QgsProcessingFeatureSource,
    path: Path,
    feedback: QgsProcessingFeedback,
    *,
    attributes: bool,
) -> str:
    """Write a GeoPackage, and return a short digest of its geometries."""
    fields = source.fields() if attributes else QgsFields()
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = "GPKG"
    options.layerOptions = ["FID=exported_fid"]  # Unsaved features have no usable `fid` yet.
    kind, crs = QgsWkbTypes.linearType(source.wkbType()), source.sourceCrs()
    writer = QgsVectorFileWriter.create(
        str(path), fields, kind, crs, QgsCoordinateTransformContext(), options
    )
    digest, count = hashlib.sha256(crs.toWkt().encode()), 0
    unchecked = Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks
    try:
        for feature in source.getFeatures(QgsFeatureRequest(), unchecked):
            if feedback.isCanceled():
                raise QgsProcessingException("Canceled. Nothing was written.")
            copy, geometry = QgsFeature(fields), feature.geometry()
            geometry.convertToStraightSegment()
            copy.setGeometry(geometry)
            copy.setAttributes(feature.attributes() if attributes else [])
            if not writer.addFeature(copy):
                raise QgsProcessingException(f"Cannot write {path}: {writer.errorMessage()}")
            digest.update(bytes(geometry.asWkb()))
            count += 1
    finally:
        del writer  # This closes the file.
    if not count:
        raise QgsProcessingException(
            f"The layer {source.sourceName()} gives no feature; check its filter and selection."
        )
    return digest.hexdigest()[:8]


def symbology(layer: QgsRasterLayer) -> list[tuple[int, str, str]]:
    """The value, label and color of each class in the layer's Symbology panel."""
    renderer = layer.renderer()
    if not isinstance(renderer, QgsPalettedRasterRenderer):
        return []
    return [(int(item.value), item.label, item.color.name()) for item in renderer.classes()]


def class_values(layer: QgsRasterLayer, feedback: QgsProcessingFeedback) -> set[int]:
    """A palette may list values that the map lacks, such as all 256 of a color table."""
    table = layer.attributeTable(1)
    names = [field.name for field in table.fields()] if table else []
    if names[:4] == ["value", "name", "color", "pixels"]:  # isoseg's own, which saves a scan.
        return {int(row[0]) for row in table.data()}
    feedback.setProgressText("Finding the classes")
    found = QgsPalettedRasterRenderer.classDataFromRaster(layer.dataProvider().clone(), 1)
    return {int(item.value) for item in found}


def write_legend(path: Path, classes: list[tuple[int, str, str]]) -> None:
    rows: list[tuple[object, str, str]] = [("value", "name", "color")]
    for value, label, color in classes:
        # The apostrophe that marks text in a spreadsheet; recode takes it off again.
        guard = "'" if label.strip().startswith(tuple("=+-@'")) else ""
        rows.append((value, guard + label.strip(), color))
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
