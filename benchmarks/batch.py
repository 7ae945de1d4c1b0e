"""Measures `isoseg batch` against its three targets, side by side in one run.

    python benchmarks/batch.py SCRATCH [--quick]

SCRATCH holds s2.tif, a full Sentinel-2 tile. Times are of whole processes. The cluster, a scheduler
and two workers of one thread on loopback, is running before its time is taken.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import rasterio
from distributed import Client
from rasterio.windows import Window

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.2f} s CPU, {self.megabytes:,.0f} MB"


def isoseg(*arguments: object) -> Cost:
    options = "-k", "10", "--threads", "2", "-q"
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "isoseg", *map(str, arguments), *options])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"isoseg {arguments[0]} failed")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)


def cut(source: Path, folder: Path, per_side: int, side: int) -> list[Path]:
    folder.mkdir()
    with rasterio.Env(GDAL_CACHEMAX=2**24), rasterio.open(source) as scene:
        for row in range(per_side):
            for column in range(per_side):
                window = Window(column * side, row * side, side, side)
                place = {"width": side, "height": side, "transform": scene.window_transform(window)}
                path = folder / f"{row}_{column}.tif"
                with rasterio.open(path, "w", **scene.profile | place) as piece:
                    piece.write(scene.read(window=window))
    return sorted(folder.iterdir())


@contextmanager
def cluster() -> Iterator[str]:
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


def small_scenes(scenes: list[Path], work: Path) -> None:
    loop = sum(isoseg("classify", s, "-o", work / f"loop-{s.name}").seconds for s in scenes)
    batch = isoseg("batch", *scenes, "-o", work / "small-maps")
    print(f"{len(scenes)} small scenes\n  loop over classify: {loop:.2f} s\n  batch: {batch}")
    print(f"  {loop / batch.seconds:.1f}x faster (target: 5x)")


def large_scenes(tile: Path, count: int, work: Path) -> None:
    copies = [work / f"copy-{number}.tif" for number in range(count)]
    for copy in copies:
        copy.hardlink_to(tile)
    # This budget leaves whole tiles to read in, and next to no room to keep any.
    single = "classify", tile, "-o", work / "one.tif", "--memory", "100M", "--overwrite"
    twice = sorted(isoseg(*single) for _ in range(3))[1]
    local = isoseg("batch", *copies, "-o", work / "local", "--memory", "1G")
    print(f"{count} large scenes\n  one, decoded twice (median of 3): {twice}\n  batch: {local}")
    print(f"  {local.seconds / count / twice.seconds:.2f}x per tile (target: 1.1x and 1,300 MB)")

    with cluster() as address:
        far = isoseg("batch", *copies, "-o", work / "far", "--memory", "1G", "--scheduler", address)
    maps = [[(work / run / copy.name).read_bytes() for run in ("local", "far")] for copy in copies]
    same = all(first == second for first, second in maps)
    print(f"  on two workers (CPU and memory of the client): {far}")
    print(f"  {far.seconds / local.seconds:.2f}x the local time (target: 1.3x); same maps: {same}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--quick", action="store_true", help="only try it, on small inputs")
    arguments = parser.parse_args()
    tile = arguments.scratch.resolve() / "s2.tif"
    with tempfile.TemporaryDirectory(dir=tile.parent) as folder:
        work = Path(folder)
        scenes = cut(tile, work / "small", 2 if arguments.quick else 10, 1000)
        isoseg("classify", scenes[0], "-o", work / "warm.tif")  # It may have to compile.
        small_scenes(scenes, work)
        large_scenes(*((scenes[0], 2) if arguments.quick else (tile.resolve(), 10)), work)


if __name__ == "__main__":
    main()
