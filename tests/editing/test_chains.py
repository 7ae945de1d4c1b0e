"""The model beside a map makes that map again, whatever was done to it."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import read_legend, read_raster, write_raster

import isoseg
from isoseg.errors import ModelError


def step(kind, result, output):
    values = [row.value for row in result.legend.rows if row.pixels > 50]
    if kind == "recode":
        names = output.with_suffix(".csv")
        names.write_text("value,name\n" + "".join(f"{v},{output.stem}\n" for v in values[-2:]))
        return isoseg.recode(result.path, names, output)
    if kind in ("nearest", "maxlik"):
        return isoseg.split(result.path, output, class_=values[-1], classes=3, classifier=kind)
    return isoseg.clean(result.path, output, **{kind: 5})


@settings(max_examples=12)
@given(
    st.sampled_from([{}, {"segments": 16}, {"features": "smooth"}, {"majority": 3}]),
    st.lists(
        st.sampled_from(["recode", "nearest", "maxlik", "majority", "min_area"]),
        min_size=2,
        max_size=5,
    ),
)
def test_the_model_reproduces_any_chain(scene, tmp_path_factory, options, kinds):
    folder = tmp_path_factory.mktemp("chain")
    result = isoseg.classify(scene, folder / "0.tif", classes=5, **options)
    for number, kind in enumerate(kinds, 1):
        result = step(kind, result, folder / f"{number}.tif")

    layout = {"tiled": True, "blockxsize": 16, "blockysize": 16, "nodata": 0}
    copy = write_raster(folder / "copy.tif", read_raster(scene, None), ["a", "b", "c"], **layout)
    model = result.path.with_suffix(".model.json")
    again = isoseg.classify(copy, folder / "again.tif", model=model, memory="1M", threads=40)
    assert (read_raster(again.path) == read_raster(result.path)).all()
    ours, theirs = (
        [list(row.values())[:5] for row in read_legend(r.path)] for r in (again, result)
    )
    assert ours == theirs


def labels_by_the_docs(fields, pixels):
    """The class values of (pixel, band) values, as docs/files.md describes them."""
    scaling = fields["scaling"]
    points, centers = (
        (np.array(rows) - scaling["origin"]) / scaling["spread"]
        for rows in (pixels, fields["centers"])
    )
    offsets = points[:, None] - centers
    costs = (offsets**2).sum(axis=2)
    if shapes := fields["gaussians"]:
        costs = np.einsum("pci,cij,pcj->pc", offsets, np.linalg.inv(shapes["covariances"]), offsets)
        costs += np.linalg.slogdet(shapes["covariances"])[1] - 2 * np.log(shapes["priors"])
    return np.array(fields["values"])[costs.argmin(axis=1)]


def test_the_file_alone_gives_the_labels(scene, tmp_path):
    result = isoseg.classify(scene, tmp_path / "0.tif", classes=4)
    for number, kind in enumerate(["recode", "maxlik"], 1):
        result = step(kind, result, tmp_path / f"{number}.tif")
    document = json.loads((tmp_path / "2.model.json").read_text())
    merging, parting = document["edits"]
    found = read_raster(result.path)
    pixels = read_raster(scene, None)[:, found > 0].T

    labels = labels_by_the_docs(document, pixels)
    labels = np.array([dict(merging["changes"]).get(value, value) for value in labels])
    labels = np.where(labels == parting["value"], labels_by_the_docs(parting, pixels), labels)
    assert (labels != found[found > 0]).mean() < 0.001  # Ties, in single precision.


@pytest.mark.parametrize(
    "edit",
    [
        {"kind": "blur"},
        {"kind": "majority", "side": 4},
        {"kind": "majority", "side": 10**9 + 1},
        {"kind": "recode", "changes": [[1, 0]]},
        {"kind": "recode", "changes": [[1, 77]]},
        {"kind": "sieve", "min_area": "-1ha", "connectivity": 4},
        {"kind": "sieve", "min_area": "1ha", "connectivity": 6},
        {"kind": "split", "value": 1, "values": [1, 2]},
        None,
    ],
)
def test_a_damaged_edit_is_refused(classified, edit):
    path = classified.with_suffix(".model.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"edits": [edit]}))
    with pytest.raises(ModelError, match="damaged"):
        isoseg.load_model(path)


def test_a_given_model_is_not_rewritten_to_record_cleaning(cli, scene, classified):
    model = classified.with_suffix(".model.json")
    options = "--model", model, "--majority", 3, "--overwrite"
    code, _, err = cli("classify", scene, "-o", classified, *options)
    assert code == 1
    assert "another name" in err
