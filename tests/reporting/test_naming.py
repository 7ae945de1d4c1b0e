import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import pdist
from skimage.color import rgb2lab
from support import ROOT, SAMPLE_SCENE, read_raster

import isoseg
from isoseg.classmap.colors import distinct_colors
from isoseg.model.naming import suggest_classes
from isoseg.scene.base import Band

BANDS = [Band(role, role) for role in ("blue", "green", "red", "nir", "swir1")]
SURFACE = {
    "Water": (0.035, 0.045, 0.03, 0.015, 0.008),
    "Wetland or shallows": (0.03, 0.04, 0.035, 0.07, 0.06),
    "Dense vegetation": (0.02, 0.04, 0.02, 0.35, 0.15),
    "Sparse vegetation": (0.05, 0.08, 0.08, 0.25, 0.25),
    "Bare or built": (0.12, 0.17, 0.22, 0.28, 0.35),
}
SPECTRA = np.array(list(SURFACE.values()))


def names(centers, bands=BANDS):
    return [item.name for item in suggest_classes(bands, np.asarray(centers, float))]


def differences(colors):
    """CIELAB distances, in which 2 can just be seen."""
    rgb = np.array([list(bytes.fromhex(color[1:])) for color in colors], np.uint8)
    return pdist(rgb2lab(rgb))


@pytest.mark.parametrize(
    "stored",
    [
        SPECTRA,
        SPECTRA * 10_000,
        SPECTRA * 10_000 + 1000,
        (SPECTRA + np.array([0.075, 0.04, 0.025, 0, 0])) * 10_000,
        (SPECTRA + 0.2) / 2.75e-5,
        SPECTRA / [0.0015, 0.003, 0.0026, 0.0036, 0.0024] + [48, 12, 7, 6, 3],
    ],
    ids=["reflectance", "x10000", "offset", "top of atmosphere", "Landsat Level-2", "TM bytes"],
)
def test_names_do_not_depend_on_units(stored):
    assert names(stored) == list(SURFACE)


def test_four_bands_in_any_order_are_enough():
    order = [3, 2, 1, 0]
    assert names(SPECTRA[:, order] * 10_000, [BANDS[i] for i in order]) == list(SURFACE)


def test_the_narrow_near_infrared_stands_in():
    assert names(SPECTRA, [*BANDS[:3], Band("B8A", "nir2"), BANDS[4]]) == list(SURFACE)


def test_one_faulty_class_does_not_change_the_units():
    faulty = [[1362, 1678, 2404, 2573, 96], [20_000] * 5]
    assert names([*(SPECTRA * 10_000 + 1000), *faulty])[0] == "Water"


def test_a_lake_under_clouds_is_no_shadow():
    lake_with_its_shore = (0.016, 0.019, 0.013, 0.027, 0.015)
    assert names([lake_with_its_shore, [0.6] * 5]) == ["Water", "Cloud or snow"]


def test_a_dark_part_does_not_change_the_units_of_the_whole():
    whole = SPECTRA * 10_000 + 1000
    parts = np.array([[1200, 1250, 1100, 940, 1000], whole[1]])
    found = [item.name for item in suggest_classes(BANDS, parts, whole)]
    assert found == ["Water", "Wetland or shallows"]


def test_shadow_needs_a_cloud_and_sand_is_no_cloud():
    dark, sand, cloud = (0.02, 0.03, 0.025, 0.09, 0.04), (0.3, 0.38, 0.45, 0.5, 0.6), [0.6] * 5
    assert names([dark, cloud]) == ["Shadow", "Cloud or snow"]
    assert names([dark, sand]) == ["Wetland or shallows", "Bare or built"]


@pytest.mark.parametrize(
    ("centers", "bands"),
    [
        (SPECTRA, [Band(f"band {n}") for n in range(5)]),
        (SPECTRA[:, :3], BANDS[:3]),
        (SPECTRA * 100, BANDS),
        (SPECTRA * 700, BANDS),
        (SPECTRA[:, :4] * 500 + 40, BANDS[:4]),
        (SPECTRA * 2047, BANDS),
        (SPECTRA * 30_000 + 5000 + [4000, 2000, 1000, 0, 0], BANDS),
        (SPECTRA * 40 - 25, BANDS),
    ],
    ids=["roles", "no nir", "percent", "stretched", "aerial", "11 bits", "Level-1", "decibels"],
)
def test_no_guess_with_unknown_roles_or_units(centers, bands):
    assert names(centers, bands) == [f"Class {n}" for n in range(1, 6)]


def test_repeats_are_numbered_and_colors_follow_names():
    classes = suggest_classes(BANDS, np.repeat(SPECTRA, 4, axis=0))
    assert [item.name for item in classes[:4]] == ["Water 1", "Water 2", "Water 3", "Water 4"]
    for item in classes:
        if "Water" in item.name:
            assert np.argmax(item.rgb) == 2
        if "vegetation" in item.name:
            assert np.argmax(item.rgb) == 1
    assert differences([item.color for item in classes]).min() > 10


@pytest.mark.parametrize(("count", "least"), [(3, 30), (20, 12), (60, 7), (255, 2)])
def test_plain_colors_can_be_told_apart(count, least):
    assert differences(distinct_colors(count)).min() > least


@given(
    arrays(float, st.tuples(st.integers(1, 255), st.just(5)), elements=st.floats(-0.1, 1.5)),
    st.sampled_from([1, 255, 10_000, 1e30]),
)
def test_any_centers_get_names_and_colors_of_their_own(centers, scale):
    with np.errstate(divide="raise", invalid="raise"):
        classes = suggest_classes(BANDS, centers * scale)
    assert len({c.name for c in classes}) == len({c.color for c in classes}) == len(centers)


@pytest.mark.parametrize("bands", [None, "B02,B03,B04,B08"])
@pytest.mark.parametrize("classes", [None, 10])
def test_the_sample_scenes_marsh_is_not_water(tmp_path, bands, classes):
    result = isoseg.classify(SAMPLE_SCENE, tmp_path / "map.tif", bands=bands, classes=classes)
    mapped = read_raster(result.path)

    def share(word, area):
        return np.isin(mapped[area], [r.value for r in result.legend.rows if word in r.name]).mean()

    marsh, sea, forest = np.s_[400:460, 240:370], np.s_[20:140, 450:550], np.s_[385:410, 60:110]
    assert share("Wetland", marsh) > 0.8  # The rest is its creeks and ponds.
    assert share("Water", sea) > 0.99
    assert share("vegetation", forest) > 0.9


@pytest.mark.parametrize("scene", ["amazon_landsat5", "amazon_sentinel2"])
def test_names_agree_with_labels(shared, scene):
    counts = runpy.run_path(str(ROOT / "benchmarks" / "naming.py"))["counts"]
    water, wet, forest, precision = np.divide(*counts(shared / "labelled" / scene).T)
    assert water > 0.85
    assert min(wet, forest, precision) > 0.9


def test_the_user_is_told_which_band_names_would_need(caplog):
    model = isoseg.fit(SAMPLE_SCENE, classes=3, bands="red,nir,swir1")
    assert [item.name for item in model.classes] == ["Class 1", "Class 2", "Class 3"]
    assert "no suggested names without the green band" in caplog.text
