import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rasterio import Affine
from support import UTM, write_raster

import isoseg
from isoseg.errors import InputError, UsageError
from isoseg.options.points import PointOptions
from isoseg.post import checkpoints
from isoseg.post.accuracy import Strata

shapely = pytest.importorskip("shapely")
NAMES = np.array(["Crop", "Forest", "Water"], object)
LABELS = np.random.default_rng(0).choice(4, (60, 70), p=[0.1, 0.7, 0.17, 0.03]).astype(np.uint8)
TRUTH = np.where(np.random.default_rng(1).random(LABELS.shape) < 0.8, LABELS, 2) * (LABELS > 0)


def under(labels, points):
    columns, rows = ~UTM["transform"] @ (shapely.get_x(points), shapely.get_y(points))
    return labels[rows.astype(int), columns.astype(int)]


def figures(result, name):
    return [getattr(item, name) for item in result.classes]


@pytest.fixture
def labeled(named_map, read_layer):
    """A map, its check points, and their fields with the true classes filled in."""
    path = named_map(LABELS, NAMES)
    points, fields = read_layer(isoseg.points(path, path.with_suffix(".gpkg")).path)
    return path, points, fields | {"reference": NAMES[under(TRUTH, points) - 1]}


def test_points_lie_on_different_pixels_of_their_class(named_map, read_layer, cli, monkeypatch):
    path = named_map(LABELS, [*NAMES, "Empty"])

    def draw(*options):
        output = path.with_suffix(".gpkg")
        summary = json.loads(
            cli("points", path, "-o", output, "--overwrite", "--json", *options)[1]
        )
        return *read_layer(output), [item["points"] for item in summary["classes"]]

    points, fields, sizes = draw("--per-class", 200)
    assert sizes == [200, 200, (LABELS == 3).sum(), 0] == [*np.bincount(fields["stratum"])[1:], 0]
    assert (under(LABELS, points) == fields["stratum"]).all()
    assert len(set(points)) == len(points)
    assert len(set(fields["stratum"][:30])) == 3 and set(fields["reference"]) == {None}
    monkeypatch.setattr(checkpoints, "ROWS_AT_ONCE", 7)
    assert (draw("--per-class", 200)[0] == points).all()
    assert set(draw("--per-class", 200, "--seed", 1)[0]) != set(points)


@given(st.lists(st.integers(0, 30) | st.integers(0, 10**10), min_size=1, max_size=9), st.data())
def test_a_total_is_shared_out_exactly(pixels, data):
    pixels, count = np.array(pixels), data.draw(st.integers(2 * len(pixels), 10**6))
    if pixels.any():
        sizes = checkpoints.allocate(pixels, PointOptions(count=count))
        assert sizes.sum() == min(count, pixels.sum())
        assert (np.minimum(2, pixels) <= sizes).all() and (sizes <= pixels).all()


def test_impossible_totals():
    for options in {"count": 5}, {"count": 50, "per_class": 5}:
        with pytest.raises(UsageError):
            checkpoints.allocate(np.array([9, 9, 9]), PointOptions(**options))


def test_the_worked_example_of_olofsson_2014(tmp_path, write_features):
    counts = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
    pixels = np.array([200_000, 150_000, 3_200_000, 6_450_000])
    mapped, actual = np.divmod(np.repeat(np.arange(16), counts.ravel()), 4)
    reference = write_features(
        shapely.points(*UTM["transform"] @ (mapped + 0.5, 0.5)),
        reference=actual + 1,
        stratum=mapped + 1,
        stratum_w=pixels[mapped] / pixels.sum(),
        stratum_ha=pixels[mapped] * 0.09,
    )
    result = isoseg.assess(write_raster(tmp_path / "map.tif", np.uint8([[1, 2, 3, 4]])), reference)

    assert result.matrix.tolist() == counts.tolist()
    assert result.area_matrix[0] == pytest.approx([0.0176, 0, 0.0013, 0.0011], abs=5e-5)
    overall = result.overall_accuracy, result.overall_accuracy_ci95
    assert overall == pytest.approx((0.95, 0.02), abs=0.005)
    for name, published, tolerance in [
        ("adjusted_area_ha", [21_158, 11_686, 285_770, 581_386], 0.5),
        ("adjusted_area_ha_ci95", [6158, 3756, 15_510, 16_282], 0.5),
        ("users_accuracy", [0.88, 0.73, 0.93, 0.96], 0.005),
        ("users_accuracy_ci95", [0.07, 0.10, 0.04, 0.02], 0.005),
        ("producers_accuracy", [0.75, 0.85, 0.93, 0.96], 0.005),
    ]:
        assert figures(result, name) == pytest.approx(published, abs=tolerance)

    # The paper's equation 7, for the variance of the producer's accuracy.
    sizes = counts.sum(axis=1)
    rates = counts / sizes[:, None]
    terms = pixels[:, None] ** 2 * rates * (1 - rates) / (sizes[:, None] - 1)
    producers, own = np.array(figures(result, "producers_accuracy")), terms.diagonal()
    variances = (1 - producers) ** 2 * own + producers**2 * (terms.sum(axis=0) - own)
    margins = 1.96 * np.sqrt(variances) / (pixels @ rates)
    assert figures(result, "producers_accuracy_ci95") == pytest.approx(margins)


def test_intervals_cover_the_truth_when_strata_are_not_the_classes():
    random = np.random.default_rng(0)
    shares, sizes = np.array([0.7, 0.2, 0.1]), [800, 600, 600]
    in_class, correct = np.array([0.4, 0.8, 0.5]), np.array([0.6, 0.9, 0.3])
    truth = shares @ (in_class * correct) / (shares @ in_class)
    strata = Strata(np.repeat([0, 1, 2], sizes), shares, None)
    covered = 0
    for _ in range(2000):
        whole = random.random(2000) < in_class[strata.of_point]
        share, margin = strata.share(
            whole & (random.random(2000) < correct[strata.of_point]), whole
        )
        covered += abs(share - truth) <= margin
    assert 0.93 < covered / 2000 < 0.965


def test_a_stratum_with_one_point_gets_the_widest_interval():
    strata = Strata(np.array([0, 0, 1]), np.array([0.9, 0.1]), None)
    assert strata.share(np.ones(3), np.ones(3)) == pytest.approx((1, 1.96 * 0.1 * 0.5))


def test_a_census_gives_the_true_areas_for_a_later_map_too(named_map, read_layer, write_features):
    path = named_map(LABELS, NAMES)
    points, fields = read_layer(isoseg.points(path, path.with_suffix(".gpkg"), count=9999).path)
    reference = write_features(points, **fields | {"reference": NAMES[under(TRUTH, points) - 1]})
    later = np.array([0, 2, 1, 1])[LABELS]
    later[:10] = 0
    result = isoseg.assess(named_map(later, ["Forest", "Crop"], "later.tif"), reference)
    valid = later > 0
    assert result.overall_accuracy == pytest.approx((3 - later == TRUTH)[valid].mean())
    assert result.outside == np.count_nonzero(LABELS[:10])
    areas = np.bincount(TRUTH[valid])[1:] / 100
    assert figures(result, "adjusted_area_ha") == pytest.approx(areas, rel=1e-3)


@pytest.mark.parametrize("file", ["saved.gpkg", "saved.shp", "saved.geojson", "saved.fgb"])
def test_points_are_recognized_in_any_format(labeled, write_features, file):
    path, points, fields = labeled
    fields["reference"][100:] = None
    upper = {name.upper(): column[::-1] for name, column in fields.items()}
    result = isoseg.assess(path, write_features(points[::-1], file, **upper))
    mapped, right = under(LABELS, points[:100]), under(LABELS == TRUTH, points[:100])
    rates = [right[mapped == value].mean() for value in (1, 2, 3)]
    expected = np.average(rates, weights=np.bincount(LABELS.ravel())[1:])
    assert (result.stratified, result.samples, result.unlabeled) == (True, 100, 50)
    assert result.overall_accuracy == pytest.approx(expected)


def test_missing_strata_and_added_points_are_told(labeled, write_features, cli):
    path, points, fields = labeled
    fields["reference"][fields["stratum"] == 3] = None
    fields["stratum_w"][np.flatnonzero(fields["stratum"] == 1)[0]] = np.nan
    code, out, err = cli("assess", path, write_features(points, **fields))
    share = (LABELS == 3).sum() / np.count_nonzero(LABELS)
    assert code == 0 and f"cover {share:.2%} of the map" in err and "1 left out" in err
    assert "from 99 samples" in out and "Adjusted (ha)" in out


def test_points_that_cannot_be_used(labeled, write_features):
    path, points, fields = labeled
    with pytest.raises(InputError, match=r"'reference'.* is empty"):
        isoseg.assess(path, path.with_suffix(".gpkg"))
    fields["stratum_w"][0] /= 2
    with pytest.raises(InputError, match="do not fit together"):
        isoseg.assess(path, write_features(points, **fields))


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize("transform", [None, Affine(3, 4, 0, 4, -3, 0)])
def test_without_a_crs_areas_are_shares(tmp_path, read_layer, write_features, cli, transform):
    path = write_raster(tmp_path / "map.tif", LABELS, nodata=0, crs=None, transform=transform)
    points, fields = read_layer(isoseg.points(path, tmp_path / "points.gpkg").path)
    reference = write_features(points, crs=None, **fields | {"reference": fields["stratum"]})
    result = isoseg.assess(path, reference)
    shares = np.bincount(LABELS.ravel())[1:] / np.count_nonzero(LABELS)
    assert figures(result, "adjusted_share") == pytest.approx(shares)
    assert figures(result, "adjusted_area_ha") == [None] * 3
    assert "Adjusted share" in cli("assess", path, reference)[1]
