"""The real products and awkward files. Their README gives the counts, which GDAL made."""

import re

import numpy as np
import pytest
import rasterio
from delivered import read_all
from support import read_raster

import isoseg
from isoseg.errors import ModelError

REFUSED = {
    "all_nodata.tif": "no pixel",
    "south_up.tif": "no pixel",
    "complex_int16.tif": "complex",
    "palette.tif": "palette",
    "subdatasets_rgb.nc": "Band3",
    "subdatasets_time.nc": "green",
}
UNDECLARED_FILL = {"int16_undeclared_fill.tif": -9999, "gcp_only.tif": 0}


def placement(path):
    with rasterio.open(path) as dataset:
        points, crs = dataset.gcps
        terms = dataset.rpcs.to_dict() if dataset.rpcs else {}
        rpcs = {k: np.round(v, 9).tolist() for k, v in terms.items() if not k.startswith("err")}
        places = [(p.row, p.col, p.x, p.y) for p in points]
        return dataset.shape, dataset.transform, crs or dataset.crs, places, rpcs


def test_every_awkward_file_gives_a_map_or_one_line(shared, tmp_path, cli):
    counts = re.findall(
        r"^\| (\S+) \|.*\| (\d+) \|$", (shared / "README.md").read_text("utf-8"), re.M
    )
    assert len(counts) >= 40
    for name, count in counts:
        path, output = shared / "awkward" / name, tmp_path / f"{name}.tif"
        code, _, err = cli("classify", path, "-o", output, "-k", 3, "--sample-size", 2000, "-q")
        if name in REFUSED:
            assert (code, err.count("\n"), REFUSED[name] in err) == (1, 1, True), name
            continue
        assert (code, err) == (0, ""), name
        fill = (read_raster(path) == UNDECLARED_FILL[name]).sum() if name in UNDECLARED_FILL else 0
        assert np.count_nonzero(read_raster(output)) == int(count) - fill, name
        assert placement(output) == placement(path), name


@pytest.mark.parametrize(
    ("pattern", "options", "count"),
    [
        ("LC08*008059*", {}, 21_334),
        ("LC08*008059*", {"keep_clouds": True}, 181_680),
        ("LC08*017036*", {}, 0),
        ("LT5*", {}, 310 * 287),
        ("*.SAFE", {"cloud_buffer": 0}, 597_235),
    ],
)
def test_products_have_their_clear_pixels(shared, pattern, options, count):
    assert read_all(next((shared / "products").glob(pattern)), **options)[2].sum() == count


@pytest.mark.parametrize("pattern", ["LC08*008059*", "LT5*", "S2B*"])
def test_vegetation_has_its_usual_reflectance(shared, pattern):
    _, values, valid = read_all(next((shared / "products").glob(pattern)), bands="red,nir")
    red, nir = np.median(values[:, valid], axis=1)
    assert 0.02 < red < 0.06
    assert 0.2 < nir < 0.45


def test_a_wet_season_model_is_refused_on_the_dry_season(shared, tmp_path):
    wet, dry = (shared / "scenes" / f"chiapas_{year}.tif" for year in (1999, 2002))
    model = isoseg.fit(wet)
    with pytest.raises(ModelError, match="--force"):
        isoseg.classify(dry, tmp_path / "map.tif", model=model, exclude="8=2,4")
    isoseg.classify(dry, tmp_path / "map.tif", model=model, exclude="8=2,4", force=True)
    assert np.array_equal(read_raster(tmp_path / "map.tif") > 0, read_raster(dry, 8) == 0)
