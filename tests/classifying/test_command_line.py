import json
import os
import subprocess
import sys

import pytest
from support import COMMAND, SAMPLE_SCENE, patchwork, read_legend, read_raster, write_raster

import isoseg

IMPORTS = """
import sys
from isoseg.cli.main import main
main(sys.argv[1:])
print(*sys.modules)
"""


def imported(*arguments):
    command = [sys.executable, "-c", IMPORTS, *map(str, arguments)]
    return set(subprocess.check_output(command, text=True).splitlines()[-1].split())


def test_help_and_a_plain_run_load_only_what_they_need(tmp_path):
    assert "numpy" not in imported("--help") | imported("classify", "--help")
    isoseg.classify(SAMPLE_SCENE, tmp_path / "warm.tif")
    loaded = imported("classify", SAMPLE_SCENE, "-o", tmp_path / "map.tif")
    assert "numba" in loaded
    assert not loaded & {"matplotlib", "skimage", "dask", "scipy.linalg", "shapely"}


def test_the_command_and_the_function_agree(cli, tmp_path):
    code, out, _ = cli("classify", SAMPLE_SCENE, "-o", tmp_path / "a.tif", "--bands", "B04,7")
    result = isoseg.classify(SAMPLE_SCENE, tmp_path / "b.tif", bands=[3, "B08"])
    assert code == 0 and (read_raster(tmp_path / "a.tif") == read_raster(result.path)).all()
    assert all(f"{row.pixels:,}" in out and row.name in out for row in result.legend.rows)
    assert f"{len(result.model.history)} iterations; stopped: stable" in out


def test_json_quiet_and_verbose(cli, tmp_path):
    scene = write_raster(tmp_path / "scene.tif", patchwork()[0])
    command = "classify", scene, "-o", tmp_path / "map.tif", "--overwrite"
    assert cli(*command, "-q") == (0, "", "")
    _, out, err = cli(*command, "--json", "-v")
    summary = json.loads(out)
    counts = [int(row["pixels"]) for row in read_legend(tmp_path / "map.tif")]
    assert [row["pixels"] for row in summary["classes"]] == counts and summary["converged"]
    assert err.count("iteration ") == summary["iterations"] and "split" in err


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_progress_and_color_swatches(tmp_path):
    import pty

    scene = write_raster(tmp_path / "scene.tif", patchwork()[0])
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLORTERM": "truecolor", "NO_COLOR": ""}
    command = [*COMMAND, "classify", scene, "-o", tmp_path / "map.tif"]
    shown = b""
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment):
        os.close(terminal)
        while b"Wrote" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    red, green, blue = bytes.fromhex(read_legend(tmp_path / "map.tif")[0]["color"][1:])
    assert b"Classifying" in shown and f"48;2;{red};{green};{blue}m".encode() in shown


def test_it_runs_where_no_kernel_can_be_cached(tmp_path):
    """As in a read-only install without a home folder."""
    pixels, truth = patchwork()
    scene = write_raster(tmp_path / "scene.tif", pixels)
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    command = [*COMMAND, "classify", scene, "-o", tmp_path / "map.tif"]
    run = subprocess.run(command, env=os.environ | nowhere, capture_output=True, text=True)
    assert run.returncode == 0 and "Compiling" in run.stderr
    assert (read_raster(tmp_path / "map.tif") == truth).all()
