"""`classify` as a whole process, beside its peers."""

import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

from scenes import S2, Recipe
from timing import (
    ISOSEG,
    isoseg_command,
    python_peer,
    row,
    run,
    shell_peer,
    side_by_side,
    table,
)

SAMPLE = Path(__file__).parent.parent / "data" / "virginia.tif"
SIDE = 7000
LANDSAT, AVIRIS = "labelled/gewata_landsat7/image.tif", "labelled/indian_pines_aviris/image.tif"
TILES = Recipe("tiles.tif", SIDE)
INPUTS = [
    ("4 bands, uint16, DEFLATE tiles", TILES, 10),
    ("5 classes", TILES, 5),
    ("30 classes", TILES, 30),
    ("200 classes", TILES, 200),
    ("1 band", Recipe("one.tif", 10980, bands=(7,)), 10),
    ("10 bands", Recipe("ten.tif", SIDE, bands=None), 10),
    ("200 bands", Recipe("aviris.tif", 1200, AVIRIS, None), 10),
    ("uint8", Recipe("uint8.tif", SIDE, dtype="uint8"), 10),
    ("int16, 6 bands of Landsat", Recipe("landsat.tif", 7800, LANDSAT, None, "int16"), 10),
    ("float32", Recipe("float32.tif", SIDE, dtype="float32"), 10),
    ("One-row strips", Recipe("strips.tif", SIDE, strips=True), 10),
    ("Uncompressed", Recipe("raw.tif", SIDE, compress="none"), 10),
    ("LZW", Recipe("lzw.tif", SIDE, compress="lzw"), 10),
    ("90% nodata", Recipe("sparse.tif", 10980, valid_share=0.1), 10),
]
BAND_FILES = [("B02", 1, 1), ("B03", 2, 1), ("B04", 3, 1), ("B08", 7, 1), ("B11", 9, 2)]


def classify(bench, *scenes, **options):
    output = bench.scratch / "map.tif"
    return isoseg_command("classify", *scenes, output=output, overwrite=True, **options)


def sklearn(bench, scene, classes):
    return python_peer("peer_sklearn.py", scene, bench.scratch / "peer.tif", classes)


def headline(bench):
    scene = bench.build(S2)
    ours, maxlik = (classify(bench, scene, classes=10, classifier=c) for c in ("nearest", "maxlik"))
    run(ours), run(maxlik)  # Compiles the kernels, and fills the page cache.
    commands = {
        "isoseg": ours,
        "isoseg --classifier maxlik": maxlik,
        "scikit-learn": sklearn(bench, scene, 10),
        "Start-up and one decode": python_peer("decode.py", scene),
    }
    costs = dict(zip(commands, side_by_side(commands.values(), bench.rounds + 2), strict=True))
    for name in "grass", "saga":
        costs[name.upper()] = run(
            shell_peer(f"peer_{name}.sh", scene, bench.scratch / "peer.tif", 10)
        )
    table("A full Sentinel-2 tile, -k 10", "Program", "Cost", "Time over isoseg's")
    for name, cost in costs.items():
        row(name, cost, f"{cost.seconds / costs['isoseg'].seconds:.2f}")


def start_up(bench):
    table("Start-up", "Command", "Cost")
    with tempfile.TemporaryDirectory() as empty:
        row("Sample scene, first run", run(classify(bench, SAMPLE), NUMBA_CACHE_DIR=empty))
    commands = {
        "Sample scene": classify(bench, SAMPLE),
        "Sample scene, -k 10": classify(bench, SAMPLE, classes=10),
        "scikit-learn, 10 classes": sklearn(bench, SAMPLE, 10),
        "--help": [ISOSEG, "--help"],
    }
    for name, cost in zip(commands, side_by_side(commands.values(), 7), strict=True):
        row(name, cost)


def inputs(bench):
    table("Other inputs", "Input", "isoseg", "scikit-learn", "Speed-up")
    ratios = []
    for title, recipe, classes in INPUTS:
        run(classify(bench, bench.build(replace(recipe, name=f"small-{recipe.name}", size=200))))
        scene = bench.build(recipe)
        pair = classify(bench, scene, classes=classes), sklearn(bench, scene, classes)
        ours, peer = side_by_side(pair, bench.rounds)
        ratios.append(peer.seconds / ours.seconds)
        row(title, ours, peer, f"{ratios[-1]:.2f}")
    row("Geometric mean", "", "", f"{statistics.geometric_mean(ratios):.2f}")


def decoding(bench):
    table("Where decoding dominates", "Input", "isoseg", "Start-up and one decode", "Ratio")
    cases = {
        f"JPEG 2000 stack, {side} x {side}": [Recipe(f"stack-{side}.jp2", side, compress="jp2")]
        for side in (4096, 10980)
    }
    for title, ending, codec, side in (
        ("JPEG 2000", "jp2", "jp2", 4096),
        ("DEFLATE", "tif", "deflate", 10980),
    ):
        cases[f"{title} band files at 10 m and 20 m"] = [
            Recipe(f"{name}.{ending}", side, bands=(band,), compress=codec, step=step)
            for name, band, step in BAND_FILES
        ]
    for title, recipes in cases.items():
        files = [bench.build(recipe) for recipe in recipes]
        pair = classify(bench, *files, classes=10, memory="2G"), python_peer("decode.py", *files)
        ours, floor = side_by_side(pair, bench.rounds)
        row(title, ours, floor, f"{ours.seconds / floor.seconds:.2f}")


def growth(bench):
    scenes = bench.build(S2), bench.build(Recipe("tenfold.tif", 34722))
    commands = [classify(bench, scene, classes=10, memory="256M") for scene in scenes]
    one, ten = side_by_side(commands, bench.rounds)
    table("Ten times the pixels, --memory 256M", "One tile", "Ten times", "Time", "Memory")
    row(one, ten, f"{ten.seconds / one.seconds:.1f}", f"{ten.megabytes / one.megabytes:.2f}")
