import base64
import html
import json
import os
import re
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image
from rasterio import Affine
from support import COMMAND, patchwork, read_legend, read_raster, write_raster

import isoseg
from isoseg.classmap.legend import write_csv
from isoseg.classmap.reading import open_map
from isoseg.options.run import RunOptions
from isoseg.plot import preview
from isoseg.plot.picture import map_figure
from isoseg.plot.similarity import jeffries_matusita
from isoseg.scene.opening import reopen_scene
from isoseg.scene.plan import reading


def classified(folder, pixels=None, profile=None, **options):
    pixels = patchwork()[0] if pixels is None else pixels
    scene = write_raster(folder / "it's a $cene.tif", pixels, **profile or {})
    return isoseg.classify(scene, folder / "my map.tif", **{"classes": 4} | options).path


def page_of(map_path):
    return map_path.with_suffix(".report.html").read_text("utf-8")


def data_of(map_path):
    return json.loads(re.search('id="data">(.*?)</script>', page_of(map_path))[1])


def figure_of(map_path):
    return map_figure(preview.Preview(open_map(map_path))).axes[0]


def test_writes_both_files_and_keeps_them(tmp_path, cli):
    path = classified(tmp_path)
    code, out, err = cli("report", path, "--json")
    assert (code, err) == (0, "")
    assert json.loads(out)["report"] == str(tmp_path / "my map.report.html")
    assert not re.search(r"""(src|href)=["'](?!data:)""", page_of(path))
    with Image.open(tmp_path / "my map.png") as picture:
        shown = {"#" + bytes(rgb).hex() for _, rgb in picture.convert("RGB").getcolors(2**24)}
    assert {row["color"] for row in read_legend(path)} <= shown

    assert "--overwrite" in cli("report", path)[2]
    assert cli("report", path, "--overwrite", "-q") == (0, "", "")


@pytest.mark.parametrize("bands", [1, 2, 4, 60])
def test_figures_are_those_of_the_mapped_pixels(tmp_path, bands):
    pixels = np.random.default_rng(0).normal(1000, 100, (bands, 40, 50)).astype("float32")
    pixels[:, :5] = np.nan
    path = classified(tmp_path, pixels)
    isoseg.report(path)
    data, mapped = data_of(path), read_raster(path)
    assert zlib.decompress(base64.b64decode(data["pixels"])) == mapped.tobytes()
    members = [pixels[:, mapped == value].T.astype(float) for value in range(1, 5)]
    means = [spectrum["mean"] for spectrum in data["spectra"]]
    np.testing.assert_allclose(means, [member.mean(axis=0) for member in members], 1e-5)
    expected = jeffries_matusita(members)[3, :3]
    np.testing.assert_allclose(data["separability"][3], expected, atol=0.006)


def test_a_reduced_preview_keeps_map_and_scene_together(tmp_path, monkeypatch):
    monkeypatch.setattr(preview, "LONGEST_SIDE", 100)
    pixels, truth = patchwork(shape=(500, 650))
    path = classified(tmp_path, pixels, {"tiled": True, "blockxsize": 48, "blockysize": 48})
    model, small = (
        isoseg.load_model(path.with_suffix(".model.json")),
        preview.Preview(open_map(path)),
    )
    with reopen_scene(model.source, None) as scene, reading(scene, RunOptions(2, "1M")) as tiles:
        assert len(tiles.windows) > 10
        found = preview.preview_scene(tiles, small, model.bands)
    np.testing.assert_array_equal(small.codes, truth[::7, ::7])
    for value, sample in found.samples.items():
        np.testing.assert_array_equal(sample.T, pixels[:, ::7, ::7][:, small.codes == value])


def edited(path, step):
    output = path.with_name("edited.tif")
    if step == "split":
        return isoseg.split(path, output=output, class_=2, classes=2).path
    if step == "clean":
        return isoseg.clean(path, output=output, majority=9).path
    rows = [[1, "Low"], [2, "Low"]] if step == "merge" else [[1, "Low"]]
    write_csv(path.with_name("names.csv"), [["value", "name"], *rows])
    return isoseg.recode(path, path.with_name("names.csv"), output=output).path


@pytest.mark.skipif(os.name == "nt", reason="runs a POSIX shell")
@pytest.mark.parametrize(
    "case",
    [
        {"classes": (5, 9), "seed": 3, "bands": [3, 1], "features": ["xy"], "change": "2%"},
        {"bounds": (400_100, 4_199_500, 400_900, 4_199_900), "exclude": ["1=500,501"]},
        {"classes": 2, "init": [[500] * 3, [2000] * 3]},
        "rename",
        "merge",
        "split",
        "clean",
    ],
    ids=str,
)
def test_the_command_reproduces_the_map(tmp_path, case):
    if isinstance(case, dict):
        path = classified(tmp_path, **case)
    else:
        path = edited(classified(tmp_path), case)
    isoseg.report(path)
    data = data_of(path)
    assert len(data["spectra"]) == len(data["separability"]) == len(read_legend(path))

    command = html.unescape(re.search('id="command">(.*?)</pre>', page_of(path))[1])
    script = f'isoseg() {{ "$0" {" ".join(COMMAND[1:])} "$@"; }}; {command}'
    subprocess.run(["sh", "-c", script, COMMAND[0]], cwd=tmp_path, check=True)
    again = path.with_stem(f"{path.stem}-again")
    np.testing.assert_array_equal(read_raster(again), read_raster(path))
    assert [row["name"] for row in read_legend(again)] == [r["name"] for r in read_legend(path)]


def test_a_scene_that_has_moved(tmp_path, cli):
    path = classified(tmp_path)
    moved = (tmp_path / "it's a $cene.tif").rename(tmp_path / "moved.tif")
    code, _, err = cli("report", path)
    assert code == 0 and "--scene" in err
    assert data_of(path)["separability"] is None and len(data_of(path)["spectra"]) == 4

    assert cli("report", path, "--scene", moved, "--overwrite", "-q") == (0, "", "")
    assert data_of(path)["separability"] and "moved.tif" in page_of(path)

    other = write_raster(tmp_path / "other.tif", patchwork(shape=(8, 8))[0])
    code, _, err = cli("report", path, "--scene", other, "--overwrite")
    assert code == 1 and "grid" in err


def test_a_class_raster_of_another_program(tmp_path):
    path = write_raster(tmp_path / "other.tif", np.array([[0, 300], [-4, 300]], "int16"))
    isoseg.report(path)
    data = data_of(path)
    values = dict(zip(data["codes"], (item["value"] for item in data["classes"]), strict=True))
    codes = zlib.decompress(base64.b64decode(data["pixels"]))
    assert [values[code] for code in codes] == [0, 300, -4, 300]


def test_the_scene_is_never_replaced_by_the_picture(tmp_path, cli):
    scene = write_raster(tmp_path / "map.png", patchwork()[0], driver="PNG")
    before = scene.read_bytes()
    isoseg.classify(scene, tmp_path / "map.tif", classes=4)
    assert "is an input" in cli("report", tmp_path / "map.tif", "--overwrite")[2]
    assert scene.read_bytes() == before


@pytest.mark.parametrize(
    ("crs", "transform", "label", "share", "aspect"),
    [
        ("EPSG:32618", Affine(10, 0, 500_000, 0, -10, 4e6), "200 m", 0.2, 1),
        ("EPSG:2264", Affine(100, 0, 2e6, 0, -50, 7e5), "1 km", 1000 / 3048, 2),
        # At 60 degrees north, a degree is 55.80 km across and 111.41 km along the meridian.
        ("EPSG:4326", Affine(0.01, 0, 10, 0, -0.01, 60.5), "10 km", 10 / 55.8, 55.8 / 111.41),
        ("EPSG:3857", Affine(100, 0, 0, 0, -100, 8_404_738), "1 km", 1 / 5.013, 1),
    ],
)
def test_the_scale_bar_measures_the_ground(tmp_path, crs, transform, label, share, aspect):
    codes = np.ones((100, 100), "uint8")
    ax = figure_of(write_raster(tmp_path / "map.tif", codes, crs=crs, transform=transform))
    assert ax.texts[0].get_text().strip() == label
    assert sum(half.get_width() for half in ax.patches) == pytest.approx(share, 0.005)
    assert ax.bbox.width / ax.bbox.height == pytest.approx(aspect, 0.005)


def test_no_scale_bar_without_a_crs(tmp_path):
    path = classified(tmp_path, profile={"crs": None})
    isoseg.report(path)
    assert not figure_of(path).patches and "Area (ha)" not in page_of(path)


def test_north_is_up(tmp_path):
    codes, south_up = np.array([[1], [2]], "uint8"), Affine(10, 0, 500_000, 0, 10, 4e6)
    path = write_raster(tmp_path / "map.tif", codes, transform=south_up)
    assert figure_of(path).images[0].get_array().tolist() == [[2], [1]]


def test_names_stay_text_in_the_picture(tmp_path):
    names = ["=1+1", r"$\nonsense$", "_hidden", "<b>Forêt & eau"]
    write_csv(tmp_path / "names.csv", [["value", "name"], *map(list, enumerate(names, 1))])
    path = isoseg.recode(classified(tmp_path), tmp_path / "names.csv", tmp_path / "out.tif").path
    isoseg.report(path)  # As a formula, the second name would raise.
    assert [text.get_text().split("  ")[1] for text in figure_of(path).get_legend().texts] == names


def test_noise_in_the_most_classes_stays_under_5_mb(tmp_path):
    random, side = np.random.default_rng(0), preview.LONGEST_SIDE
    path = write_raster(
        tmp_path / "map.tif", random.integers(256, size=(side, side), dtype="u1"), nodata=0
    )
    scene = write_raster(
        tmp_path / "scene.tif", random.integers(256, size=(3, side, side), dtype="u1")
    )
    assert isoseg.report(path, scene=scene).report.stat().st_size < 5_000_000
