"""A real scheduler and worker processes, on loopback."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from rasterio import Affine
from support import patchwork, read_raster, write_raster

import isoseg
from isoseg import progress, remote
from isoseg.errors import ClusterError
from isoseg.scene.handles import Handles

distributed = pytest.importorskip("distributed")

LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
NO_ISOSEG = "sys.modules['isoseg'] = None"
NO_FILES = (
    "import os; can = os.access; "
    "os.access = lambda p, m, **k: not str(p).endswith('.tif') and can(p, m, **k)"
)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def dask_process(*arguments, prelude="pass"):
    script = f"import sys; {prelude}; from dask.__main__ import main; main()"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = [sys.executable, "-c", script, *arguments, *LOCAL]
    with subprocess.Popen(command, cwd=Path(sys.executable).parent, **quiet) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def scheduler():
    """It has no isoseg, which only the workers need."""
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    with (
        dask_process("scheduler", "--port", str(port), prelude=NO_ISOSEG) as process,
        distributed.Client(address, timeout=120, set_as_default=False) as client,
    ):
        client.process = process
        yield client


@contextmanager
def worker(client, prelude="pass"):
    before = len(client.nthreads())
    options = client.scheduler.address, "--nthreads", "1", "--no-nanny"
    with dask_process("worker", *options, prelude=prelude) as process:
        client.wait_for_workers(before + 1, timeout=120)
        yield process
    while client.process.poll() is None and len(client.nthreads()) > before:
        time.sleep(0.05)


@pytest.fixture(scope="module")
def cluster():
    with scheduler() as client, worker(client), worker(client):
        yield client


@pytest.fixture
def scene(tmp_path, monkeypatch):
    """Of many tiles under a small --memory, and named from a folder that is not the workers'."""
    pixels, _ = patchwork(shape=(900, 800))
    pixels += np.random.default_rng(0).integers(500, size=pixels.shape, dtype="uint16")
    write_raster(tmp_path / "scene.tif", pixels, tiled=True, blockxsize=64, blockysize=64)
    write_raster(tmp_path / "mask.tif", np.tri(900, 800, 300, "uint8"))
    monkeypatch.chdir(tmp_path)
    return {"inputs": "scene.tif", "mask": "mask.tif", "memory": "8M", "sample_size": 5000}


def same_files(first, second, *endings):
    return all(
        first.with_suffix(e).read_bytes() == second.with_suffix(e).read_bytes() for e in endings
    )


@pytest.mark.parametrize(
    "options",
    [{"features": "smooth", "refine": 1}, {"majority": 3, "segments": "100px", "report": True}],
)
def test_classify_equals_a_local_run_and_reads_no_pixel_here(cluster, scene, monkeypatch, options):
    local = isoseg.classify(output="a.tif", confidence="ca.tif", classes=5, **scene, **options)
    monkeypatch.setattr(Handles, "borrow", None)
    options = options | {"scheduler": cluster.scheduler.address}
    far = isoseg.classify(output="b.tif", confidence="cb.tif", classes=5, **scene, **options)
    assert same_files(local.path, far.path, ".tif", ".legend.csv", ".model.json")
    assert np.array_equal(read_raster("ca.tif"), read_raster("cb.tif"))
    assert not far.report or "data:image" in far.report.read_text("utf-8")


def test_a_split_after_cleaning_is_done_on_the_workers(cluster, scene, monkeypatch):
    isoseg.classify(output="a.tif", classes=3, majority=3, **scene)
    local = isoseg.split("a.tif", output="b.tif", class_=2, classes=2)
    monkeypatch.setattr(Handles, "borrow", None)
    address = cluster.scheduler.address
    isoseg.classify("scene.tif", "c.tif", mask="mask.tif", model=local.model, scheduler=address)
    assert np.array_equal(read_raster("b.tif"), read_raster("c.tif"))


def test_batch_equals_a_local_run(cluster, region, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tiles" / "text.tif").write_text("not a raster")
    far_away = {"transform": Affine(10, 0, 500_000, 0, -10, 4_200_000), "nodata": 0}
    write_raster("tiles/cloud.tif", np.zeros((3, 64, 64), "uint16"), **far_away)
    local = isoseg.batch("tiles/*", "a", classes=6, sample_size=4000)
    monkeypatch.setattr(Handles, "borrow", None)
    far = isoseg.batch(
        "tiles/*", "b", classes=6, sample_size=4000, scheduler=cluster.scheduler.address
    )
    assert far.failed.keys() == local.failed.keys() == {"text", "cloud"}
    for name, item in local.maps.items():
        assert same_files(item.path, far.maps[name].path, ".tif", ".legend.csv", ".model.json")
    assert far.areas.read_bytes() == local.areas.read_bytes()


@contextmanager
def killing(process):
    def listen(stage, done, total):
        if stage == "Classifying" and done == total // 4:
            process.kill()

    token = progress.listener.set(listen)
    try:
        yield
    finally:
        progress.listener.reset(token)
    assert process.wait(10)


def test_a_worker_may_be_killed_midway(cluster, scene):
    local = isoseg.classify(output="a.tif", **scene)
    with worker(cluster) as process, killing(process):
        far = isoseg.classify(output="b.tif", scheduler=cluster.scheduler.address, **scene)
    assert same_files(local.path, far.path, ".tif", ".legend.csv")


@pytest.mark.parametrize(
    ("prelude", "words"), [(NO_ISOSEG, "has no isoseg"), (NO_FILES, "cannot read")]
)
def test_an_unfit_worker_is_named(cluster, run, tmp_path, prelude, words):
    with worker(cluster, prelude):
        code, _, err = run("--scheduler", cluster.scheduler.address)
    assert code == 1 and words in err and "tcp://127.0.0.1" in err and err.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_an_unreachable_scheduler(run, monkeypatch):
    monkeypatch.setattr(remote, "CONNECT_SECONDS", 1)
    code, _, err = run("--scheduler", f"127.0.0.1:{free_port()}")
    assert code == 1 and "cannot reach" in err and err.count("\n") == 1
    assert run("--scheduler", "")[0] == 2


def test_a_cluster_that_is_empty_or_lost(scene, tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "CONNECT_SECONDS", 2)
    monkeypatch.setattr(remote, "PATIENCE_SECONDS", 1)
    with scheduler() as client:
        options = scene | {"output": "map.tif", "scheduler": client.scheduler.address}
        with pytest.raises(ClusterError, match="has no worker"):
            isoseg.classify(**options)
        with (
            worker(client) as only,
            killing(only),
            pytest.raises(ClusterError, match="every worker"),
        ):
            isoseg.classify(**options)
        with (
            worker(client),
            killing(client.process),
            pytest.raises(ClusterError, match="lost the"),
        ):
            isoseg.classify(**options)
        client.close(timeout=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mask.tif", "scene.tif"]
