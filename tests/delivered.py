"""Small Sentinel-2 and Landsat products, laid out as delivered, and a way to read scenes."""

import json

import numpy as np
from rasterio import Affine
from rasterio.windows import Window
from support import write_raster

from isoseg.options.scene import SceneOptions
from isoseg.scene.opening import open_scene

SIDE = 96  # In 10 m pixels.
METERS = {
    **dict.fromkeys(["B02", "B03", "B04", "B08"], 10),
    **dict.fromkeys(["B05", "B06", "B07", "B8A", "B11", "B12"], 20),
    **dict.fromkeys(["B01", "B09"], 60),
}
SURFACE = ["B02", "B03", "B04", "B05", "B06", "B07", "B08", "B8A", "B11", "B12"]
LOSSLESS = {"driver": "JP2OpenJPEG", "reversible": True, "quality": 100}
CLEAR_LAND = 21824  # In QA_PIXEL.


def opened(inputs, like=None, **options):
    return open_scene(inputs, SceneOptions(**options), like)


def read_all(inputs, like=None, **options):
    """The scene, its values in band units, and where they are valid."""
    with opened(inputs, like, **options) as scene:
        tile = scene.read(Window(0, 0, scene.grid.width, scene.grid.height))
    with np.errstate(all="ignore"):
        return scene, scene.values(tile.flat).reshape(tile.pixels.shape), tile.mask


def names(scene):
    return [band.name for band in scene.bands]


def north_up(size, left=400_000, top=4_200_000):
    return Affine(size, 0, left, 0, -size, top)


def noise(*shape, seed=0, low=1200, high=4000, dtype="uint16"):
    return np.random.default_rng(seed).integers(low, high, shape).astype(dtype)


def enlarged(plane, factor):
    return plane.repeat(factor, -2).repeat(factor, -1)


def _write(path, pixels, meters, **profile):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_raster(path, pixels, transform=north_up(meters), **profile)


def write_safe(folder, day="20230601", level="2A", offset=-1000, scl=None, block=32):
    """Returns the product, and each band's reflectance at its own resolution."""
    root = folder / f"S2A_MSIL{level}_{day}T101031_N0509_R022_T18SVH_{day}T150000.SAFE"
    images = root / "GRANULE" / f"L{level}_T18SVH_A000001_{day}T101031" / "IMG_DATA"
    scl = np.full((SIDE // 2, SIDE // 2), 4, "uint8") if scl is None else scl

    def write(band, pixels, meters):
        name = f"T18SVH_{day}T101031_{band}"
        path = images / (f"R{meters}m/{name}_{meters}m.jp2" if level == "2A" else f"{name}.jp2")
        _write(path, pixels, meters, blockxsize=block, blockysize=block, **LOSSLESS)

    truth = {}
    for seed, (band, meters) in enumerate(METERS.items()):
        counts = noise(SIDE * 10 // meters, SIDE * 10 // meters, seed=seed)
        truth[band] = counts / 10_000
        write(band, counts + np.uint16(-offset), meters)
        if level == "2A" and meters == 10 and band != "B08":
            write(band, counts[::2, ::2] + np.uint16(-offset), 20)
    write("TCI", noise(3, SIDE, SIDE, low=1, high=255, dtype="uint8"), 10)
    if level == "2A":
        write("SCL", scl, 20)
        write("AOT", noise(SIDE, SIDE), 10)
    kind, unit = ("BOA", "BOA_") if level == "2A" else ("RADIO", "")
    offsets = "".join(
        f'<{kind}_ADD_OFFSET band_id="{n}">{offset}</{kind}_ADD_OFFSET>'
        for n in range(13)
        if offset
    )
    (root / f"MTD_MSIL{level}.xml").write_text(
        f'<n1:Product xmlns:n1="urn:x"><{unit}QUANTIFICATION_VALUE>10000'
        f"</{unit}QUANTIFICATION_VALUE>{offsets}</n1:Product>"
    )
    return root, truth


def write_earth_search(folder, offset_applied):
    """Returns the product, and the numbers that its red band stores."""
    root = folder / "S2B_18SVH_20230820_0_L2A"
    for band in ("B02", "B03", "B04", "B08"):
        _write(root / f"{band}.tif", noise(24, 24), 10)
    _write(root / "SCL.tif", np.full((12, 12), 4, "uint8"), 20)
    properties = {"s2:processing_baseline": "05.09", "datetime": "2023-08-20T09:57:56Z"}
    properties |= {"earthsearch:boa_offset_applied": True} if offset_applied else {}
    assets = {"red": {"href": "B04.tif", "raster:bands": [{"scale": 0.0001, "offset": -0.1}]}}
    item = {"properties": properties, "assets": assets}
    (root / f"{root.name}.json").write_text(json.dumps(item))
    return root, noise(24, 24)


def write_landsat(folder, mission="LC08", level="L2SP", day="20200105", qa=None, mtl=""):
    """Returns the product, and the numbers that each band stores."""
    name = f"{mission}_{level}_015034_{day}_20200825_02_T1"
    root, stored = folder / name, {}
    thermal = 10 if mission.startswith("LC") else 6
    for number in {*range(1, 8), thermal}:
        prefix = "" if level.startswith("L1") else "ST_" if number == thermal else "SR_"
        stored[number] = noise(20, 24, seed=number, low=8000, high=20_000)
        stored[number][:, 0] = 0
        _write(root / f"{name}_{prefix}B{number}.TIF", stored[number], 30)
    if level.startswith("L1"):
        _write(root / f"{name}_B8.TIF", noise(40, 48), 15)
    qa = np.full((20, 24), CLEAR_LAND, "uint16") if qa is None else qa
    _write(root / f"{name}_QA_PIXEL.TIF", qa, 30)
    _write(root / f"{name}_QA_RADSAT.TIF", qa * 0, 30)
    (root / f"{name}_MTL.txt").write_text(f"{mtl}\nEND_GROUP = LANDSAT_METADATA_FILE\nEND\n")
    return root, stored
