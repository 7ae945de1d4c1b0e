"""Each option and each command, on a small and a large input, by command line and from Python."""

import json

import rasterio
from rasterio.warp import transform_geom
from scenes import S2
from timing import isoseg_command, python_peer, row, run, seconds, shell_peer, side_by_side, table
from whole_runs import SAMPLE, TILES

import isoseg
from isoseg.options.fit import FEATURES

OPTIONS = [
    {},
    {"classes": "2:30"},
    {"classifier": "maxlik"},
    {"refine": 3},
    {"pca": 3},
    {"confidence": "sure.tif"},
    {"cog": True},
    {"mask": "mask.geojson"},
    {"report": True},
    {"majority": 5},
    {"min_area": "0.5ha"},
    *({"features": name} for name in FEATURES),
    {"segments": 100},
]


def both_ways(name, *arguments, **options):
    """Seconds by command line, and from Python with the imports done."""
    python = seconds(lambda: getattr(isoseg, name)(*arguments, **options))
    return run(isoseg_command(name, *arguments, **options)).seconds, python


def write_mask(scene, path):
    """A triangle over half of the scene."""
    with rasterio.open(scene) as dataset:
        left, bottom, right, top = dataset.bounds
        ring = [(left, bottom), (right, bottom), (left, top), (left, bottom)]
        shape = {"type": "Polygon", "coordinates": [ring]}
        path.write_text(json.dumps(transform_geom(dataset.crs, "EPSG:4326", shape)))


def options(bench):
    scenes, output = (SAMPLE, bench.build(TILES)), bench.scratch / "map.tif"
    columns = "Small: command", "Python", "Large: command", "Python", "Large, over plain"
    table("Options of classify, -k 10, in seconds", "Option", *columns)
    plain = None
    for given in OPTIONS:
        paths = {k: bench.scratch / v for k, v in given.items() if k in ("mask", "confidence")}
        settings = {"classes": 10, "output": output, "overwrite": True} | given | paths
        times = []
        for scene in scenes:
            write_mask(scene, bench.scratch / "mask.geojson")
            if scene == SAMPLE:
                isoseg.classify(scene, **settings)  # Compiles what this option needs.
            times += both_ways("classify", scene, **settings)
        plain = plain or times[2]
        title = " ".join(map(str, isoseg_command("", **given)[3:])) or "None"
        row(title, *(f"{time:.2f}" for time in times), f"{times[2] / plain:.1f}")


def _calls(scene, folder):
    """Every command, each on what an earlier one wrote."""
    source, clean, new = folder / "source.tif", folder / "clean.tif", {"overwrite": True}
    derived = {"output": folder / "derived.tif", **new}
    return {
        "info": ("info", [scene], {}),
        "fit": ("fit", [scene], {"classes": 10, "output": folder / "fit.json", **new}),
        "classify --model": (
            "classify",
            [scene],
            {"model": folder / "fit.json", "output": source, **new},
        ),
        "report": ("report", [source], new),
        "recode": ("recode", [source, folder / "source.legend.csv"], derived),
        "split": ("split", [source], {"class_": 3, "classes": 4, **derived}),
        "clean --majority 5": ("clean", [source], {"majority": 5, **derived}),
        "clean --min-area": ("clean", [source], {"min_area": "0.5ha", "output": clean, **new}),
        "points": ("points", [source], {"output": folder / "points.gpkg", **new}),
        "assess": ("assess", [source, clean], {}),
        "polygons": ("polygons", [clean], {"output": folder / "polygons.gpkg", **new}),
    }


def commands(bench):
    scene, folders = bench.build(S2), [bench.scratch / name for name in ("small", "large")]
    for folder in folders:
        folder.mkdir(exist_ok=True)
    floor = side_by_side([python_peer("decode.py", scene)], 3)[0].seconds
    columns = "Small: command", "Python", "Large: command", "Python", "Large, over one decode"
    table("Commands, in seconds", "Command", *columns)
    small, large = _calls(SAMPLE, folders[0]), _calls(scene, folders[1])
    for title, (name, arguments, settings) in small.items():
        getattr(isoseg, name)(*arguments, **settings)
        times = both_ways(name, *arguments, **settings)
        times += both_ways(name, *large[title][1], **large[title][2])
        row(title, *(f"{time:.2f}" for time in times), f"{times[2] / floor:.1f}")


def editing(bench):
    source, clean, peer = (bench.scratch / f"{name}.tif" for name in ("source", "clean", "peer"))
    new, layer = {"overwrite": True}, bench.scratch / "peer.gpkg"
    plain = isoseg_command("classify", bench.build(S2), classes=10, output=source, **new)
    run(plain)
    layer.unlink(missing_ok=True)
    pairs = {
        "clean --majority 5, GRASS r.neighbors": (
            isoseg_command("clean", source, majority=5, output=clean, **new),
            shell_peer("peer_grass_mode.sh", source, peer),
        ),
        "clean --min-area 0.5ha, gdal_sieve": (
            isoseg_command("clean", source, min_area="0.5ha", output=clean, **new),
            ["gdal_sieve.py", "-q", "-st", 50, source, peer],
        ),
        "polygons, gdal_polygonize": (
            isoseg_command("polygons", clean, output=bench.scratch / "ours.gpkg", **new),
            ["gdal_polygonize.py", "-q", clean, layer],
        ),
        "classify --report, classify": ([*plain, "--report"], plain),
    }
    table("Finishing the map of the full tile", "Pair", "isoseg", "Peer", "Time over the peer's")
    for title, pair in pairs.items():
        run(pair[0])
        ours, other = side_by_side(pair, 1 if "poly" in title or "GRASS" in title else 3)
        row(title, ours, other, f"{ours.seconds / other.seconds:.2f}")
