"""Layers in a running QGIS, through PyQGIS."""

from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
from support import read_legend, read_raster, write_raster

import isoseg


def classes_of(path):
    return [[int(row["value"]), row["name"], row["color"]] for row in read_legend(path)]


def test_the_command_lines_files_open_styled(qgis, class_map, tmp_path):
    (tmp_path / "names.csv").write_text('value,name\n1,"Forêt <b> & ""co"""\n2,水\n', "utf-8")
    named = isoseg.recode(class_map, tmp_path / "names.csv", tmp_path / "named.tif").path
    isoseg.polygons(named, tmp_path / "cover.gpkg")
    found, classes = qgis.inside("opened", named, tmp_path / "cover.gpkg"), classes_of(named)
    labels = read_raster(named)
    assert found["palette"] == found["categories"] == classes
    assert found["corner_alpha"] == 0
    assert found["middle_color"] == classes[labels[44, 60] - 1][2]
    assert found["table_valid"]
    assert found["table"] == [[*item, (labels == item[0]).sum()] for item in classes]


def test_temporary_results_load_styled_and_progress_moves(qgis, scene, class_map):
    found = qgis.inside("temporary_results", scene)
    assert found["palette"] == found["categories"] == classes_of(class_map)
    steps = found["steps"]
    assert steps == sorted(steps) and len(set(steps)) > 3 and steps[-1] == 100
    assert found["imported"] == []


def test_a_replaced_map_shows_its_new_classes(qgis, scene, tmp_path):
    palettes = qgis.inside("replaced", scene, output := tmp_path / "map.tif")
    assert len(classes_of(output)) == 2
    assert palettes == [classes_of(output)] * len(palettes)
    # GDAL saves a closing layer's statistics, with the attribute table as it once read it.
    assert len(list(ElementTree.parse(f"{output}.aux.xml").iter("Row"))) == 2


@pytest.mark.parametrize("count", [1, 2])
def test_nodata_that_was_set_on_the_layer(qgis, scene, tmp_path, count):
    pixels = read_raster(scene)
    pixels[30:33, 50:57] = 777
    files = [write_raster(tmp_path / f"b{n}.tif", pixels, nodata=0) for n in range(count)]
    qgis.inside("with_nodata", files, 777, tmp_path / "map.tif")
    assert np.array_equal(read_raster(tmp_path / "map.tif") == 0, np.isin(pixels, (0, 777)))


@pytest.mark.parametrize("foreign", [False, True])
def test_recode_takes_the_symbology(qgis, class_map, tmp_path, foreign):
    before = read_raster(class_map)
    source = write_raster(tmp_path / "other.tif", before, nodata=0) if foreign else class_map
    labels = [
        [1, 'Forêt, "old"', "#112233"],
        [2, "=1+1", "#445566"],
        [3, 'Forêt, "old"', "#112233"],
        [4, "'-<b>", "#778899"],
        [9, "Not in the map", "#000000"],
    ]
    shown = qgis.inside("relabeled", source, labels, output := tmp_path / "recoded.tif")
    assert shown == [labels[0], labels[1], labels[3]]
    assert np.array_equal(read_raster(output), np.where(before == 3, 1, before))


def test_masks_are_what_qgis_shows(qgis, scene, tmp_path):
    assert "check its filter and selection" in qgis.inside("masked", scene, tmp_path)
    columns = {"scratch": (8, 72), "saved": (8, 72), "selected": (8, 40)}
    columns |= {"filtered": (40, 72), "unsaved": (8, 100)}
    for name, (first, last) in columns.items():
        with rasterio.open(tmp_path / f"{name}.tif") as dataset:
            rows, kept = dataset.read(1).nonzero()
            kept += round((dataset.bounds.left - 400_000) / 10)
        assert (kept.min(), kept.max() + 1, len(rows)) == (first, last, 96 * (last - first)), name
    assert not [*tmp_path.glob("saved.mask*"), *tmp_path.glob("empty*")]
    # QGIS has ended, and the map's model still finds its mask.
    split = isoseg.split(tmp_path / "unsaved.tif", tmp_path / "split.tif", class_=1)
    assert len(split.legend.rows) == 4


def test_assess_reads_unsaved_labels(qgis, class_map):
    accuracy, page = qgis.inside("unsaved_points", class_map)
    assert accuracy == pytest.approx(1)
    assert "from 20 samples" in page and "weighted by stratum" in page


@pytest.mark.parametrize("abruptly", [False, True])
def test_cancel_leaves_nothing(qgis, scene, tmp_path, abruptly):
    message, during, children = qgis.inside("canceled", scene, tmp_path, abruptly)
    assert message.startswith("Canceled")
    assert any(name.startswith(".isoseg-") for name in during)
    assert any(name.startswith("map.mask-") for name in during)
    assert children == ""
    assert list(tmp_path.iterdir()) == []


def test_failures_say_why(qgis, cli, scene, tmp_path):
    (tmp_path / "taken.qml").write_text("mine")
    bands, classes, no_scene, no_labels, taken, *missing = qgis.inside("failures", scene, tmp_path)
    for message, option in (bands, "--bands=--help"), (classes, "-k9:3"):
        assert cli("classify", scene, option, "-o", tmp_path / "m.tif")[2] == f"Error: {message}\n"
    assert "Choose a scene" in no_scene
    assert "Paletted/Unique values" in no_labels
    assert "taken.qml exists" in taken
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    for message, cause in zip(missing, ["is not at", "did not start", "not found"], strict=True):
        assert cause in message and "pipx install" in message and "Providers > isoseg" in message
