import numpy as np
import pytest
import rasterio
from rasterio.windows import Window
from support import UTM

from isoseg.classmap.files import write_map, write_sidecars
from isoseg.classmap.legend import MapClass
from isoseg.grid import Grid
from isoseg.options.output import MapOptions


@pytest.fixture
def named_map(tmp_path):
    """Writes a map as isoseg does, with `names` for the values from 1."""

    def write(labels, names, file="map.tif", **place):
        labels = np.asarray(labels, np.uint8)
        height, width = labels.shape
        place = UTM | place
        grid = Grid(width, height, place["transform"], rasterio.CRS.from_user_input(place["crs"]))
        classes = [MapClass(i, name, f"#{40 * i:02x}8010") for i, name in enumerate(names, 1)]
        tiles = [(Window(0, 0, width, height), labels)]
        tally = write_map(tmp_path / file, grid, classes, tiles, MapOptions())
        write_sidecars(tmp_path / file, tally.legend(classes))
        return tmp_path / file

    return write


@pytest.fixture
def write_features(tmp_path):
    """Writes geometries with columns of values; NaN and None are null."""
    pyogrio, shapely = pytest.importorskip("pyogrio"), pytest.importorskip("shapely")

    def write(geometries, file="reference.gpkg", crs=UTM["crs"], **fields):
        columns = [np.asarray(values) for values in fields.values()]
        columns = [c.astype(object) if c.dtype.kind == "U" else c for c in columns]
        path = tmp_path / file
        path.unlink(missing_ok=True)
        wkb = shapely.to_wkb(np.array(geometries, object))
        pyogrio.raw.write(str(path), wkb, columns, list(fields), crs=crs, geometry_type="Unknown")
        return path

    return write


@pytest.fixture
def read_layer():
    """Reads the first layer as its geometries and its columns by name."""
    pyogrio, shapely = pytest.importorskip("pyogrio"), pytest.importorskip("shapely")

    def read(path):
        meta, _, geometries, columns = pyogrio.raw.read(str(path), 0)
        return shapely.from_wkb(geometries), dict(zip(meta["fields"], columns, strict=True))

    return read
