import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from isoseg.plot.similarity import dendrogram, jeffries_matusita


@given(st.integers(0, 1000))
def test_separability_is_the_integral_that_defines_it(seed):
    random = np.random.default_rng(seed)
    samples = [
        random.normal(size=(50, 2)) @ random.uniform([[0.7, 0], [0, 0.7]], [[1.5, 0.4], [0.4, 1.5]])
        + random.uniform(-2, 2, 2)
        for _ in range(2)
    ]
    grid = np.stack(np.mgrid[-12:12:0.1, -12:12:0.1], axis=-1)
    p, q = (multivariate_normal(s.mean(axis=0), np.cov(s.T)).pdf(grid) for s in samples)
    integral = ((np.sqrt(p) - np.sqrt(q)) ** 2).sum() * 0.1**2
    expected = [[0, integral], [integral, 0]]
    np.testing.assert_allclose(jeffries_matusita(samples), expected, atol=1e-3)


@pytest.mark.parametrize("bands", [1, 3, 200])
def test_one_cover_overlaps_itself_in_any_number_of_bands(bands):
    same, twin, other = np.random.default_rng(0).normal(size=(3, 600, bands))
    for sample in same, twin, other:
        sample[:, 1:2] = 7
    matrix = jeffries_matusita([same, twin, other + 20, same[:1], same[:0]])
    assert matrix[0, 1] < 0.1
    assert matrix[0, 2] > 1.99
    assert np.isnan(matrix[3:]).all()


def test_dendrogram_joins_the_closest_first():
    means = np.array([[0.0], [10], [1], [13]])
    tree = dendrogram(means)
    assert tree["order"] == [0, 2, 1, 3]
    expected = [[0, 2, 1 / means.std()], [1, 3, 3 / means.std()], [4, 5, 11 / means.std()]]
    np.testing.assert_allclose(tree["joins"], expected, atol=1e-4)
