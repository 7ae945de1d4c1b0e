import numpy as np
import pytest
from support import SAMPLE_SCENE, patchwork, read_raster, write_raster

import isoseg
from isoseg.classmap.legend import MapClass
from isoseg.post.splitting import new_classes


def test_a_mixed_class_falls_into_its_covers(tmp_path):
    pixels, truth = patchwork(5)
    scene = write_raster(tmp_path / "scene.tif", pixels)
    first = isoseg.classify(scene, tmp_path / "map.tif", classes=2)
    before = read_raster(first.path)
    covers = np.unique(truth[before == 2])
    result = isoseg.split(first.path, tmp_path / "out.tif", class_=2, classes=len(covers))
    labels = read_raster(result.path)
    assert (labels == np.where(before == 2, truth - covers[0] + 2, before)).all()
    assert result.model.classes[0] == first.model.classes[0]
    for row in result.legend.rows:
        assert row.name == f"Class {row.value}"
        assert row.mean == pytest.approx(pixels[:, labels == row.value].mean(axis=1))


def test_parts_are_named_as_in_the_whole_scene(tmp_path):
    """Alone, water is too dark to show the scene's units, and a field would pass for haze."""
    first = isoseg.classify(SAMPLE_SCENE, tmp_path / "map.tif", classes=6)
    expected = {"Water": ("Water", "Wetland"), "Sparse vegetation": ("Sparse", "Bare")}
    for name, kinds in expected.items():
        (value,) = (item.value for item in first.model.classes if item.name == name)
        result = isoseg.split(first.path, tmp_path / f"{value}.tif", class_=value, classes=3)
        parts = [item for item in result.model.classes if item.value == value or item.value > 6]
        assert [item.name.startswith(kinds) for item in parts] == [True] * 3


def test_parts_keep_to_their_colors_in_a_crowded_legend():
    blues = [MapClass(n, f"Water {n}", f"#20{n * 20:02x}{n * 15 + 100:02x}") for n in range(1, 11)]
    parts = new_classes(1, ["Water"] * 6, blues)
    assert all(red < green < blue for red, green, blue in (item.rgb for item in parts))
    assert len({item.color for item in blues[1:] + parts}) == 15


def test_new_classes_collide_with_no_other():
    names = {1: "water", 2: "Mixed", 3: "Bare 1", 4: "Class 6", 255: "Bare 3"}
    existing = [MapClass(value, name, "#0000ff") for value, name in names.items()]
    wanted = ["Water", "Bare", "Class 3", "Bare 2", "Cloud"]
    parts = new_classes(2, wanted, existing)
    assert [(item.value, item.name) for item in parts] == [
        (2, "Water 2"),
        (5, "Bare 2"),
        (6, "Class 7"),
        (7, "Bare 4"),
        (8, "Cloud"),
    ]
    assert len({"#0000ff", *(item.color for item in parts)}) == 6


def test_a_scene_that_has_moved(cli, scene, classified, tmp_path):
    moved = scene.rename(tmp_path / "moved.tif")
    command = "split", classified, "--class", 1, "-o", tmp_path / "out.tif"
    code, _, err = cli(*command)
    assert code == 1
    assert "--scene" in err
    other = write_raster(tmp_path / "other.tif", patchwork(shape=(20, 20))[0], ["a", "b", "c"])
    assert "grids differ" in cli(*command, "--scene", other)[2]
    assert cli(*command, "--scene", moved)[0] == 0
    assert cli("split", tmp_path / "out.tif", "--class", 5, "-o", tmp_path / "next.tif")[0] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--class N"),
        (["--class", 9], "it has 1, 2, 3, 4"),
        (["--class", 1, "-k", 1], "at least 2"),
        (["--class", 1, "-k", 253], "room for 252"),
    ],
)
def test_refusals(cli, classified, tmp_path, options, message):
    code, _, err = cli("split", classified, "-o", tmp_path / "out.tif", *options)
    assert code == 2
    assert message in err


def test_it_needs_the_model(cli, classified, tmp_path):
    (tmp_path / "map.model.json").unlink()
    code, _, err = cli("split", classified, "--class", 1, "-o", tmp_path / "out.tif")
    assert code == 1
    assert "map.model.json" in err
