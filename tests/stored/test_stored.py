"""Files of each released format version, in a folder of that number, keep opening whole.

Never write them again. scene.tif is a crop of the sample scene; data/README.md has its credit.
"""

import json
from pathlib import Path

import pytest
from support import read_legend, read_raster

import isoseg
from isoseg.model.storage import VERSION

HERE = Path(__file__).parent
MAPS = sorted(HERE.glob("*/*.tif"))
stored_maps = pytest.mark.parametrize("stored", MAPS, ids=lambda p: f"{p.parent.name}-{p.stem}")


def columns(map_path, *names):
    return [[row[name] for name in names] for row in read_legend(map_path)]


def test_every_version_has_files():
    assert {int(path.parent.name) for path in MAPS} == set(range(1, VERSION + 1))


@stored_maps
def test_a_model_makes_its_map_again(stored, tmp_path):
    model = stored.with_suffix(".model.json")
    made = isoseg.classify(HERE / "scene.tif", tmp_path / "map.tif", model=model).path
    # Another processor may settle a near tie the other way.
    assert (read_raster(made) != read_raster(stored)).mean() < 0.002
    assert columns(made, "value", "name", "color") == columns(stored, "value", "name", "color")

    before, after = (json.loads(p.read_bytes()) for p in (model, made.with_suffix(".model.json")))
    for key in before.keys() - {"source", "version", "written_by"}:
        assert after[key] == before[key], key


@stored_maps
def test_a_map_and_its_legend_open(stored, tmp_path):
    made = isoseg.recode(stored, stored.with_suffix(".legend.csv"), tmp_path / "map.tif").path
    assert (read_raster(made) == read_raster(stored)).all()
    kept = "value", "name", "color", "pixels"
    assert columns(made, *kept) == columns(stored, *kept)
