"""Whatever goes wrong, there is one clear line, and nothing is lost or left behind."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import COMMAND, patchwork, read_raster, write_raster

import isoseg
from isoseg.errors import OutputError

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with a scene and a finished map of it."""
    monkeypatch.chdir(tmp_path)
    write_raster("scene.tif", patchwork(6, shape=(600, 600))[0])
    isoseg.classify("scene.tif", "map.tif", classes=3)
    return tmp_path


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("missing.tif -o new.tif", 1, "missing.tif"),
        ("map.qml -o new.tif", 1, "map.qml"),
        ("scene.tif -o map.tif", 1, "--overwrite"),
        ("scene.tif -o map.tiff", 1, "map.legend.csv exists"),
        ("scene.tif -o ./scene.tif --overwrite", 1, "is an input"),
        ("scene.tif -o new.tif --confidence scene.tif --overwrite", 1, "is an input"),
        ("scene.tif -o new.tif --confidence new.tif", 2, "same name"),
        ("scene.tif -o nowhere/new.tif", 1, "no folder"),
        ("scene.tif -o new.png", 2, "must end in .tif"),
        ("scene.tif", 2, "--output"),
        ("scene.tif -o new.tif -k 1", 2, "2 to 255"),
        ("scene.tif -o new.tif -k 256", 2, "255"),
        ("scene.tif -o new.tif -k 9:3", 2, "above the maximum"),
        ("scene.tif -o new.tif --bands 7", 2, "7"),
        ("scene.tif -o new.tif --memory 256", 2, "512M"),
        ("scene.tif -o new.tif --memory 2M --sample-size 300000", 2, "--sample-size"),
        ("scene.tif -o new.tif --colour", 2, "--colour"),
        ("scene.tif -o new.tif --co COMPRESS", 2, "NAME=VALUE"),
        ("scene.tif -o new.tif --co COMPRES=LZW", 2, "COMPRES"),
        ("scene.tif -o new.tif --co COMPRESS=LWZ", 2, "LWZ"),
        ("scene.tif -o new.tif --co BLOCKXSIZE=big", 2, "BLOCKXSIZE"),
        ("scene.tif -o new.tif --co BLOCKXSIZE=17", 1, "--co"),
        ("scene.tif -o new.tif --co COMPRESS=JPEG", 1, "--co"),
        ("scene.tif -o new.tif --model map.model.json -k 4", 2, "already fitted"),
        ("scene.tif -o new.tif --model map.qml", 1, "not an isoseg model"),
        ("scene.tif -o new.tif --model gone.json", 1, "gone.json"),
    ],
)
def test_a_refusal_is_one_line(cli, folder, arguments, code, message):
    before = contents(folder)
    found, out, err = cli("classify", *arguments.split())
    assert (found, out, err.count("\n")) == (code, "", 1), err
    assert message in err
    assert contents(folder) == before


@pytest.mark.parametrize("options", [[], ["--model", "map.model.json"]])
def test_a_scene_without_a_valid_pixel(cli, folder, options):
    write_raster("empty.tif", 0 * patchwork()[0], nodata=0)
    before = contents(folder)
    code, _, err = cli("classify", "empty.tif", "-o", "new.tif", *options)
    assert code == 1 and "valid" in err and contents(folder) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "newer version"),
        ({"centers": [[1, 2]] * 3}, "damaged"),
        ({"centers": [[1, 2, float("nan")]] * 3}, "damaged"),
        ({"values": [1, 2, 9]}, "damaged"),
        ({"scaling": None}, "damaged"),
        ({"classes": [{"value": 1, "name": "x", "color": "red"}]}, "damaged"),
    ],
)
def test_a_damaged_model_says_so(cli, folder, change, message):
    Path("bad.json").write_text(json.dumps(json.loads(Path("map.model.json").read_text()) | change))
    code, _, err = cli("classify", "scene.tif", "-o", "new.tif", "--model", "bad.json")
    assert code == 1 and message in err


def test_overwriting_removes_what_described_the_old_map(folder):
    for stale in "map.tif.ovr", "map.tif.msk":
        Path(stale).write_bytes(Path("map.tif").read_bytes())
    isoseg.classify("scene.tif", "map.tif", classes=5, overwrite=True)
    sidecars = {"map.legend.csv", "map.model.json", "map.qml", "map.tif.aux.xml"}
    assert set(contents(folder)) == {"scene.tif", "map.tif", *sidecars}
    assert read_raster("map.tif").max() == 5


@pytest.mark.parametrize("failing", range(10))
def test_a_failure_at_any_rename_restores_the_old_map(folder, monkeypatch, failing):
    before, calls, replace = contents(folder), iter(range(99)), Path.replace

    def flaky(source, target):
        now = contents(folder)
        assert "map.tif" not in now or all(now[name] == before[name] for name in before)
        if next(calls) == failing:
            raise PermissionError(13, "in use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", flaky)
    with pytest.raises(OutputError, match="in use"):
        isoseg.classify("scene.tif", "map.tif", classes=5, overwrite=True)
    assert contents(folder) == before


@posix
@pytest.mark.parametrize("shortfall", [0.5, 0.01])
@pytest.mark.parametrize("options", [[], ["--cog"]])
def test_a_full_disk(folder, shortfall, options):
    import resource

    limit = int(Path("map.tif").stat().st_size * (1 - shortfall))
    before = contents(folder)
    run = subprocess.run(
        [*COMMAND, "classify", "scene.tif", "-o", "map.tif", "-k", "3", "--overwrite", *options],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1 and "Traceback" not in run.stderr
    assert "disk full" in run.stderr.splitlines()[-1]
    assert contents(folder) == before


SIGNAL_WHILE_WRITING = """
import os, sys
from isoseg.classmap import tally
from isoseg.cli.main import run
number = int(sys.argv.pop(1))
tally.Tally.add = lambda *_: os.kill(os.getpid(), number)
run()
"""


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_leaves_the_old_map_and_no_litter(folder, name):
    before = contents(folder)
    command = [sys.executable, "-c", SIGNAL_WHILE_WRITING, str(getattr(signal, name).value)]
    run = subprocess.run(
        [*command, "classify", "scene.tif", "-o", "map.tif", "--overwrite"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        capture_output=True,
        text=True,
    )
    assert run.returncode != 0 and "Traceback" not in run.stderr
    if name == "SIGKILL":  # It cannot clean up, so the next run in that folder does.
        assert len(contents(folder)) == len(before) + 1
        isoseg.fit("scene.tif", "other.json", classes=2)
        Path("other.json").unlink()
    assert contents(folder) == before
