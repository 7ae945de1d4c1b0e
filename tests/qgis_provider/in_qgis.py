"""What a user does in QGIS. It runs in QGIS's Python: in_qgis.py FUNCTION ARGUMENTS_AS_JSON."""

import json
import os
import subprocess
import sys
from pathlib import Path

import qgis.core as core
from qgis.PyQt.QtCore import QCoreApplication, QSize, Qt
from qgis.PyQt.QtGui import QColor

QCoreApplication.setOrganizationName("QGIS")
QCoreApplication.setApplicationName("QGIS3")
application = core.QgsApplication([], True)
application.initQgis()

import isoseg_qgis  # noqa: E402
import processing  # noqa: E402
from processing.core.ProcessingConfig import ProcessingConfig  # noqa: E402

plugin = isoseg_qgis.classFactory(None)
plugin.initProcessing()
project = core.QgsProject.instance()


def run(name, feedback=None, **parameters):
    return processing.run(f"isoseg:{name}", parameters, feedback=feedback)


def load(name, **parameters):
    """Run it as the dialog does, and return the layer that the user gets."""
    before = set(project.mapLayers())
    results = processing.runAndLoadResults(f"isoseg:{name}", parameters)
    [layer] = [project.mapLayer(key) for key in set(project.mapLayers()) - before] or [None]
    return layer, results


def failure(name, feedback=None, **parameters):
    try:
        run(name, feedback, **parameters)
    except core.QgsProcessingException as error:
        return str(error)


def palette(layer):
    return [[item.value, item.label, item.color.name()] for item in layer.renderer().classes()]


def categories(layer):
    found = layer.renderer().categories()
    return [[int(item.value()), item.label(), item.symbol().color().name()] for item in found]


def opened(class_map, polygons):
    layer = core.QgsRasterLayer(class_map, "map")
    settings = core.QgsMapSettings()
    settings.setLayers([layer])
    settings.setExtent(layer.extent())
    settings.setOutputSize(QSize(layer.width(), layer.height()))
    settings.setBackgroundColor(QColor(0, 0, 0, 0))
    job = core.QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    image, table = job.renderedImage(), layer.attributeTable(1)
    return {
        "palette": palette(layer),
        "corner_alpha": image.pixelColor(3, 3).alpha(),
        "middle_color": image.pixelColor(60, 44).name(),
        "table_valid": table.isValid()[0],
        "table": [row[:4] for row in table.data()],
        "categories": categories(core.QgsVectorLayer(polygons, "polygons")),
    }


def temporary_results(scene):
    feedback, steps = core.QgsProcessingFeedback(), []
    feedback.progressChanged.connect(steps.append)
    run("classify", feedback, INPUT=scene, CLASSES=4, OUTPUT="TEMPORARY_OUTPUT")
    source = project.addMapLayer(core.QgsRasterLayer(scene, "scene"))
    layer, _ = load("classify", INPUT=source.id(), CLASSES=4, OUTPUT="TEMPORARY_OUTPUT")
    polygons, _ = load("polygons", INPUT=layer, OUTPUT="TEMPORARY_OUTPUT")
    return {
        "steps": steps,
        "palette": palette(layer),
        "categories": categories(polygons),
        "imported": [name for name in ("isoseg", "numba", "rasterio") if name in sys.modules],
    }


def replaced(scene, output):
    for classes in (4, 2):
        for layer in project.mapLayers().values():  # As its properties do, when opened.
            kinds = core.Qgis.RasterBandStatistic
            layer.dataProvider().bandStatistics(1, kinds.Min | kinds.Max)
        load("classify", INPUT=scene, CLASSES=classes, OUTPUT=output)
    palettes = [palette(layer) for layer in project.mapLayers().values()]
    load("recode", INPUT=next(iter(project.mapLayers())), OUTPUT="TEMPORARY_OUTPUT")
    project.clear()
    return palettes


def with_nodata(files, value, output):
    found = [core.QgsRasterLayer(file, "scene") for file in files]
    found[-1].dataProvider().setUserNoDataValue(1, [core.QgsRasterRange(value, value)])
    run("classify", INPUT=found if len(found) > 1 else found[0], CLASSES=2, OUTPUT=output)


def relabeled(class_map, labels, output):
    layer = project.addMapLayer(core.QgsRasterLayer(class_map, "map"))
    renderer = core.QgsPalettedRasterRenderer
    classes = [renderer.Class(value, QColor(color), label) for value, label, color in labels]
    layer.setRenderer(renderer(layer.dataProvider(), 1, classes))
    return palette(load("recode", INPUT=layer.id(), OUTPUT=output)[0])


def strip(layer, first, last):
    """A polygon over these columns of the scene."""
    feature = core.QgsFeature(layer.fields())
    box = core.QgsRectangle(400_000 + 10 * first, 4_199_040, 400_000 + 10 * last, 4_200_000)
    feature.setGeometry(core.QgsGeometry.fromRect(box))
    feature["side"] = first
    return feature


def masked(scene, folder):
    """The file has strips over the columns 8 to 40 and 40 to 72."""

    def classify(name, mask):
        run("classify", INPUT=scene, CLASSES=3, MASK=mask, OUTPUT=f"{folder}/{name}.tif")

    scratch = core.QgsVectorLayer("Polygon?crs=EPSG:32618&field=side:integer", "mask", "memory")
    scratch.dataProvider().addFeatures([strip(scratch, 8, 40), strip(scratch, 40, 72)])
    file, options = f"{folder}/strips.gpkg", core.QgsVectorFileWriter.SaveVectorOptions()
    core.QgsVectorFileWriter.writeAsVectorFormatV3(
        scratch, file, project.transformContext(), options
    )
    classify("scratch", scratch)
    layer = project.addMapLayer(core.QgsVectorLayer(file, "strips"))
    classify("saved", layer.id())
    selected = core.QgsProcessingFeatureSourceDefinition(layer.id(), True)
    empty = failure("classify", INPUT=scene, MASK=selected, OUTPUT=f"{folder}/empty.tif")
    layer.selectByExpression("side = 8")
    classify("selected", selected)
    layer.setSubsetString("side = 40")
    classify("filtered", layer.id())
    layer.setSubsetString("")
    layer.startEditing()
    layer.addFeature(strip(layer, 72, 100))
    classify("unsaved", layer.id())
    return empty


def unsaved_points(class_map):
    layer, _ = load("points", INPUT=class_map, PER_CLASS=5, OUTPUT="TEMPORARY_OUTPUT")
    source = core.QgsRasterLayer(class_map, "map")
    names = {value: name for value, name, _ in palette(source)}
    layer.startEditing()
    for feature in layer.getFeatures():
        value, _ = source.dataProvider().sample(feature.geometry().asPoint(), 1)
        feature["reference"] = names[value]
        layer.updateFeature(feature)
    results = run("assess", INPUT=class_map, REFERENCE=layer, REPORT="TEMPORARY_OUTPUT")
    return results["OVERALL_ACCURACY"], Path(results["REPORT"]).read_text()


def canceled(scene, folder, abruptly):
    if abruptly:  # As on Windows.
        subprocess.Popen.terminate = subprocess.Popen.kill
    feedback, seen = core.QgsProcessingFeedback(), []

    def cancel(progress):
        seen.extend(path.name for path in Path(folder).iterdir())
        feedback.cancel()

    feedback.progressChanged.connect(cancel, Qt.ConnectionType.DirectConnection)
    mask = core.QgsVectorLayer("Polygon?crs=EPSG:32618&field=side:integer", "mask", "memory")
    mask.dataProvider().addFeatures([strip(mask, 8, 100)])
    endless = {"RESTARTS": 10**6, "OUTPUT": f"{folder}/map.tif"}
    message = failure("classify", feedback, INPUT=scene, MASK=mask, **endless)
    children = "".join(path.read_text() for path in Path("/proc/self/task").glob("*/children"))
    return message, seen, children


def failures(scene, folder):
    output = f"{folder}/map.tif"
    messages = [
        failure("classify", INPUT=scene, BANDS="--help", OUTPUT=output),
        failure("classify", INPUT=scene, CLASSES="9:3", OUTPUT=output),
        failure("classify", OUTPUT=output),
        failure("recode", INPUT=scene, OUTPUT=output),
        failure("classify", INPUT=scene, OUTPUT=f"{folder}/taken.tif"),
    ]
    for command in (f"{folder}/nowhere", "/bin/false"):
        ProcessingConfig.settings["ISOSEG_COMMAND"].value = command
        messages.append(failure("classify", INPUT=scene, OUTPUT=output))
    ProcessingConfig.settings["ISOSEG_COMMAND"].value = ""
    sys.modules["isoseg_qgis.command"].FOLDER = Path(folder)  # As if installed from the archive.
    return [*messages, failure("classify", INPUT=scene, OUTPUT=output)]


def saved_model(path):
    """Classify, clean and recode, with temporary maps between the steps."""
    source = core.QgsProcessingModelChildParameterSource
    model = core.QgsProcessingModelAlgorithm("chain", "tests")
    scene = core.QgsProcessingParameterRasterLayer("scene")
    model.addModelParameter(scene, core.QgsProcessingModelParameter("scene"))
    given = source.fromModelParameter("scene")
    steps = {"classify": {"CLASSES": 4}, "clean": {"MAJORITY": 9}, "recode": {}}
    for name, values in steps.items():
        child = core.QgsProcessingModelChildAlgorithm(f"isoseg:{name}")
        child.setChildId(name)
        child.addParameterSources("INPUT", [given])
        for key, value in values.items():
            child.addParameterSources(key, [source.fromStaticValue(value)])
        if name == "recode":
            output = core.QgsProcessingModelOutput("result")
            output.setChildId(name)
            output.setChildOutputName("OUTPUT")
            child.setModelOutputs({"result": output})
        model.addChildAlgorithm(child)
        given = source.fromChildOutput(name, "OUTPUT")
    model.updateDestinationParameters()
    model.toFile(path)
    return model.destinationParameterDefinitions()[0].name()


print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))), flush=True)
os._exit(0)  # QGIS may crash while Python takes it apart.
