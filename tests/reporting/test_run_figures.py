import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image
from sklearn.decomposition import PCA
from support import patchwork, write_raster

import isoseg
from isoseg.errors import UsageError


def clustered(dimensions):
    random = np.random.default_rng(0)
    X = random.normal(size=(300, dimensions)) + 12 * np.repeat([0, 1, 2], 100)[:, None]
    return X, isoseg.isodata(X, 3, initial=1, scaling="none")


def test_two_dimensions_are_drawn_as_they_are():
    X, result = clustered(2)
    (ax,) = isoseg.plot.samples(X, result).axes
    np.testing.assert_allclose(ax.collections[0].get_offsets(), X)
    np.testing.assert_allclose(ax.lines[0].get_xydata(), result.centers)
    colors = map(tuple, ax.collections[0].get_facecolors())
    pairs = set(zip(result.labels, colors, strict=True))
    assert len(pairs) == len({color for _, color in pairs}) == 3


def test_more_dimensions_are_drawn_on_principal_components():
    X, result = clustered(5)
    (ax,) = isoseg.plot.samples(X, result).axes
    pca = PCA(2).fit(X)
    np.testing.assert_allclose(abs(ax.collections[0].get_offsets()), abs(pca.transform(X)), 1e-6)
    np.testing.assert_allclose(abs(ax.lines[0].get_xydata()), abs(pca.transform(result.centers)))


def test_one_dimension_is_a_histogram_on_the_given_axes():
    figure = Figure()
    ax = figure.add_subplot()
    assert isoseg.plot.samples(*clustered(1), ax=ax) is figure
    assert [sum(bar.get_height() for bar in bars) for bars in ax.containers] == [100] * 3


def test_class_count_of_a_result_and_of_a_model(tmp_path):
    model = isoseg.fit(write_raster(tmp_path / "scene.tif", patchwork()[0]))
    for run in clustered(2)[1], model:
        counts = isoseg.plot.class_count(run).axes[0].lines[0].get_ydata()
        assert counts.tolist() == [len(step.sizes) for step in run.history]


def test_animation_has_each_iteration_and_the_result(tmp_path):
    X, result = clustered(3)
    isoseg.plot.animation(X, result).save(tmp_path / "run.gif", writer="pillow", dpi=30)
    with Image.open(tmp_path / "run.gif") as movie:
        assert movie.n_frames == len(result.history) + 1


def test_other_data_is_refused():
    X, result = clustered(2)
    with pytest.raises(UsageError, match="shape"):
        isoseg.plot.samples(X[1:], result)


def test_the_backend_is_left_alone():
    code = """
import sys, matplotlib, isoseg
matplotlib.rcParams["backend"] = "pdf"
X = [[0, 0], [0, 1], [9, 9], [9, 8]]
assert isoseg.plot.samples(X, isoseg.isodata(X, 2))._repr_png_().startswith(b"\\x89PNG")
assert matplotlib.rcParams["backend"] == "pdf" and "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
