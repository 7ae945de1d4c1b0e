import csv
import json
import os
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import psutil
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from rasterio import Affine
from support import patchwork, read_legend, read_raster, write_raster

import isoseg
from isoseg.options.run import RunOptions
from isoseg.options.scene import SceneOptions
from isoseg.parallel import Workers
from isoseg.scene.featured import FeatureSet
from isoseg.workflows.batching import maps, pooling
from isoseg.workflows.batching.crew import Crew
from isoseg.workflows.batching.listing import list_scenes
from isoseg.workflows.batching.survey import survey


def at(column):
    return {"transform": Affine(10, 0, 400_000 + 10 * column, 0, -10, 4_200_000)}


def statuses(outcome):
    return {scene["name"]: scene["status"] for scene in json.loads(outcome[1])["scenes"]}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_tiles_share_classes_and_make_a_mosaic(run, region, tmp_path):
    _, truth, tiles = region
    (tmp_path / "tiles" / "nw.tif.aux.xml").write_text("<PAMDataset/>")
    assert run("-k", 4)[::2] == (0, "")
    out = tmp_path / "out"
    with rasterio.open(out / "mosaic.vrt") as mosaic:
        assert np.array_equal(mosaic.read(1), truth)
        assert mosaic.transform == at(0)["transform"] and mosaic.crs == "EPSG:32618"
        colors = mosaic.colormap(1)
    table = list(csv.DictReader((out / "areas.csv").read_text().splitlines()))
    assert len(table) == 16
    for row in table:
        count = np.sum(tiles[row["scene"]] == int(row["value"]))
        assert int(row["pixels"]) == count
        assert float(row["area_ha"]) == pytest.approx(count / 100, rel=0.002)
        assert row["color"] == "#" + bytes(colors[int(row["value"])][:3]).hex()
    looks = [[(row["name"], row["color"]) for row in read_legend(out / f"{n}.tif")] for n in tiles]
    assert looks == looks[:1] * 4


@pytest.mark.parametrize("options", [{}, {"features": "smooth", "refine": 1, "majority": 3}])
def test_a_batch_of_one_is_classify(region, tmp_path, options):
    options = {"classes": 6, "sample_size": 3000, **options}
    alone = isoseg.classify(region[0], tmp_path / "map.tif", **options)
    result = isoseg.batch(region[0], tmp_path / "out", **options)
    assert np.array_equal(result.model.classifier.centers, alone.model.classifier.centers)
    assert np.array_equal(read_raster(result.maps["whole"].path), read_raster(alone.path))


def test_the_sample_follows_the_valid_pixels_and_nothing_else(tmp_path):
    inputs = {}
    for number, (rows, valid_rows) in enumerate([(400, 400), (400, 100), (50, 50)], 1):
        pixels = 1000 * number + np.random.default_rng(0).integers(100, size=(2, rows, 200))
        pixels[:, valid_rows:] = 7
        inputs[str(number)] = str(
            write_raster(tmp_path / f"{number}.tif", pixels.astype("u2"), nodata=7)
        )
    samples = []
    for threads, memory in (1, "2M"), (4, "1G"):
        with Workers(threads) as pool:
            crew = Crew(pool, RunOptions(threads, memory), hold=threads > 1)
            members = survey(crew, inputs, SceneOptions(), None, alike=True)
            samples.append(pooling.pooled_sample(crew, members, 0, FeatureSet(), 11_000))
    assert np.array_equal(*samples)
    assert np.bincount(samples[0][0].astype(int) // 1000)[1:] == pytest.approx(
        [8000, 2000, 1000], abs=150
    )


def test_a_tile_of_one_rare_cover_is_not_refused(cli, tmp_path):
    write_raster(tmp_path / "land.tif", patchwork(shape=(400, 400))[0])
    odd = np.random.default_rng(0).normal(1500, 300, (3, 24, 24)).astype("uint16")
    write_raster(tmp_path / "odd.tif", odd, **at(400))
    assert cli("batch", tmp_path / "*.tif", "-o", tmp_path / "out", "-k", 4)[0] == 0
    apply = "-o", tmp_path / "map.tif", "--model", tmp_path / "out" / "model.json", "--overwrite"
    assert cli("classify", (tmp_path / "odd.tif").rename(tmp_path / "moved.tif"), *apply)[0] == 0
    code, _, err = cli("classify", write_raster(tmp_path / "new.tif", odd[::-1]), *apply)
    assert code == 1 and "does not fit" in err


def test_bad_scenes_are_reported_and_change_nothing(run, tmp_path):
    tiles = tmp_path / "tiles"
    assert run("-k", 4)[0] == 0
    expected = isoseg.load_model(tmp_path / "out" / "model.json").classifier.centers
    (tiles / "text.tif").write_text("not a raster")
    write_raster(tiles / "x-cloud.tif", np.zeros((3, 64, 64), "uint16"), nodata=0, **at(500))
    cut = write_raster(tiles / "y-cut.tif", patchwork(shape=(1300, 1300))[0], **at(900))
    os.truncate(cut, cut.stat().st_size - 50_000)
    outcome = run("-k", 4, "--overwrite", "--json", "--bands", "1,2,3", "--nodata", 0)
    failed = {name for name, status in statuses(outcome).items() if status == "failed"}
    assert outcome[0] == 1 and failed == {"text", "x-cloud", "y-cut"}
    assert all(f"Skipping {name}" in outcome[2] for name in failed)
    assert {path.stem for path in (tmp_path / "out").glob("*.tif")} == {"nw", "ne", "sw", "se"}
    assert np.array_equal(
        isoseg.load_model(tmp_path / "out" / "model.json").classifier.centers, expected
    )


@pytest.mark.parametrize(
    ("pixels", "words"),
    [
        (patchwork(bands=2)[0], "bands do not match"),
        (patchwork(bands=4)[0], "bands do not match"),
        (patchwork()[0].astype("float32") / 10_000, "units do not match"),
        ((patchwork()[0] // 12).astype("uint8"), "units do not match"),
    ],
)
def test_unlike_scenes_are_found_before_the_work(run, tmp_path, pixels, words):
    write_raster(tmp_path / "tiles" / "a.tif", pixels)
    code, _, err = run()
    assert code == 1 and words in err and "a.tif" in err
    assert not (tmp_path / "out").exists()
    assert run("--separate", "-k", 4)[0] == 0


def test_band_order_and_declared_scale_do_not_matter(tmp_path):
    pixels, truth = patchwork()
    write_raster(tmp_path / "a.tif", pixels.astype("float32") / 10_000, ["blue", "green", "red"])
    write_raster(tmp_path / "b.tif", pixels[::-1], ["red", "green", "blue"], **at(128))
    with rasterio.open(tmp_path / "b.tif", "r+") as dataset:
        dataset.scales = [0.0001] * 3
    result = isoseg.batch(tmp_path / "*.tif", tmp_path / "out", classes=4)
    assert np.array_equal(read_raster(result.mosaic), np.hstack([truth, truth]))


def test_separate_is_classify_for_each(run, tmp_path):
    assert run("--separate", "-k", 5, "--confidence", "--report")[0] == 0
    isoseg.classify(
        tmp_path / "tiles" / "se.tif",
        tmp_path / "se.tif",
        classes=5,
        confidence=tmp_path / "se.confidence.tif",
    )
    for name in "se.tif", "se.confidence.tif":
        assert np.array_equal(read_raster(tmp_path / "out" / name), read_raster(tmp_path / name))
    assert (tmp_path / "out" / "se.report.html").exists()
    assert not (tmp_path / "out" / "mosaic.vrt").exists()
    assert set(statuses(run("--separate", "-k", 5, "--json")).values()) == {"kept"}


def test_an_interrupted_batch_keeps_its_model_and_finishes(run, tmp_path, monkeypatch):
    make = maps.MapJob.make

    def interrupted(job, *arguments):
        if job.files.map.stem.startswith("s"):
            raise KeyboardInterrupt
        return make(job, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(maps.MapJob, "make", interrupted)
        assert run("-k", 4, "--threads", 1)[0] == 130
    before = contents(tmp_path / "out")
    monkeypatch.setattr(pooling, "fit_sample", None)
    found = statuses(run("-k", 4, "--json"))
    assert found == {"ne": "kept", "nw": "kept", "se": "written", "sw": "written"}
    assert before.items() < contents(tmp_path / "out").items()
    again = run("--model", tmp_path / "out" / "model.json", "--json")
    assert set(statuses(again).values()) == {"kept"}


def test_a_changed_input_or_a_lost_file_is_done_again(run, region, tmp_path):
    run("-k", 4)
    tile, out = tmp_path / "tiles" / "nw.tif", tmp_path / "out"
    before = tile.stat()
    with rasterio.open(tile, "r+") as dataset:
        dataset.write(dataset.read()[:, ::-1])
    os.utime(tile, ns=(before.st_atime_ns, before.st_mtime_ns))
    (out / "se.qml").unlink()
    for name in "se.tif", "mosaic.vrt":  # As QGIS does on showing them.
        with rasterio.open(out / name) as dataset:
            dataset.stats()
    (out / "ne.legend.csv").write_text("the user's names")
    found = statuses(run("-k", 4, "--json"))
    assert found == {"ne": "kept", "nw": "written", "se": "written", "sw": "kept"}
    assert np.array_equal(read_raster(out / "mosaic.vrt")[:64, :96], region[2]["nw"][::-1])
    assert (out / "ne.legend.csv").read_text() == "the user's names"


@pytest.mark.parametrize("change", ["classes", "model", "cleaning", "layout", "map", "table"])
def test_other_work_is_neither_taken_for_done_nor_replaced(run, region, tmp_path, change):
    run("-k", 4)
    out = tmp_path / "out"
    isoseg.fit(region[0], tmp_path / "other.json", classes=3)
    options = {
        "classes": ("-k", 3),
        "model": ("--model", tmp_path / "other.json"),
        "cleaning": ("-k", 4, "--majority", 3),
        "layout": ("-k", 4, "--cog"),
    }.get(change, ("-k", 4))
    if change == "map":
        isoseg.classify(region[0], out / "nw.tif", overwrite=True)
    if change == "table":
        (out / "areas.csv").write_text("the user's")
    before = contents(out)
    code, _, err = run(*options)
    assert code == 1 and "--overwrite" in err and contents(out) == before
    found = statuses(run(*options, "--overwrite", "--json"))
    assert found["nw"] == ("kept" if change == "table" else "written")
    assert read_raster(out / "mosaic.vrt").max() == (3 if change in ("classes", "model") else 4)


def test_an_input_is_never_replaced(cli, region, tmp_path):
    before = contents(tmp_path)
    code, _, err = cli("batch", tmp_path / "tiles" / "*", "-o", tmp_path / "tiles", "--overwrite")
    assert code == 1 and "is an input" in err and contents(tmp_path) == before


def test_a_glob_does_not_take_in_the_batchs_own_maps(cli, region, tmp_path):
    command = "batch", tmp_path / "tiles" / "**" / "*.tif", "-o", tmp_path / "tiles" / "maps"
    assert cli(*command, "--confidence")[0] == 0
    assert list(statuses(cli(*command, "--confidence", "--json")).values()) == ["kept"] * 4


def test_a_stale_mosaic_goes(run, tmp_path):
    run("-k", 4)
    write_raster(tmp_path / "tiles" / "far.tif", patchwork(shape=(128, 192))[0], crs="EPSG:32617")
    code, _, err = run("-k", 4)
    assert code == 0 and "different CRSs" in err and "Keeping the model" in err
    assert not list((tmp_path / "out").glob("mosaic*"))


def test_gaps_in_a_tile_show_its_neighbor(tmp_path):
    pixels, truth = patchwork()
    write_raster(tmp_path / "a.tif", pixels[:, :, :80])
    pixels[:, :, :70] = 0
    write_raster(tmp_path / "b.tif", pixels[:, :, 60:], nodata=0, **at(60))
    result = isoseg.batch(tmp_path / "*.tif", tmp_path / "out", classes=4)
    assert np.array_equal(read_raster(result.mosaic), truth)


@pytest.mark.parametrize(("shift", "warned"), [(0, False), (3000, True)])
def test_other_seasons_are_pointed_out(cli, tmp_path, shift, warned):
    pixels, _ = patchwork()
    write_raster(tmp_path / "may.tif", pixels)
    write_raster(tmp_path / "october.tif", pixels + shift)
    code, _, err = cli("batch", tmp_path / "*.tif", "-o", tmp_path / "out")
    assert code == 0 and ("stack them" in err) == warned
    assert not (tmp_path / "out" / "mosaic.vrt").exists()


def test_names():
    given = ["/d/2020/x/s.tif", "/d/2021/x/s.tif", "/d/t.tif", "/d/T.jp2", "/d/mosaic.tif"]
    given += ["/d/S2A.SAFE.zip", "/d/LC08.tar.gz", "https://host.invalid/u.tif?sig=secret"]
    found = list_scenes(given + given[:1], Path("/out"))
    assert set(found) == {"2020_s", "2021_s", "T", "t_2", "mosaic_2", "S2A", "LC08", "u"}


@given(st.sets(st.from_regex(r"(/[aAb]){0,2}/(a|A|b|a_a|a_2|mosaic)\.(tif|jp2)", fullmatch=True)))
def test_every_scene_gets_its_own_name(paths):
    found = list_scenes([f"/nowhere{path}" for path in paths], Path("/out"))
    assert len({name.casefold() for name in found} - {"mosaic"}) == len(paths)


def test_names_stay_text(tmp_path):
    pixels, truth = patchwork()
    write_raster(tmp_path / "=1+1 & 'é'.tif", pixels)
    result = isoseg.batch(tmp_path / "*.tif", tmp_path / "out", classes=4)
    assert result.areas.read_text("utf-8-sig").splitlines()[1].startswith("'=1+1 & 'é',")
    assert np.array_equal(read_raster(result.mosaic), truth)


class Ranges(SimpleHTTPRequestHandler):
    def do_GET(self):
        path = Path(self.translate_path(self.path))
        if not (path.is_file() and "Range" in self.headers):
            return super().do_GET()
        content = path.read_bytes()
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        part = content[first : last + 1]
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {first}-{first + len(part) - 1}/{len(content)}")
        self.send_header("Content-Length", str(len(part)))
        self.send_header("ETag", str(hash(content)))
        self.end_headers()
        self.wfile.write(part)

    def log_message(self, *_):
        pass


def test_urls_resume_and_keep_their_secret(region, tmp_path):
    handler = partial(Ranges, directory=tmp_path / "tiles")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def run(secret):
            base = f"http://127.0.0.1:{server.server_port}"
            urls = [f"{base}/{name}.tif?sig={secret}" for name in ("nw", "ne", "gone")]
            command = [sys.executable, "-m", "isoseg", "batch", *urls, "-o", "out", "--json", "-v"]
            done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
            assert "SECRET" not in done.stdout + done.stderr
            return statuses((0, done.stdout))

        assert run("SECRET1") == {"gone": "failed", "ne": "written", "nw": "written"}
        with rasterio.open(tmp_path / "tiles" / "ne.tif", "r+") as dataset:
            dataset.write(dataset.read()[:, ::-1])
        assert run("SECRET2") == {"gone": "failed", "ne": "written", "nw": "kept"}
        server.shutdown()
    assert not any(b"SECRET" in content for content in contents(tmp_path / "out").values())


def test_scenes_are_not_held_open(tmp_path, monkeypatch):
    for number in range(20):
        write_raster(tmp_path / f"{number}.tif", patchwork(shape=(32, 32))[0], **at(32 * number))
    make, counts = maps.MapJob.make, []

    def counted(*arguments):
        counts.append(sum(Path(f.path).parent == tmp_path for f in psutil.Process().open_files()))
        return make(*arguments)

    monkeypatch.setattr(maps.MapJob, "make", counted)
    isoseg.batch(tmp_path / "*.tif", tmp_path / "out", threads=1)
    assert counts == [0] * 20


def test_a_local_batch_needs_no_dask(region, tmp_path):
    script = (
        "import sys; sys.modules.update(dask=None, distributed=None, xarray=None); import isoseg;"
        "print(len(isoseg.batch('tiles/*', 'out').maps));"
        "isoseg.batch('tiles/*', 'o', scheduler='127.0.0.1:1')"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path
    )
    assert done.stdout.strip() == "4" and "isoseg[dask]" in done.stderr


def test_real_dates(cli, shared, tmp_path):
    code, _, err = cli("batch", shared / "scenes" / "chiapas_*.tif", "-o", tmp_path, "-k", 8)
    assert code == 0 and "share few classes" in err


@pytest.mark.parametrize("edited", [False, True])
def test_separate_takes_away_the_shared_model_unless_edited(run, tmp_path, edited):
    assert run("-k", 4)[0] == 0
    model = tmp_path / "out" / "model.json"
    model.write_bytes(model.read_bytes() + b" " * edited)
    assert run("--separate", "-k", 3, "--overwrite")[0] == 0
    assert model.exists() == edited


def test_a_glob_without_a_match_stops_the_batch(run, tmp_path):
    code, _, err = run(tmp_path / "tilse" / "*.tif")
    assert code == 1 and "no file matches" in err and "tilse" in err
    assert not (tmp_path / "out").exists()
