"""Data whose right answer is known."""

import numpy as np
import pytest
from support import read_raster, write_raster

import isoseg
from isoseg.scene.sampling import sample_size


def blobs(random, *groups):
    """Each group is a count, a mean and a covariance."""
    shaped = [(mean, np.eye(2) * cov if np.ndim(cov) < 2 else cov, n) for n, mean, cov in groups]
    return np.vstack([random.multivariate_normal(*group) for group in shaped])


def triangle(random):
    return blobs(random, (200, (-3, 0), 0.25), (200, (3, 0), 0.25), (200, (0, 3), 0.25))


def close_pair(random):
    return blobs(random, (300, (-1, 0), 0.16), (300, (1, 0), 0.16), (300, (6, 6), 0.25))


def unequal(random):
    tilted = [[1, 0.3], [0.3, 1]]
    return blobs(random, (200, (2, 2), 0.5), (150, (8, 8), tilted), (80, (10, 2), (0.8, 1.2)))


def noisy(random):
    groups = blobs(random, (100, (0, 0), 0.49), (100, (10, 0), 0.49), (100, (5, 9), 0.49))
    return np.vstack([groups, random.uniform(-3, 13, (20, 2))])


def test_the_worked_example_of_the_textbook():
    points = [(0, 0), (1, 1), (2, 2), (4, 3), (5, 3), (4, 4), (5, 4), (6, 5)]
    thresholds = {"min_size": 1, "max_std": 1, "min_distance": 4, "max_merges": 0}
    result = isoseg.isodata(
        points, 2, rules="textbook", init=[(0, 0)], iterations=4, scaling="none", **thresholds
    )
    np.testing.assert_allclose(result.centers, [(1, 1), (4.8, 3.8)], atol=1e-6)
    assert result.labels.tolist() == [0, 0, 0, 1, 1, 1, 1, 1]
    np.testing.assert_allclose(result.history[0].centers, [(3.375, 2.75)], atol=1e-6)
    assert [event.kind for step in result.history for event in step.events] == ["split"]


@pytest.mark.parametrize(
    ("data", "initial", "min_size", "max_std", "min_distance", "expected"),
    [
        (triangle, 1, 20, 0.8, 4, 3),
        (close_pair, 4, 10, 1, 1.2, 3),
        (close_pair, 4, 10, 1, 2.5, 2),
        (unequal, 6, 30, 0.8, 2, 3),
        (noisy, 4, 10, 1, 4, 3),
    ],
)
def test_thresholds_give_the_known_count(data, initial, min_size, max_std, min_distance, expected):
    options = {"min_size": min_size, "max_std": max_std, "min_distance": min_distance}
    results = [
        isoseg.isodata(
            data(np.random.default_rng(seed)), initial=initial, scaling="none", seed=seed, **options
        )
        for seed in range(50)
    ]
    assert sum(len(result.centers) == expected for result in results) >= 45
    assert all(result.converged for result in results)


def test_textbook_rules_name_the_thresholds_that_cycle():
    points = close_pair(np.random.default_rng(0))
    result = isoseg.isodata(
        points, 4, rules="textbook", max_std=1, min_distance=2.5, scaling="none"
    )
    assert not result.converged
    assert "--max-std 1 " in result.stop_reason and "--min-distance 2.5" in result.stop_reason
    assert len(result.history) < 20


def mixture(seed):
    """2 to 15 groups in 2 to 10 dimensions, at least 8 deviations apart, of sizes up to 20:1."""
    random = np.random.default_rng(seed)
    count, dimensions = random.integers(2, 16), random.integers(2, 11)
    means = [np.zeros(dimensions)]
    while len(means) < count:
        step = random.normal(size=dimensions)
        step *= random.choice([8.01, 12, 30]) / np.linalg.norm(step)
        mean = means[random.integers(len(means))] + step
        if np.linalg.norm(mean - means, axis=1).min() >= 8:
            means.append(mean)
    sizes = random.choice([30, 100]) * 20 ** np.array([0, 1, *random.random(count - 2)])
    truth = np.repeat(np.arange(count), sizes.astype(int))
    return np.array(means)[truth] + random.normal(size=(len(truth), dimensions)), truth


@pytest.mark.parametrize("scaling", ["zscore", "none"])
def test_finds_the_number_of_gaussian_groups(scaling):
    right = 0
    for seed in range(60):
        points, truth = mixture(seed)
        right += len(isoseg.isodata(points, scaling=scaling).centers) == truth.max() + 1
    assert right >= 57


@pytest.mark.parametrize(
    ("count", "dimensions"), [(2, 10), (3, 2), (4, 2), (5, 3), (8, 2), (15, 5)]
)
@pytest.mark.parametrize("fixed", [False, True])
def test_groups_that_differ_in_one_band_only(count, dimensions, fixed):
    truth = np.repeat(np.arange(count), 200)
    for seed in range(3):
        points = np.random.default_rng(seed).normal(size=(len(truth), dimensions))
        points[:, 0] += 8 * truth
        assert (isoseg.isodata(points, count if fixed else None).labels == truth).mean() > 0.99


@pytest.mark.parametrize("bands", [1, 3])
@pytest.mark.parametrize("noise", [0, 1.5, 4])
@pytest.mark.parametrize("count", [2, 3, 6])
def test_flat_covers_in_whole_numbers(bands, noise, count):
    truth = np.repeat(np.arange(count), 3000)
    values = (
        20 + 40 * truth[:, None] + np.random.default_rng(0).normal(0, noise, (len(truth), bands))
    )
    assert (isoseg.isodata(values.round()).labels == truth).all()


def test_a_fixed_count_keeps_small_groups_whole():
    for seed in range(15):
        points, truth = mixture(seed)
        labels = isoseg.isodata(points, truth.max() + 1, init="random", scaling="none").labels
        usual = [np.bincount(labels[truth == group]).argmax() for group in np.unique(truth)]
        assert len(set(usual)) == truth.max() + 1


def test_leaves_a_poor_local_optimum():
    """Two centers share one group and one spans two, which k-means never repairs."""
    means = [(0, 0), (10, 0), (10, 6), (-20, 0)]
    points = blobs(np.random.default_rng(0), *[(200, mean, 0.25) for mean in means])
    result = isoseg.isodata(points, 4, init=[(0, -0.3), (0, 0.3), (10, 3), (-20, 0)])
    np.testing.assert_allclose(result.centers, sorted(means, key=sum), atol=0.15)


@pytest.mark.parametrize("bands", [slice(None), [0, 1, 2, 6]], ids=["10 bands", "4 bands"])
@pytest.mark.parametrize("options", [{}, {"refine": 3}, {"classifier": "maxlik"}], ids=str)
def test_water_on_a_thousandth_of_the_land_keeps_a_class(shared, tmp_path, bands, options):
    scene = read_raster(shared / "scenes/virginia_sentinel2.tif", None)[bands]
    land = scene[:, :500, :600].copy()
    land[:, 200:215, 300:320] = scene[:, 1000:1015, 1600:1620]
    path = write_raster(tmp_path / "land.tif", land)
    labels = read_raster(isoseg.classify(path, tmp_path / "map.tif", classes=10, **options).path)
    water = np.bincount(labels[200:215, 300:320].ravel())
    assert water.max() >= 0.97 * 300
    assert (labels == water.argmax()).sum() <= 1.5 * 300


def real_samples(shared):
    for path in [*shared.glob("labelled/*/image.tif"), *shared.glob("scenes/*.tif")]:
        pixels = read_raster(path, None)
        pixels = pixels[:7] if path.name.startswith("chiapas") else pixels  # Band 8 is Fmask.
        rows = pixels[:, (pixels > 0).all(axis=0)].T
        yield path, np.random.default_rng(0).permutation(rows)[: sample_size(len(pixels), None)]


def test_real_scenes_get_a_steady_count(shared):
    for path, sample in real_samples(shared):
        results = [isoseg.isodata(sample, seed=seed) for seed in range(3)]
        counts = [len(result.centers) for result in results]
        assert 12 <= min(counts) <= max(counts) <= min(25, 1.2 * min(counts)), path
        assert all(result.converged for result in results)
