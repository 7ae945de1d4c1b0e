"""Each algorithm through qgis_process, against the command line."""

import html
import json
import tarfile

import numpy as np
import pyogrio
import pytest
import rasterio
from support import read_legend, read_raster, write_raster


def assert_same_map(ours, theirs):
    assert np.array_equal(read_raster(ours), read_raster(theirs))
    assert read_legend(ours) == read_legend(theirs)
    with rasterio.open(ours) as one, rasterio.open(theirs) as other:
        assert one.profile == other.profile


def test_classify_with_options_a_report_and_confidence(qgis, cli, scene, tmp_path):
    mask = write_raster(tmp_path / "keep.tif", np.tri(96, 128, 40, "uint8"))
    results = qgis.process(
        "isoseg:classify",
        tmp_path,
        INPUT=scene,
        BANDS="1,3",
        CLASSES=3,
        CLASSIFIER="maxlik",
        COG="true",
        EXTENT="400100,401000,4199200,4199900",
        MASK_RASTER=mask,
        OUTPUT="-o $HOME;.tif",
        REPORT="page.html",
        CONFIDENCE="sure.tif",
    )
    options = ["--bands=1,3", "-k3", "--classifier=maxlik", "--cog", "--mask", mask]
    options += ["--bounds=400100,4199200,401000,4199900", "--confidence", tmp_path / "c.tif"]
    assert cli("classify", scene, "-o", tmp_path / "cli.tif", *options)[0] == 0
    assert_same_map(tmp_path / "-o $HOME;.tif", tmp_path / "cli.tif")
    assert np.array_equal(read_raster(tmp_path / "sure.tif"), read_raster(tmp_path / "c.tif"))
    page = (tmp_path / results["REPORT"]).read_text("utf-8")
    assert page == (tmp_path / "-o $HOME;.report.html").read_text("utf-8")


@pytest.mark.parametrize("parameter", ["INPUT", "BAND_LAYERS"])
def test_band_layers_and_an_extent_in_another_crs(qgis, cli, scene, tmp_path, parameter):
    bands = [write_raster(tmp_path / f"b{n}.tif", read_raster(scene, n), nodata=0) for n in (1, 2)]
    extent = "-76.136,-76.128,37.935,37.94 [EPSG:4326]"
    qgis.process("isoseg:classify", **{parameter: bands}, EXTENT=extent, OUTPUT=tmp_path / "q.tif")
    box = ["--bounds=-76.136,37.935,-76.128,37.94", "--bounds-crs=EPSG:4326"]
    assert cli("classify", *bands, *box, "-o", tmp_path / "cli.tif")[0] == 0
    assert_same_map(tmp_path / "q.tif", tmp_path / "cli.tif")


@pytest.mark.parametrize("parameter", ["INPUT", "PRODUCT"])
def test_a_product(qgis, cli, shared, tmp_path, parameter):
    product = folder = shared / "products" / "LT52240631988227CUB02"
    if parameter == "INPUT":
        with tarfile.open(product := tmp_path / f"{folder.name}.tar", "w") as archive:
            for file in folder.iterdir():
                archive.add(file, file.name)
    qgis.process("isoseg:classify", **{parameter: product}, CLASSES=4, OUTPUT=tmp_path / "q.tif")
    assert cli("classify", folder, "-k4", "-o", tmp_path / "cli.tif")[0] == 0
    assert_same_map(tmp_path / "q.tif", tmp_path / "cli.tif")


@pytest.mark.parametrize(
    ("name", "parameters", "options"),
    [
        ("clean", {"MAJORITY": 9, "MIN_AREA": "1ha"}, ["--majority=9", "--min-area=1ha"]),
        ("split", {"CLASS": 2, "CLASSES": 3}, ["--class=2", "-k3"]),
        ("recode", {"LEGEND": "names.csv"}, ["names.csv"]),
    ],
)
def test_edits(qgis, cli, class_map, tmp_path, monkeypatch, name, parameters, options):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "names.csv").write_text("value,name\n1,Low\n2,Low\n")
    qgis.process(f"isoseg:{name}", INPUT=class_map, OUTPUT=tmp_path / "q.tif", **parameters)
    assert cli(name, class_map, *options, "-o", "cli.tif")[0] == 0
    assert_same_map(tmp_path / "q.tif", tmp_path / "cli.tif")
    assert not np.array_equal(read_raster("q.tif"), read_raster(class_map))


@pytest.mark.parametrize(
    ("name", "parameters", "options"), [("points", {"COUNT": 30}, ["-n30"]), ("polygons", {}, [])]
)
def test_vectors(qgis, cli, class_map, tmp_path, name, parameters, options):
    qgis.process(f"isoseg:{name}", INPUT=class_map, OUTPUT=tmp_path / "q.gpkg", **parameters)
    assert cli(name, class_map, *options, "-o", tmp_path / "cli.gpkg")[0] == 0
    ours, theirs = (pyogrio.read_arrow(tmp_path / f"{n}.gpkg", n)[1] for n in ("q", "cli"))
    assert ours.to_pylist() == theirs.to_pylist()


def test_assess(qgis, cli, class_map, tmp_path):
    (tmp_path / "names.csv").write_text("value,name\n1,<script>A & B\n2,<script>A & B\n")
    cli("recode", class_map, tmp_path / "names.csv", "-o", tmp_path / "named.tif")
    cli("clean", tmp_path / "named.tif", "--majority=15", "-o", tmp_path / "truth.tif")
    cli("polygons", tmp_path / "truth.tif", "-o", reference := tmp_path / "truth.gpkg")
    results = qgis.process(
        "isoseg:assess",
        INPUT=class_map,
        REFERENCE=reference,
        FIELD="name",
        MATCH="majority",
        REPORT=tmp_path / "accuracy.html",
    )
    command = ["assess", class_map, reference, "--field=name", "--match=majority"]
    expected = json.loads(cli(*command, "--json")[1])
    assert results["OVERALL_ACCURACY"] == pytest.approx(expected["overall_accuracy"])
    assert results["KAPPA"] == pytest.approx(expected["kappa"])
    page = (tmp_path / "accuracy.html").read_text("utf-8")
    assert "<script>" not in page
    assert cli(*command)[1].rstrip() in html.unescape(page)


def test_recode_from_a_reference_raster(qgis, cli, class_map, tmp_path):
    truth = write_raster(tmp_path / "truth.tif", (read_raster(class_map) + 1) // 2, nodata=0)
    qgis.process(
        "isoseg:recode", INPUT=class_map, REFERENCE_RASTER=truth, OUTPUT=tmp_path / "q.tif"
    )
    assert cli("recode", class_map, "--from", truth, "-o", tmp_path / "cli.tif")[0] == 0
    assert_same_map(tmp_path / "q.tif", tmp_path / "cli.tif")


def test_a_model_chains_temporary_maps(qgis, cli, scene, class_map, tmp_path):
    output = qgis.inside("saved_model", model := tmp_path / "chain.model3")
    qgis.process(model, scene=scene, **{output: tmp_path / "q.tif"})
    assert cli("clean", class_map, "--majority=9", "-o", tmp_path / "cli.tif")[0] == 0
    assert np.array_equal(read_raster(tmp_path / "q.tif"), read_raster(tmp_path / "cli.tif"))
