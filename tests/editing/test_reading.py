import numpy as np
import pytest
import rasterio
from rasterio.windows import Window
from support import patchwork, read_legend, read_raster, write_raster

import isoseg
from isoseg.classmap.reading import open_map
from isoseg.errors import InputError

PATTERN = np.kron([[0, 1, 2], [2, 3, 0]], np.ones((4, 4), int))
FOREIGN = [
    ("uint8", [0, 7, 200], 255),
    ("int8", [-5, 0, 100], -128),
    ("uint16", [0, 311, 65000], 9999),
    ("int16", [-300, 0, 512], -9999),
    ("uint32", [1, 70_000, 4_000_000_000], 0),
    ("int64", [-(2**40), 0, 2**40], -1),
    ("float32", [0, 3, 1000], np.nan),
    ("float64", [-2, 0, 5], -3.4e38),
]


@pytest.mark.parametrize(("dtype", "values", "nodata"), FOREIGN)
def test_another_programs_values_are_read_and_kept(tmp_path, dtype, values, nodata):
    stored = np.array([nodata, *values], dtype)[PATTERN]
    path = write_raster(tmp_path / "in.tif", stored, nodata=nodata)
    found = open_map(path)
    assert [row.value for row in found.legend.rows] == values
    assert [row.pixels for row in found.legend.rows] == [16, 32, 16]
    assert found.legend.rows[1].area_ha == pytest.approx(0.32, rel=0.002)
    assert (found.read(Window(0, 0, 12, 8)) == PATTERN).all()

    speckled = stored.copy()
    speckled[1, 9] = values[0]
    write_raster(path, speckled, nodata=nodata)
    result = isoseg.clean(path, tmp_path / "out.tif", min_area=2)
    with rasterio.open(result.path) as dataset:
        np.testing.assert_array_equal(dataset.read(1), stored, strict=True)
        assert ((dataset.read_masks(1) > 0) == (PATTERN > 0)).all()
    assert [int(row["value"]) for row in read_legend(result.path)] == values
    assert open_map(result.path).legend == result.legend


def test_zero_is_a_class_without_nodata_and_a_mask_becomes_nodata(tmp_path):
    path = write_raster(tmp_path / "in.tif", PATTERN.astype("uint8"))
    with rasterio.open(isoseg.clean(path, tmp_path / "a.tif", min_area=2).path) as dataset:
        assert dataset.nodata is None
        assert (dataset.read(1) == PATTERN).all()

    with rasterio.open(path, "r+") as dataset:
        dataset.write_mask(PATTERN != 3)
    with rasterio.open(isoseg.clean(path, tmp_path / "b.tif", min_area=2).path) as dataset:
        assert ((dataset.read_masks(1) > 0) == (PATTERN != 3)).all()
        assert (dataset.read(1) == PATTERN)[PATTERN != 3].all()


def test_names_and_colors_come_from_gdals_tables(tmp_path):
    path = write_raster(tmp_path / "in.tif", PATTERN.astype("uint8"), nodata=0)
    with rasterio.open(path, "r+") as dataset:
        dataset.write_colormap(1, {1: (1, 2, 3), 2: (4, 5, 6), 3: (7, 8, 9)})
    field = '<FieldDefn index="{}"><Name>{}</Name><Type>{}</Type><Usage>0</Usage></FieldDefn>'
    (tmp_path / "in.tif.aux.xml").write_text(
        '<PAMDataset><PAMRasterBand band="1"><CategoryNames><Category/><Category>Lake</Category>'
        "</CategoryNames><GDALRasterAttributeTable>"
        f"{field.format(0, 'VALUE', 0)}{field.format(1, 'Cover', 2)}"
        '<Row index="0"><F>3</F><F>Town</F></Row></GDALRasterAttributeTable>'
        "</PAMRasterBand></PAMDataset>"
    )
    found = [(row.name, row.color) for row in open_map(path).legend.rows]
    assert found == [("Lake", "#010203"), ("Class 2", "#040506"), ("Town", "#070809")]


def test_a_painted_map_is_counted_again_and_loses_its_spectra(classified):
    assert open_map(classified).legend.bands == ("a", "b", "c")
    labels = read_raster(classified)
    labels[:3] = 9
    with rasterio.open(classified, "r+") as dataset:
        dataset.write(labels, 1)
    legend = open_map(classified).legend
    assert {row.value: row.pixels for row in legend.rows} == {
        value: (labels == value).sum() for value in (1, 2, 3, 4, 9)
    }
    assert legend.bands == ()


@pytest.mark.parametrize(
    ("pixels", "message"),
    [
        (np.ones((3, 4, 4), "uint8"), "3 bands"),
        (np.full((4, 4), 0.5, "float32"), "fractions"),
        (np.arange(256, dtype="int16").reshape(16, 16), "more than 255"),
        (np.full((4, 4), np.nan, "float32"), "no valid pixel"),
    ],
)
def test_other_rasters_are_refused(tmp_path, pixels, message):
    with pytest.raises(InputError, match=message):
        open_map(write_raster(tmp_path / "in.tif", pixels))


@pytest.mark.parametrize("fate", ["lost", "of an earlier map"])
def test_names_and_colors_outlive_the_attribute_table(tmp_path, fate):
    scene = write_raster(tmp_path / "scene.tif", patchwork()[0])
    first = isoseg.classify(scene, tmp_path / "first.tif", classes=4)
    (tmp_path / "names.csv").write_text(
        'value,name,color\n1,"<Forêt> & ""eau""",#123456\n', "utf-8"
    )
    named = isoseg.recode(first.path, tmp_path / "names.csv", tmp_path / "named.tif")
    (tmp_path / "named.tif.aux.xml").unlink()
    if fate != "lost":
        (tmp_path / "first.tif.aux.xml").rename(tmp_path / "named.tif.aux.xml")
    row = open_map(named.path).legend.rows[0]
    assert (row.name, row.color) == ('<Forêt> & "eau"', "#123456")
