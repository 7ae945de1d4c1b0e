import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from isoseg.cluster import kernels
from isoseg.cluster.cells import Cells
from isoseg.cluster.gaussians import Gaussians
from isoseg.cluster.partition import Partition
from isoseg.cluster.selection import silhouette
from isoseg.cluster.space import Space

shapes = given(dimensions=st.integers(1, 13), count=st.integers(1, 300), classes=st.integers(2, 40))


def cloud(dimensions, count, classes):
    random = np.random.default_rng([dimensions, count, classes])
    points = random.normal(size=(dimensions, count)).astype("float32")
    return points, random.normal(size=(classes, dimensions)).astype("float32")


@shapes
def test_nearest_equals_brute_force(dimensions, count, classes):
    points, centers = cloud(dimensions, count, classes)
    second = np.empty(count, "float32")
    labels, squares = kernels.nearest(points, centers, second)
    exact = cdist(points.T, centers, "sqeuclidean")
    ranked = np.sort(exact, axis=1)
    np.testing.assert_allclose(exact[np.arange(count), labels], ranked[:, 0], rtol=1e-5)
    np.testing.assert_allclose([squares, second], ranked[:, :2].T, rtol=1e-5)


@shapes
def test_likeliest_equals_scipy(dimensions, count, classes):
    points, centers = cloud(dimensions, count, classes)
    random = np.random.default_rng(count)
    roots = random.normal(size=(classes, dimensions, dimensions))
    covariances = roots @ roots.transpose(0, 2, 1) + np.eye(dimensions)
    priors = random.dirichlet(np.ones(classes))
    labels, _ = kernels.likeliest(points, centers, Gaussians(covariances, priors).prepared())
    exact = np.array(
        [
            np.log(prior) + np.atleast_1d(multivariate_normal(center, shape).logpdf(points.T))
            for center, shape, prior in zip(centers, covariances, priors, strict=True)
        ]
    )
    np.testing.assert_allclose(exact[labels, np.arange(count)], exact.max(axis=0), atol=1e-3)


@shapes
def test_running_sums_equal_sums_from_scratch(dimensions, count, classes):
    points, centers = cloud(dimensions, count, classes)
    partition = Partition(points, centers)
    for _ in range(4):
        partition.assign()
        partition.update()
    for label in np.unique(partition.labels):
        members = points[:, partition.labels == label].astype("float64")
        assert partition.sizes[label] == members.shape[1]
        np.testing.assert_allclose(partition.centers[label], members.mean(axis=1), atol=1e-9)
        np.testing.assert_allclose(partition.variances[label], members.var(axis=1), atol=1e-9)


@shapes
def test_cells_keep_the_mass_mean_and_scatter(dimensions, count, classes):
    points = cloud(dimensions, count, classes)[0].round(1)
    cells = Cells.of(points, classes)
    assert len(cells) == min(classes, np.unique(points, axis=1).shape[1])
    assert cells.weights.sum() == count
    whole = cells.settle(np.zeros((1, dimensions)), 1)
    np.testing.assert_allclose(whole.centers[0], points.mean(axis=1), atol=1e-5)
    assert cells.inertia(whole) == pytest.approx(count * points.var(axis=1).sum(), 1e-4, 1e-6)


@shapes
def test_projection_equals_a_matrix_product(dimensions, count, classes):
    points, components = cloud(dimensions, count, classes)
    origin, spread = np.full(dimensions, 1e9), np.arange(1.0, dimensions + 1)
    values = points + origin[:, None]
    expected = components @ (points / spread[:, None])
    found = Space(origin, spread, components=components).project(values)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_silhouette_equals_scikit_learn():
    metrics = pytest.importorskip("sklearn.metrics")
    points, centers = cloud(3, 300, 12)
    expected = metrics.silhouette_score(points.T, cdist(points.T, centers).argmin(axis=1))
    assert silhouette(points, centers) == pytest.approx(expected, abs=1e-5)
