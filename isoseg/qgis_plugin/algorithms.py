"""One algorithm for each command: which of its arguments are layers, and what it gives back."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputNumber,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterVectorDestination,
    QgsProcessingUtils,
    QgsRasterLayer,
)

from . import layers
from .base import Algorithm, Parameters
from .call import Call
from .command import Run

Kind = Qgis.ProcessingSourceType


def _report_parameter() -> QgsProcessingParameterFileDestination:
    return QgsProcessingParameterFileDestination(
        "REPORT", "Report", "HTML files (*.html)", optional=True, createByDefault=True
    )


def _report_path(call: Call) -> Path | None:
    """Checked before the run, which should not succeed and then fail."""
    if not (name := call.read(call.algorithm.parameterAsFileOutput, "REPORT")):
        return None
    path = Path(name)
    if path.suffix.lower() not in (".html", ".htm"):
        raise QgsProcessingException(f"The report's name must end in .html: {path}")
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise QgsProcessingException(f"Cannot write {path}; choose another folder.")
    return path


def _on_disk(value: Any) -> bool:
    return isinstance(value, str) and os.path.exists(value)  # noqa: PTH110 - It may be any text.


class Classify(Algorithm):
    command, title, result_label = "classify", "Classify a scene (ISODATA)", "Class map"
    main = ("bands", "classes", "mask")
    handled = ("mask", "bounds", "bounds_crs", "report", "confidence")
    advice = (
        "Choose the scene as one layer, as a layer for each band, or as the folder of a Sentinel-2"
        " or Landsat product. The rest can stay as it is."
    )

    def add_inputs(self) -> None:
        self.add(QgsProcessingParameterRasterLayer("INPUT", "Scene", optional=True))
        self.add(
            QgsProcessingParameterMultipleLayers(
                "BAND_LAYERS", "Or one layer for each band", Kind.Raster, optional=True
            )
        )
        folder = Qgis.ProcessingFileParameterBehavior.Folder
        self.add(
            QgsProcessingParameterFile("PRODUCT", "Or a product folder", folder, optional=True)
        )

    def add_more_inputs(self) -> None:
        self.add(QgsProcessingParameterExtent("EXTENT", "Extent", optional=True))
        polygons = [Kind.VectorPolygon]
        self.add(QgsProcessingParameterFeatureSource("MASK", "Mask", polygons, None, True), "mask")
        raster = QgsProcessingParameterRasterLayer("MASK_RASTER", "Raster mask", optional=True)
        self.add(raster, "mask", advanced=True)

    def add_outputs(self) -> None:
        super().add_outputs()
        self.add(_report_parameter(), "report")
        confidence = QgsProcessingParameterRasterDestination(
            "CONFIDENCE", "Confidence", optional=True, createByDefault=False
        )
        self.add(confidence, "confidence", advanced=True)

    def checkParameterValues(
        self, parameters: Parameters, context: QgsProcessingContext
    ) -> tuple[bool, str]:
        """From a script, INPUT may also be a list, a folder or an archive."""
        value = parameters.get("INPUT")
        if isinstance(value, list) or _on_disk(value):
            parameters = parameters | {"INPUT": None}
        return super().checkParameterValues(parameters, context)

    def gather(self, call: Call) -> None:
        call.inputs += self._scene(call)
        call.add_extent("EXTENT")
        if call.given("MASK"):
            # The model names its mask, and split and report read it again.
            call.options.append(f"--mask={call.features('MASK', beside=call.outputs['OUTPUT'])}")
        if call.given("MASK_RASTER"):
            call.options.append(f"--mask={call.raster('MASK_RASTER')}")
        call.add_output("CONFIDENCE", "--confidence")
        self._report = _report_path(call)
        call.options += ["--report"] * bool(self._report)

    def more_results(self, call: Call, run: Run) -> dict[str, Any]:
        if not self._report:
            return {}
        if not (self._report.exists() and self._report.samefile(run.result["report"])):
            shutil.copyfile(run.result["report"], self._report)
        return {"REPORT": self._report.as_posix()}

    def _scene(self, call: Call) -> list[str]:
        chosen = [name for name in ("INPUT", "BAND_LAYERS", "PRODUCT") if call.given(name)]
        if len(chosen) != 1:
            raise QgsProcessingException(
                "Choose a scene, band layers or a product folder: one of the three."
            )
        [name] = chosen
        if name == "PRODUCT":
            return [call.read(self.parameterAsFile, name)]
        value = call.parameters[name]
        if isinstance(value, (list, str)):
            items = value if isinstance(value, list) else [value]
        else:
            items = call.read(self.parameterAsLayerList, name)
        return [self._source(item, call, alone=len(items) == 1) for item in items]

    def _source(self, item: Any, call: Call, *, alone: bool) -> str:
        if isinstance(item, str):
            # QGIS is not asked to open a file: it is slow on products, and writes statistics.
            found = QgsProcessingUtils.mapLayerFromString(item, call.context, False)
            if not isinstance(found, QgsRasterLayer):
                return item
            item = found
        source = layers.raster_source(item)
        for band, value in layers.added_nodata(item):
            call.options.append(f"--exclude={'' if alone else source + ':'}{band}={value}")
        return source


class WithReference(Algorithm):
    """Reference data is features or a raster. Only the first kind has a selection and fields."""

    def add_reference(self, label: str, *, advanced: bool) -> None:
        kinds = [Kind.VectorPoint, Kind.VectorPolygon]
        features = QgsProcessingParameterFeatureSource("REFERENCE", label, kinds, None, True)
        self.add(features, advanced=advanced)
        field = QgsProcessingParameterField("FIELD", "Class field", None, "REFERENCE")
        field.setFlags(field.flags() | Qgis.ProcessingParameterFlag.Optional)
        self.add(field, "field", advanced)
        raster = QgsProcessingParameterRasterLayer(
            "REFERENCE_RASTER", "Or a reference raster", optional=True
        )
        self.add(raster, advanced=advanced)

    def reference(self, call: Call) -> str | None:
        if call.given("REFERENCE") and call.given("REFERENCE_RASTER"):
            raise QgsProcessingException("Choose reference features or a raster, not both.")
        if call.given("REFERENCE_RASTER"):
            return call.raster("REFERENCE_RASTER")
        if not call.given("REFERENCE"):
            return None
        if field := call.text("FIELD"):
            call.options.append(f"--field={field}")
        return call.features("REFERENCE")


class Recode(WithReference):
    command, title, result_label = "recode", "Recode: rename and merge classes", "Recoded map"
    handled = ("from", "field")
    advice = (
        "First name and color the classes in the layer's Symbology panel. Classes with the same"
        " label become one. A legend file or a reference, under the advanced parameters, takes"
        " the place of the labels."
    )

    def add_more_inputs(self) -> None:
        legend = QgsProcessingParameterFile("LEGEND", "Names from a legend file", optional=True)
        self.add(legend, advanced=True)
        self.add_reference("Names from reference points or polygons", advanced=True)

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: Any
    ) -> bool:
        """A layer's renderer belongs to the main thread, on which this runs."""
        layer = self.parameterAsRasterLayer(parameters, "INPUT", context)
        if layer is not None and context.temporaryLayerStore().mapLayer(layer.id()):
            layer.loadDefaultStyle()  # A file, which Processing has opened without its style.
        self._classes = [] if layer is None else layers.symbology(layer)
        return True

    def gather(self, call: Call) -> None:
        super().gather(call)
        if reference := self.reference(call):
            call.options.append(f"--from={reference}")
        if call.given("LEGEND"):
            call.inputs.append(call.read(self.parameterAsFile, "LEGEND"))
        elif not reference:
            call.inputs.append(str(self._legend_of_symbology(call)))
            call.parameters = call.parameters | {"ENCODING": "utf-8"}

    def _legend_of_symbology(self, call: Call) -> Path:
        layer, legend = call.raster_layer("INPUT"), call.scratch / "symbology.csv"
        present = layers.class_values(layer, call.feedback) if self._classes else set()
        if not (classes := [item for item in self._classes if item[0] in present]):
            raise QgsProcessingException(
                f"The layer {layer.name()} has no labels to take; in its Symbology panel, choose"
                " Paletted/Unique values, and name the classes."
            )
        layers.write_legend(legend, classes)
        return legend


class Split(Algorithm):
    command, title, result_label = "split", "Split a class", "Split map"
    main = ("class", "classes")
    required = ("class",)


class Clean(Algorithm):
    command, title, result_label = "clean", "Clean a class map", "Cleaned map"
    main = ("majority", "min_area")


class Points(Algorithm):
    command, title, result_label = "points", "Points for checking a map", "Check points"
    main = ("per_class", "count")

    def add_outputs(self) -> None:
        self.add_output(
            QgsProcessingParameterVectorDestination("OUTPUT", self.result_label, Kind.VectorPoint)
        )


class Assess(WithReference):
    command, title = "assess", "Assess accuracy"
    main = ("match",)
    handled = ("field",)

    def add_inputs(self) -> None:
        super().add_inputs()
        self.add_reference("Reference points or polygons", advanced=False)

    def add_outputs(self) -> None:
        self.add(_report_parameter())
        self.addOutput(QgsProcessingOutputNumber("OVERALL_ACCURACY", "Overall accuracy"))
        self.addOutput(QgsProcessingOutputNumber("KAPPA", "Kappa"))

    def gather(self, call: Call) -> None:
        super().gather(call)
        if not (reference := self.reference(call)):
            raise QgsProcessingException("Choose reference points, polygons or a raster.")
        call.inputs.append(reference)
        self._report = _report_path(call)

    def more_results(self, call: Call, run: Run) -> dict[str, Any]:
        results = {name.upper(): run.result[name] for name in ("overall_accuracy", "kappa")}
        if self._report:
            head = '<!doctype html>\n<meta charset="utf-8">\n<title>Accuracy</title>\n'
            self._report.write_text(head + run.as_html(), "utf-8")
            results["REPORT"] = self._report.as_posix()
        return results


class Polygons(Algorithm):
    command, title, result_label = "polygons", "Polygons from a class map", "Polygons"

    def add_outputs(self) -> None:
        self.add_output(
            QgsProcessingParameterVectorDestination("OUTPUT", self.result_label, Kind.VectorPolygon)
        )


ALGORITHMS = (Classify, Recode, Split, Clean, Points, Assess, Polygons)
