import os
import shutil

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from support import SAMPLE_SCENE, patchwork, read_legend, read_raster, write_raster

import isoseg

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1400,1000"
)
AWKWARD_NAMES = ["=1+1", '</script>"$x$", {{ 1 }}', "<b>Forêt & eau", "'quoted"]


@pytest.fixture(scope="module")
def browser():
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("chromedriver is not on PATH")
    options = webdriver.ChromeOptions()
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS.split() + ["--no-sandbox"] * as_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


class Page:
    def __init__(self, browser, map_path):
        self.browser, self.map = browser, map_path
        browser.get(isoseg.report(map_path).report.as_uri())
        WebDriverWait(browser, 30).until(lambda _: self.all("#viewer.ready"))

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def names(self):
        return [field.get_property("value") for field in self.all("#legend .name input")]

    def canvas(self):
        script = "const c = arguments[0], {width: w, height: h} = c; "
        script += "return Array.from(c.getContext('2d').getImageData(0, 0, w, h).data)"
        values = self.browser.execute_script(script, self.all("#map")[0])
        return np.reshape(values, (*read_raster(self.map).shape, 4))

    def save_and_recode(self):
        download = {"behavior": "allow", "downloadPath": str(self.map.parent)}
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", download)
        self.all("#save")[0].click()
        saved = self.map.with_suffix(".edited.csv")
        WebDriverWait(self.browser, 30).until(lambda _: saved.exists() and saved.stat().st_size)
        return saved, isoseg.recode(self.map, saved, self.map.with_name("named.tif"))


@pytest.fixture
def show(browser):
    yield lambda map_path: Page(browser, map_path)
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def patchwork_map(folder, covers=4, classes=4):
    scene = write_raster(folder / "scene.tif", patchwork(covers)[0])
    return isoseg.classify(scene, folder / "map.tif", classes=classes).path


@pytest.mark.parametrize("classes", [3, 60])
def test_every_part_is_drawn(show, tmp_path, classes):
    page = show(isoseg.classify(SAMPLE_SCENE, tmp_path / "map.tif", classes=classes).path)
    assert page.names() == [row["name"] for row in read_legend(page.map)]
    assert page.all("#image")[0].get_property("naturalWidth") == 560
    assert len(page.all("#signatures polyline")) == classes
    assert len(page.all("#dendrogram path")) == classes - 1
    assert len(page.all("#separability > rect")) == classes * (classes - 1) // 2
    assert len(page.all("#convergence polyline")) == 3
    assert page.all("#command")[0].text.startswith("isoseg classify")
    assert page.browser.execute_script("return document.body.scrollWidth <= innerWidth")


def test_swipe_and_highlight(show, tmp_path):
    page = show(patchwork_map(tmp_path))
    mapped = read_raster(page.map)
    colors = [[*bytes.fromhex(row["color"][1:]), 255] for row in read_legend(page.map)]
    painted = np.array(colors)[mapped - 1]
    np.testing.assert_array_equal(page.canvas(), painted)

    page.all("#legend tbody td:first-child")[2].click()
    np.testing.assert_array_equal((page.canvas() == painted).all(axis=2), mapped == 3)
    page.all("#legend tbody td:first-child")[2].click()
    np.testing.assert_array_equal(page.canvas(), painted)

    swipe = page.all("#swipe")[0]
    drag = webdriver.ActionChains(page.browser)
    drag.drag_and_drop_by_offset(swipe, swipe.size["width"] // 4, 0).perform()
    clip = page.all("#map")[0].value_of_css_property("clip-path")
    assert float(clip.split()[-1].removesuffix("%)")) == pytest.approx(75, abs=2)


def test_edits_reach_recode_and_stay_text(show, tmp_path):
    page = show(patchwork_map(tmp_path))
    for field, name in zip(page.all("#legend .name input"), AWKWARD_NAMES, strict=True):
        field.clear()
        field.send_keys(name)
    recolor = "arguments[0].value = '#123456'; arguments[0].dispatchEvent(new Event('input'))"
    page.browser.execute_script(recolor, page.all("#legend input[type=color]")[3])
    assert (page.canvas()[read_raster(page.map) == 4] == [0x12, 0x34, 0x56, 255]).all()

    saved, result = page.save_and_recode()
    assert '1,"\'=1+1"' in saved.read_text("utf-8-sig")
    assert [row.name for row in result.legend.rows] == AWKWARD_NAMES
    assert result.legend.rows[3].color == "#123456"

    again = show(result.path)
    assert again.names() == AWKWARD_NAMES
    assert "<b>Forêt & eau" in again.all("#dendrogram")[0].text
    assert not again.all("b")


def test_merging_the_suggested_pair_restores_a_split_cover(show, tmp_path):
    page = show(patchwork_map(tmp_path, covers=2, classes=3))
    (button,) = page.all("#pairs button")
    button.click()
    merged = read_raster(page.save_and_recode()[1].path)
    np.testing.assert_array_equal(merged == merged.min(), patchwork(2)[1] == 1)


def test_a_report_without_its_scene(show, tmp_path):
    path = patchwork_map(tmp_path)
    (tmp_path / "scene.tif").unlink()
    page = show(path)
    assert page.all("#no-scene") and not page.all("#swipe, #separability")
    assert (page.canvas()[..., 3] == 255).all() and len(page.all("#signatures polyline")) == 4
