import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist, pdist
from support import SAMPLE_SCENE, read_raster

import isoseg
from isoseg.errors import UsageError
from isoseg.options.fit import ClusterOptions


@pytest.fixture(scope="module")
def pixels():
    return read_raster(SAMPLE_SCENE, None)[[0, 2, 6, 8], ::6, ::6].reshape(4, -1).T.astype(float)


def events(result, kind):
    return [[e for e in step.events if e.kind == kind] for step in result.history]


@given(
    table=arrays("int16", st.tuples(st.integers(1, 150), st.integers(1, 3)), fill=st.nothing()),
    modulus=st.sampled_from([2, 5, 1000]),
    classes=st.integers(1, 40),
    init=st.sampled_from(["kmeans++", "random", "kmeans", "diagonal"]),
    iterations=st.sampled_from([1, 2, None]),
    classifier=st.sampled_from(["nearest", "maxlik"]),
    initial=st.sampled_from([None, 1, 60]),
)
def test_a_fixed_count_is_met_by_any_data(table, modulus, classes, **options):
    table = table % modulus
    result = isoseg.isodata(table, classes, **options)
    expected = min(classes, len(np.unique(table, axis=0)))
    assert len(result.centers) == expected
    assert np.unique(result.labels).tolist() == list(range(expected))
    assert bool(result.remarks) == (expected < classes)
    assert (np.diff(result.centers.sum(axis=1)) >= 0).all()


@pytest.mark.parametrize("classes", [2, 60, 255, (3, 5), (40, 50)])
def test_the_count_lies_in_its_range(pixels, classes):
    result = isoseg.isodata(pixels, classes)
    assert (
        np.min(classes) <= len(np.unique(result.labels)) == len(result.centers) <= np.max(classes)
    )
    assert result.converged


def test_labels_match_the_final_centers_and_those_are_means(pixels):
    result = isoseg.isodata(pixels, 6, scaling="none", change=0)
    distances = cdist(pixels, result.centers)
    assert (result.labels == distances.argmin(axis=1)).all()
    means = [pixels[result.labels == label].mean(axis=0) for label in range(6)]
    np.testing.assert_allclose(result.centers, means, rtol=1e-6)
    assert result.inertia == pytest.approx((distances.min(axis=1) ** 2).sum(), 1e-5)

    last = result.history[-1]
    assert sorted(last.sizes) == sorted(np.bincount(result.labels))
    assert last.inertia == pytest.approx(result.inertia, 1e-5)
    assert last.smallest_distance == pytest.approx(pdist(result.centers).min())
    widest = max(pixels[result.labels == label].std(axis=0).max() for label in range(6))
    assert last.largest_std == pytest.approx(widest)


def test_history_accounts_for_every_class(pixels):
    result = isoseg.isodata(pixels, initial=40)
    count = 40
    for step in result.history:
        kinds = [event.kind for event in step.events]
        assert len(step.centers) == len(step.sizes) == count - kinds.count("drop")
        count += kinds.count("split") - kinds.count("merge") - kinds.count("drop")
    assert count == len(result.centers)


def test_inertia_rivals_ten_restarts_of_kmeans(pixels):
    kmeans = pytest.importorskip("sklearn.cluster").KMeans
    ratios = [
        isoseg.isodata(pixels, classes, scaling="none", min_size=1).inertia
        / kmeans(classes, n_init=10, random_state=0).fit(pixels).inertia_
        for classes in (6, 10, 15, 20)
    ]
    assert np.mean(ratios) < 1.002


def test_a_dozen_saturated_pixels_neither_take_a_class_nor_spoil_the_rest(pixels):
    saturated = np.vstack([pixels, np.full((12, 4), 65535)])
    clean, spoiled = isoseg.isodata(pixels, 6), isoseg.isodata(saturated, 6)
    assert (spoiled.labels[:-12] == clean.labels).mean() > 0.97
    assert np.bincount(spoiled.labels).min() > 24
    by_the_book = isoseg.isodata(saturated, 6, rules="textbook", init="diagonal")
    assert by_the_book.converged and len(by_the_book.centers) >= 5


def test_given_thresholds_are_obeyed(pixels):
    sizes = np.bincount(isoseg.isodata(pixels, min_size="1%").labels)
    assert sizes.min() >= 0.0099 * len(pixels) and len(sizes) > 4
    apart = isoseg.isodata(pixels, initial=25, min_distance=600, scaling="none")
    assert pdist(apart.centers).min() >= 600
    tight = isoseg.isodata(pixels, (2, 200), max_std=400, min_size=1, scaling="none")
    assert 200 < tight.history[-1].largest_std <= 400


@pytest.mark.parametrize("rules", ["adaptive", "textbook"])
@pytest.mark.parametrize("most", [0, 1, 2])
def test_max_merges(pixels, rules, most):
    result = isoseg.isodata(
        pixels, (2, 14), initial=14, min_distance=1.5, max_merges=most, rules=rules
    )
    assert max(map(len, events(result, "merge"))) == most


@pytest.mark.parametrize(
    "threshold", [{"max_std": 0.01}, {"min_distance": 50}, {"min_size": "40%"}], ids=str
)
def test_the_count_wins_over_a_threshold_and_says_so(pixels, threshold, caplog):
    result = isoseg.isodata(pixels, 5, **threshold)
    assert len(result.centers) == 5 and result.converged
    assert f"-k 5, overrode --{next(iter(threshold)).replace('_', '-')}" in caplog.text


def test_other_conflicts_are_named(pixels):
    assert isoseg.isodata(pixels, 3, initial=9, max_merges=1).remarks == [
        "The class count, -k 3, overrode --max-merges 1."
    ]
    (remark,) = isoseg.isodata(pixels, max_std=0.5, min_size="3%").remarks
    assert "wider than --max-std 0.5" in remark and "--min-size" in remark


def test_stopping(pixels):
    cut = isoseg.isodata(pixels, 8, iterations=2)
    assert len(cut.history) == 2 and not cut.converged and "limit" in cut.stop_reason
    textbook = {"rules": "textbook", "max_std": 99, "min_distance": 0}
    loose = isoseg.isodata(pixels, 8, change="5%", **textbook).history
    assert loose[-1].changed <= 0.05 < loose[-2].changed
    steps = isoseg.isodata(pixels, 8, tolerance=20, scaling="none", **textbook | {"max_std": 1e9})
    centers = np.array([step.centers for step in steps.history[-3:]])
    shifts = np.linalg.norm(np.diff(centers, axis=0), axis=2).max(axis=1)
    assert shifts[1] <= 20 < shifts[0]


@pytest.mark.parametrize(("factor", "boundary"), [(0.5, 3), (2, 5)])
def test_split_factor_places_the_halves(factor, boundary):
    """The wide class has mean 4 and deviation 2; its upper half may take 7.5 from the other."""
    values = np.array([2] * 50 + [6] * 50 + [7.5] * 2 + [8.8] * 50)[:, None]
    options = {"rules": "textbook", "scaling": "none", "init": [4, 8.8], "min_size": 1}
    result = isoseg.isodata(values, 4, max_std=1, min_distance=0, split_factor=factor, **options)
    assert result.history[1].sizes == ((50, 52, 50) if boundary == 3 else (50, 50, 52))


@pytest.mark.parametrize(
    "text",
    [
        "1000,500,300,100\n1200,900,2500,1800\n",
        "\ufeffMy centers, 2024\r\nb1;b2;b3;b4\r\n1000,0;500;300;100\r\n;;;\r\n1200;900;2500;1800",
        "value,name,a_mean,a_std,b_mean,c_mean,d_mean\n1,x,1000,9,500,300,100\n2,y,1200,9,900,2500,1800",
    ],
)
def test_centers_from_a_file(pixels, tmp_path, text):
    (tmp_path / "start.csv").write_text(text, "utf-8")
    result = isoseg.isodata(pixels, 2, init=tmp_path / "start.csv", iterations=1, scaling="none")
    first = cdist(pixels, [[1000, 500, 300, 100], [1200, 900, 2500, 1800]]).argmin(axis=1)
    assert result.history[0].sizes == tuple(np.bincount(first))


def test_restarts_keep_the_best(pixels):
    options = {"max_merges": 0, "init": "random"}
    assert isoseg.isodata(pixels, 12, restarts=8, **options).inertia < (
        isoseg.isodata(pixels, 12, **options).inertia
    )
    score = pytest.importorskip("sklearn.metrics").silhouette_score
    few, options = pixels[::5], options | {"restarts": 8, "scaling": "none"}
    chosen = [isoseg.isodata(few, 12, select=way, **options) for way in ("silhouette", "inertia")]
    assert score(few, chosen[0].labels) > score(few, chosen[1].labels)


@pytest.mark.parametrize("scaling", ["zscore", "minmax"])
def test_scaling_ignores_each_bands_units(pixels, scaling):
    converted = pixels * [1, 1024, 1 / 1024, 4] + [0, 0, 5, -1e6]
    first, second = (isoseg.isodata(x, 6, scaling=scaling).labels for x in (pixels, converted))
    assert sum(np.bincount(second[first == label]).max() for label in range(6)) > 0.99 * len(first)


@pytest.mark.parametrize("pca", [0, 2])
def test_unit_scaling_clusters_by_angle(pca):
    random = np.random.default_rng(0)
    truth = random.integers(2, size=500)
    spectra = np.array([[1, 2, 3], [2, 2, 2.5]])[truth] + random.normal(0, 0.02, (500, 3))
    table = spectra * random.uniform(1, 100, (500, 1))
    result = isoseg.isodata(table, 2, scaling="unit", pca=pca)
    assert len(set(zip(truth, result.labels, strict=True))) == 2
    means = [table[result.labels == label].mean(axis=0) for label in range(2)]
    np.testing.assert_allclose(result.centers, means, rtol=0.02)


def test_clip_equals_clipping_first(pixels):
    clipped = pixels.clip(*np.percentile(pixels, [10, 90], axis=0))
    expected = isoseg.isodata(clipped, 5).centers
    np.testing.assert_allclose(isoseg.isodata(pixels, 5, clip=10).centers, expected, rtol=1e-3)


@pytest.mark.parametrize("options", [{}, {"classifier": "maxlik", "pca": 0}], ids=str)
def test_two_hundred_bands_with_a_tiny_class(options):
    random = np.random.default_rng(0)
    truth = np.repeat([0, 1, 2], [600, 500, 20])
    spectra = random.uniform(0, 50, (3, 200)) + np.array([[0], [40], [80]])
    table = spectra[truth] + random.normal(size=(1120, 200))
    table[:, 1], table[:, 2] = 7, table[:, 3]  # A constant band, and one that is there twice.
    result = isoseg.isodata(table, 3, **options)
    assert (result.labels == truth).all()
    assert (result.classifier.space.components is None) == bool(options)
    np.testing.assert_allclose(result.centers[:, 3:], spectra[:, 3:], atol=1.2)


def test_maximum_likelihood_follows_the_shapes_of_the_classes():
    random = np.random.default_rng(0)
    truth = np.repeat([0, 1], 2000)
    table = random.normal(size=(4000, 2)) * np.array([0.2, 1.5])[truth, None] + 3 * truth[:, None]
    errors = [
        (isoseg.isodata(table, 2, classifier=name).labels != truth).mean()
        for name in ("nearest", "maxlik")
    ]
    assert errors[1] < errors[0] / 2


def test_threads_do_not_change_the_result():
    table = np.random.default_rng(0).gamma(2, size=(250_000, 3))
    one, three = (isoseg.isodata(table, 4, threads=threads) for threads in (1, 3))
    assert (one.centers == three.centers).all()


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ([1, 2, 3], {}, "N x D"),
        ([[1.0], [np.nan]], {}, "NaN"),
        ([[1], [2]], {"classes": (5, 2)}, "above the maximum"),
        ([[1], [2]], {"max_sdt": 1}, "did you mean 'max_std'"),
        ([[1], [2]], {"init": [[1, 2]]}, "1 values each"),
        ([[1], [2]], {"init": "kmean"}, "neither a file"),
        ([[1], [2]], {"pca": 3}, "3 components"),
    ],
)
def test_bad_input_is_named(table, options, message):
    with pytest.raises(UsageError, match=message):
        isoseg.isodata(table, **options)


def test_the_estimator_follows_scikit_learn(pixels):
    checks = pytest.importorskip("sklearn.utils.estimator_checks")
    checks.check_estimator(isoseg.ISODATA(), on_skip=None)
    controls = {field.name for field, _ in ClusterOptions.specs()}
    assert set(inspect.signature(isoseg.ISODATA).parameters) == controls | {"threads"}
    expected = isoseg.isodata(pixels, 5, seed=3).labels
    assert (isoseg.ISODATA(5, seed=3).fit(pixels).predict(pixels) == expected).all()
