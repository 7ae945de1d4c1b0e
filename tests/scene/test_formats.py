import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from delivered import LOSSLESS, names, noise, opened, read_all
from support import patchwork, read_raster, write_raster

import isoseg
from isoseg.errors import InputError
from isoseg.options.scene import SceneOptions
from isoseg.scene.opening import describe_source, reopen_scene

PIXELS = noise(3, 200, 200, low=1, high=255, dtype="uint8")
FORMATS = {
    "tif": {"driver": "GTiff"},
    "cog.tif": {"driver": "COG"},
    "jp2": {**LOSSLESS, "blockxsize": 64, "blockysize": 64, "ycc": False},
    "bil": {"driver": "ENVI"},
    "bsq": {"driver": "EHdr"},
    "img": {"driver": "HFA"},
    "png": {"driver": "PNG"},
    "jpg": {"driver": "JPEG"},
    "jpeg.tif": {"driver": "GTiff", "compress": "jpeg", "tiled": True},
    "nc": {"driver": "netCDF"},
}
SECRET = "s3cr3tT0ken"
SERVER = """
import http.server, pathlib, re

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        name, _, query = self.path.partition("?")
        file = pathlib.Path(name[1:])
        if "sig=" not in query or not file.is_file():
            return self.send_error(403)
        data = file.read_bytes()
        asked = re.match(r"bytes=(\\d+)-(\\d+)", self.headers.get("Range", ""))
        part = data[int(asked[1]) : int(asked[2]) + 1] if asked else data
        self.send_response(206 if asked else 200)
        self.send_header("Content-Length", len(part))
        if asked:
            last = int(asked[1]) + len(part) - 1
            self.send_header("Content-Range", f"bytes {asked[1]}-{last}/{len(data)}")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(part)

    do_HEAD = do_GET

server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""


def converted(folder, suffix, name="scene"):
    """The file, and the inputs that name its bands."""
    path = folder / f"{name}.{suffix}"
    rasterio.shutil.copy(write_raster(folder / "source.tif", PIXELS), path, **FORMATS[suffix])
    return path, [f'NETCDF:"{path}":Band{n}' for n in (1, 2, 3)] if suffix == "nc" else [path]


@pytest.mark.parametrize("suffix", [suffix for suffix in FORMATS if "jp" not in suffix] + ["jp2"])
def test_each_format_reads_under_an_awkward_name(tmp_path, suffix):
    _, inputs = converted(tmp_path, suffix, "São Tomé [2020] (a) #1 & 100%")
    assert np.array_equal(read_all(inputs)[1], PIXELS)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("through_vrt", [False, True])
def test_a_truncated_file_is_named(tmp_path, cli, suffix, through_vrt):
    path, inputs = converted(tmp_path, suffix)
    if through_vrt:
        rasterio.shutil.copy(inputs[-1], tmp_path / "scene.vrt", driver="VRT")
        inputs = [tmp_path / "scene.vrt"]
    os.truncate(path, path.stat().st_size * 8 // 10)
    code, _, err = cli("classify", *inputs, "-o", tmp_path / "map.tif")
    assert code == 1
    assert re.fullmatch(r"Error: cannot read .*scene\..*\n", err)
    assert not (tmp_path / "map.tif").exists()


@pytest.mark.parametrize("suffix", ["cog.tif", "jp2", "png", "jpg", "jpeg.tif"])
def test_a_hole_in_compressed_data_is_noticed(tmp_path, suffix):
    path, _ = converted(tmp_path, suffix)
    data = bytearray(path.read_bytes())
    start, length = len(data) // 2, len(data) // 5
    # Zeros are valid JPEG data, so the hole starts with the marker that ends an image.
    data[start : start + length] = b"\xff\xd9".ljust(length, b"\0")
    path.write_bytes(data)
    with pytest.raises(InputError, match=path.name):
        read_all(path)


def test_a_vrt_names_its_missing_source(tmp_path):
    source = write_raster(tmp_path / "part.tif", PIXELS)
    rasterio.shutil.copy(source, tmp_path / "a.vrt", driver="VRT")
    source.unlink()
    with pytest.raises(InputError, match=r"part\.tif is missing"):
        opened(tmp_path / "a.vrt")


@pytest.mark.parametrize("name", ["gone.tif", "empty.tif", "\udce9.tif", "x" * 300])
def test_what_is_no_raster_gives_one_line(tmp_path, cli, name):
    (tmp_path / "empty.tif").touch()
    code, _, err = cli("info", tmp_path / name)
    assert (code, err.count("\n")) == (1, 1)


def test_subdatasets_are_listed_and_recorded_in_full(tmp_path, monkeypatch):
    converted(tmp_path, "nc")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="subdatasets") as refusal:
        opened("scene.nc")
    listed = re.findall(r'"([^"]+)"', str(refusal.value))
    source = describe_source(listed, SceneOptions())
    monkeypatch.chdir(tmp_path.parent)
    scene = reopen_scene(source, None)
    assert names(scene) == ["Band1", "Band2", "Band3"]
    assert str(tmp_path / "scene.nc") in scene.files


def test_palettes_and_complex_values_are_refused_with_a_way_out(tmp_path):
    with rasterio.open(write_raster(tmp_path / "p.tif", PIXELS[0]), "r+") as dataset:
        dataset.write_colormap(1, {1: (9, 9, 9)})
    with pytest.raises(InputError, match="-expand rgb"):
        opened(tmp_path / "p.tif")
    with pytest.raises(InputError, match="complex") as refusal:
        opened(write_raster(tmp_path / "c.tif", (PIXELS[0] * (3 + 4j)).astype("complex64")))
    amplitude = str(refusal.value).split('"')[1]
    np.testing.assert_allclose(read_all(amplitude)[1][0], PIXELS[0] * 5.0)


@pytest.mark.parametrize(
    ("side", "count", "message", "way_out"),
    [(10**6, 3, r"10\^12", {"bounds": (0, -9, 9, 0)}), (9, 1001, "1,000", {"bands": "1,1001"})],
)
def test_limits_are_refused_before_any_pixel_is_read(
    tmp_path, monkeypatch, side, count, message, way_out
):
    path = tmp_path / "a.vrt"
    bands = '<VRTRasterBand dataType="Byte"/>' * count
    place = "<GeoTransform>0,1,0,0,0,-1</GeoTransform>"
    path.write_text(
        f'<VRTDataset rasterXSize="{side}" rasterYSize="{side}">{place}{bands}</VRTDataset>'
    )
    assert opened(path, **way_out).grid.width == 9
    monkeypatch.delattr("isoseg.scene.raster.Raster.pixels")
    with pytest.raises(InputError, match=message):
        opened(path)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder and its address. The server is a process, as GDAL may wait holding the GIL."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (folder := tmp_path / "served").mkdir()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", SERVER], cwd=folder, **pipes) as server:
        yield folder, f"127.0.0.1:{int(server.stdout.readline())}"
        server.kill()


@pytest.mark.parametrize("prefix", ["http://", "/vsicurl/http://", f"http://me:{SECRET}@"])
def test_a_signed_url_is_read_and_its_secret_goes_nowhere(served, tmp_path, cli, prefix):
    folder, host = served
    pixels, truth = patchwork()
    for name, data in {
        "a": pixels[0],
        "b": pixels[1:],
        "mask": truth * 0 + 1,
        "cut": pixels,
    }.items():
        write_raster(folder / f"{name}.tif", data)
    os.truncate(folder / "cut.tif", 9000)
    a, b, mask, cut, gone = (
        f"{prefix}{host}/{name}.tif?sig={SECRET}%2F&v=2"
        for name in ("a", "b", "mask", "cut", "gone")
    )
    output = tmp_path / "map.tif"
    runs = [
        cli("classify", a, b, "--mask", mask, "-k", 4, "-o", output, "-v", "--json"),
        cli("info", a, b, "--exclude", f"{mask}:1=2", "--json"),
        cli("info", a, "--bands", "7"),
        cli("info", a, "--mask", gone.replace(".tif", ".geojson")),
        *(cli("classify", url, "-o", tmp_path / "no.tif") for url in (cut, gone)),
    ]
    assert [run[0] for run in runs] == [0, 0, 2, 1, 1, 1]
    assert np.array_equal(read_raster(output), truth)
    assert SECRET not in json.dumps(runs)
    assert not any(SECRET.encode() in path.read_bytes() for path in Path(tmp_path).glob("map.*"))
    with pytest.raises(InputError, match=r"secret .* was not stored"):
        reopen_scene(isoseg.load_model(tmp_path / "map.model.json").source, None)
