import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Transformer
from rasterio import Affine
from support import UTM, patchwork, read_raster, write_raster

import isoseg
from isoseg.classmap import reading
from isoseg.errors import InputError, UsageError
from isoseg.post.reference import majority_names, read_samples

shapely, metrics = pytest.importorskip("shapely"), pytest.importorskip("sklearn.metrics")
NAMES = ["Bare soil", "Forest", "Water"]
THIRDS = np.repeat([[1, 2, 3]], 4, axis=1).repeat(6, axis=0).astype(np.uint8)


def at(*columns, row=0):
    return [shapely.Point(UTM["transform"] @ (column + 0.5, row + 0.5)) for column in columns]


def box(left, top, right, bottom):
    return shapely.box(*UTM["transform"] @ (left, bottom), *UTM["transform"] @ (right, top))


def noisy_pair(seed, classes=3, shape=(20, 30)):
    random = np.random.default_rng(seed)
    mapped, other = random.integers(classes + 1, size=(2, *shape), dtype=np.uint8)
    return mapped, np.where(random.random(shape) < 0.6, mapped, other)


def figures(result, name):
    return [getattr(item, name) for item in result.classes]


@given(seed=st.integers(0, 10**6), classes=st.integers(2, 6))
def test_figures_are_scikit_learns(tmp_path, monkeypatch, seed, classes):
    monkeypatch.setattr(reading, "TILE_PIXELS", 1)
    mapped, truth = noisy_pair(seed, classes)
    result = isoseg.assess(
        write_raster(tmp_path / "map.tif", mapped, nodata=0, blockysize=8),
        write_raster(tmp_path / "truth.tif", truth, nodata=0),
    )
    both = (mapped > 0) & (truth > 0)
    pair = truth[both], mapped[both]
    assert (result.match, result.independent) == ("value", True)
    assert result.matrix.tolist() == metrics.confusion_matrix(*pair).T.tolist()
    assert result.overall_accuracy == pytest.approx(metrics.accuracy_score(*pair))
    assert result.kappa == pytest.approx(metrics.cohen_kappa_score(*pair))
    users, producers, *_ = metrics.precision_recall_fscore_support(*pair)
    assert figures(result, "users_accuracy") == pytest.approx(users)
    assert figures(result, "producers_accuracy") == pytest.approx(producers)
    assert result.outside == ((mapped == 0) & (truth > 0)).sum()


@given(seed=st.integers(0, 10**6), ours=st.integers(2, 5), theirs=st.integers(2, 4))
def test_learned_matches_are_the_best_possible(tmp_path, seed, ours, theirs):
    random = np.random.default_rng(seed)
    mapped, truth = (random.integers(1, n + 1, (9, 9), np.uint8) for n in (ours, theirs))
    paths = write_raster(tmp_path / "map.tif", mapped), write_raster(tmp_path / "truth.tif", truth)
    choices = {
        "majority": itertools.product(range(1, theirs + 1), repeat=ours),
        "hungarian": itertools.permutations(range(1, max(ours, theirs) + 1), ours),
    }
    for rule, matchings in choices.items():
        best = max((np.array(matching)[mapped - 1] == truth).mean() for matching in matchings)
        result = isoseg.assess(*paths, match=rule)
        assert result.overall_accuracy == pytest.approx(best)
        assert result.matrix.sum() == 81 and not result.independent


def test_learned_figures_are_called_agreement(named_map, tmp_path, cli):
    paths = named_map(THIRDS, NAMES), write_raster(tmp_path / "truth.tif", THIRDS % 3 + 1)
    _, out, err = cli("assess", *paths)
    assert "Overall agreement 100.0%" in out and "not independent accuracy" in out
    assert "matched by majority" in err
    assert "Overall accuracy 0.0%" in cli("assess", *paths, "--match", "value")[1]
    code, _, err = cli("assess", *paths, "--match", "name")
    assert code == 1 and "no name in common" in err


def test_one_shared_name_does_not_make_a_named_map(named_map, write_features):
    path = named_map(THIRDS, ["Dense vegetation 1", "Dense vegetation 2", "Water"])
    result = isoseg.assess(path, write_features(at(0, 4, 8), kind=["forest", "forest", "water"]))
    assert (result.match, result.overall_accuracy) == ("majority", 1)


def test_two_unnamed_maps_are_not_matched_by_their_placeholder_names(named_map):
    names = ["Class 1", "Class 2", "Class 3"]
    result = isoseg.assess(named_map(THIRDS, names), named_map(4 - THIRDS, names, "other.tif"))
    assert (result.match, result.overall_accuracy) == ("majority", 1)


def test_points_as_people_label_them(named_map, write_features, cli):
    labels = THIRDS.copy()
    labels[0, 3] = 0
    typed = ["bare_soil", " BARE  soil", "Forest", "forest", "water", "Urban", None, " ", "a", "a"]
    reference = write_features(at(0, 1, 2, 4, 8, 9, 5, 6, 3, -1), id=range(10), kind=typed)
    code, out, err = cli("assess", named_map(labels, NAMES), reference, "--json")
    result = json.loads(out)
    assert [item["name"] for item in result["classes"]] == ["bare_soil", "Forest", "Urban", "water"]
    assert result["matrix"] == [[2, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0], [0, 0, 1, 1]]
    assert (code, result["match"], result["outside"], result["unlabeled"]) == (0, "name", 2, 2)
    assert result["overall_accuracy"] == pytest.approx(4 / 6)
    assert result["classes"][2]["users_accuracy"] is None
    assert "Not in the map, and so counted as errors: Urban." in err


def test_map_classes_that_the_reference_lacks_count_as_errors(named_map, write_features):
    reference = write_features(at(0, 4, 8), kind=["Forest", "Forest", "Water"])
    result = isoseg.assess(named_map(THIRDS, NAMES), reference)
    assert figures(result, "name") == ["Forest", "Water", "Bare soil"]
    assert result.matrix.tolist() == [[1, 0, 0], [0, 1, 0], [1, 0, 0]]


def test_a_single_class_has_no_kappa(named_map, write_features, cli):
    paths = named_map(THIRDS, NAMES), write_features(at(8, 9), kind=["Water"] * 2)
    assert json.loads(cli("assess", *paths, "--json")[1])["kappa"] is None
    assert "kappa undefined" in cli("assess", *paths)[1]


@pytest.mark.parametrize("values", [[1, 2, 3, 3], [1, 2, 3, np.nan], ["01", "2.0", " 3", ""]])
def test_numbers_in_any_type_of_field(named_map, write_features, values):
    result = isoseg.assess(named_map(THIRDS, NAMES), write_features(at(0, 4, 8, 9), code=values))
    assert (result.match, result.overall_accuracy) == ("value", 1)


def test_the_field_is_chosen_only_when_it_is_plain(named_map, write_features, tmp_path):
    path = named_map(THIRDS, NAMES)
    clear = write_features(at(0, 4, 8), note=["a", "b", "c"], Class=NAMES)
    assert isoseg.assess(path, clear).field == "Class"
    unclear = write_features(at(0, 4, 8), note=["a", "b", "c"], kind=NAMES)
    with pytest.raises(UsageError, match=r"--field.*note, kind"):
        isoseg.assess(path, unclear)
    assert isoseg.assess(path, unclear, field="KIND").overall_accuracy == 1
    with pytest.raises(UsageError, match="is a raster"):
        isoseg.assess(path, write_raster(tmp_path / "truth.tif", THIRDS), field="kind")


@pytest.mark.parametrize("crs", [UTM["crs"], "EPSG:4326"])
def test_polygons_count_the_pixel_centers_that_they_alone_cover(named_map, write_features, crs):
    polygons = [
        box(0, 0, 6, 2).difference(box(1, 0, 2, 1)),
        box(5, 1, 8, 3),  # Disputes one pixel with the first.
        box(6, 2, 8, 4),  # Shares two pixels with the second, and agrees.
        box(10.1, 0.1, 10.3, 0.3),
        box(11, 5, 30, 30),
        box(8.4, 4.4, 10.6, 4.6),  # Less than a pixel, on three centers.
    ]
    move = Transformer.from_crs(UTM["crs"], crs, always_xy=True).transform
    moved = shapely.transform(polygons, lambda xy: np.column_stack(move(*xy.T)))
    reference = write_features(moved, crs=crs, kind=[NAMES[i] for i in (0, 1, 1, 2, 2, 2)])
    result = isoseg.assess(named_map(THIRDS, NAMES), reference)
    assert result.matrix.tolist() == [[7, 0, 0], [3, 7, 0], [0, 0, 5]]


@pytest.mark.parametrize(("dtype", "nodata"), [("uint8", 0), ("int16", -1), ("float32", np.nan)])
@pytest.mark.parametrize("degrees", [0.00002, 0.0004])
def test_a_raster_in_another_crs_and_resolution(tmp_path, dtype, nodata, degrees):
    mapped, truth = noisy_pair(0, shape=(40, 50))[0], noisy_pair(1, shape=(90, 110))[0]
    x, y = UTM["transform"] @ np.meshgrid(np.arange(50) + 0.5, np.arange(40) + 0.5)
    east, north = Transformer.from_crs(UTM["crs"], 4326, always_xy=True).transform(x, y)
    transform = Affine(degrees, 0, east[9, 9] + 1e-7, 0, -degrees, north[9, 9] + 1e-7)
    stored = np.where(truth > 0, truth.astype(dtype), nodata).astype(dtype)
    result = isoseg.assess(
        write_raster(tmp_path / "map.tif", mapped, nodata=0),
        write_raster(tmp_path / "t.tif", stored, nodata=nodata, crs=4326, transform=transform),
        match="value",
    )
    column, row = np.floor(~transform @ (east, north)).astype(int)
    inside = (column >= 0) & (column < 110) & (row >= 0) & (row < 90)
    actual, mapped = truth[row[inside], column[inside]], mapped[inside]
    expected = metrics.confusion_matrix(mapped, actual, labels=[1, 2, 3])
    assert result.matrix.tolist() == expected.tolist()


def test_an_undeclared_zero_is_unlabeled_except_in_a_mask(named_map, tmp_path):
    path, truth = named_map(THIRDS, NAMES), THIRDS.copy()
    truth[1:] = 0
    assert isoseg.assess(path, write_raster(tmp_path / "truth.tif", truth)).samples == 12
    mask = write_raster(tmp_path / "mask.tif", (THIRDS == 3).astype(np.uint8))
    assert isoseg.assess(path, mask).matrix.tolist() == [[48, 0], [0, 24]]


def test_unusable_references(named_map, write_features, tmp_path):
    path = named_map(THIRDS, NAMES)
    elsewhere = Affine.translation(5000, 0) @ UTM["transform"]
    line = shapely.LineString(at(0, 5))
    for reference, message in [
        (write_features(at(50), "far.gpkg", kind=["a"]), "same place"),
        (write_raster(tmp_path / "far.tif", THIRDS, transform=elsewhere), "same place"),
        (write_features(at(0), "meters.gpkg", "EPSG:4326", kind=["a"]), "do not fit its CRS"),
        (write_features([line], "line.gpkg", kind=["a"]), "holds lines"),
        (write_features(at(*range(300)), "many.gpkg", n=range(300)), "300 different values"),
        (write_raster(tmp_path / "bare.tif", THIRDS[:2], crs=None, transform=None), "in size"),
        (tmp_path / "missing.gpkg", "cannot read"),
    ]:
        with pytest.raises(InputError, match=message):
            isoseg.assess(path, reference)


def test_majority_names_go_by_value_and_skip_classes_without_reference(tmp_path, write_features):
    path = write_raster(tmp_path / "map.tif", THIRDS.astype(np.int16) * 100)
    reference = write_features(at(0, 1, 2, 8), kind=["b", "a", "b", "c"])
    class_map = reading.open_map(path)
    assert majority_names(class_map, read_samples(class_map, reference)) == {100: "b", 300: "c"}


@pytest.mark.parametrize("raster", [True, False])
def test_names_learned_by_recode_show_agreement_with_their_own_reference(
    tmp_path, write_features, raster
):
    pixels, truth = patchwork()

    def reference(row):
        if raster:
            labels = truth * (np.arange(len(truth)) == row)[:, None]
            return write_raster(tmp_path / "truth.tif", labels, nodata=0)
        return write_features(at(*range(128), row=row), kind=truth[row])

    first = isoseg.classify(
        write_raster(tmp_path / "scene.tif", pixels), tmp_path / "a.tif", classes=4
    )
    named = isoseg.recode(first.path, output=tmp_path / "b.tif", from_=reference(0))
    cleaned = isoseg.clean(named.path, tmp_path / "c.tif", majority=3).path
    assert not isoseg.assess(cleaned, reference(0), match="name").independent
    assert isoseg.assess(cleaned, reference(40), match="name").independent


def test_real_polygons_give_what_their_raster_does(shared, tmp_path):
    folder = shared / "labelled" / "chiapas_landsat7"
    result = isoseg.assess(folder / "truth.tif", folder / "training_data.shp")
    assert result.overall_accuracy == 1
    assert result.samples == np.count_nonzero(read_raster(folder / "truth.tif"))
