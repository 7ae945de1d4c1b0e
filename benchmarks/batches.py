"""`isoseg batch`: many small scenes, ten large ones, and those on a Dask cluster."""

import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import rasterio
from distributed import Client
from rasterio.windows import Window
from scenes import S2
from timing import isoseg_command, row, run, side_by_side, table
from whole_runs import classify

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SETTINGS = {"classes": 10, "threads": 2}


def _cut(source, folder, per_side=10, side=1000):
    with rasterio.open(source) as scene:
        for top in range(0, per_side * side, side):
            for left in range(0, per_side * side, side):
                window, path = Window(left, top, side, side), folder / f"{top}_{left}.tif"
                place = {"width": side, "height": side, "transform": scene.window_transform(window)}
                with rasterio.open(path, "w", **scene.profile | place) as piece:
                    piece.write(scene.read(window=window))
                yield path


@contextmanager
def _cluster():
    """A scheduler and two workers of one thread, all ready."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    worker = ["worker", address, "--nthreads", "1", "--no-nanny"]
    with ExitStack() as stack:
        for role in ["scheduler", "--port", str(port)], worker, worker:
            command = [sys.executable, "-m", "dask", *role, *LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield address


def batches(bench):
    tile = bench.build(S2)
    table("Batches, -k 10", "Run", "Cost", "Beside", "Its cost", "Time over its")
    with tempfile.TemporaryDirectory(dir=bench.scratch) as folder:
        work = Path(folder)
        scenes = list(_cut(tile, work))
        run(classify(bench, scenes[0], **SETTINGS))
        loop = sum(run(classify(bench, scene, **SETTINGS)).seconds for scene in scenes)
        small = run(isoseg_command("batch", *scenes, output=work / "small", **SETTINGS))
        ratio = f"{small.seconds / loop:.3f}"
        row("100 scenes of 1000 x 1000", small, "A loop over classify", f"{loop:.2f} s", ratio)

        copies = [work / f"copy-{number}.tif" for number in range(10)]
        for copy in copies:
            copy.hardlink_to(tile)
        large = isoseg_command("batch", *copies, memory="1G", **SETTINGS)
        # This budget leaves whole tiles to read in, and next to no room to keep any.
        (twice,) = side_by_side([classify(bench, tile, memory="100M", **SETTINGS)], 3)
        local = run([*large, "-o", work / "local"])
        ratio = f"{local.seconds / 10 / twice.seconds:.2f} a tile"
        row("Ten full tiles, --memory 1G", local, "One tile, decoded twice", twice, ratio)

        with _cluster() as address:
            far = run([*large, "-o", work / "far", "--scheduler", address])
        for copy in copies:
            if (work / "local" / copy.name).read_bytes() != (work / "far" / copy.name).read_bytes():
                raise SystemExit(f"the cluster's map of {copy.name} differs from the local one")
        ratio = f"{far.seconds / local.seconds:.2f}"
        row("The same on two Dask workers", far, "Two local threads", local, ratio)
