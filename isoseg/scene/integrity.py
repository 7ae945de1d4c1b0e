"""Finds the damage that GDAL would read as zeros."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from isoseg.errors import InputError
from isoseg.locations import is_remote, local_file, public
from isoseg.scene.handles import Handles

UNCHECKED_SOURCES = (".tif", ".tiff", ".jp2", ".ovr", ".msk", ".xml")  # They report their damage.


def checked_files(dataset: Any, parents: tuple[str, ...] = ()) -> list[str]:
    """Every file that an open dataset reads, once they are known to be whole."""
    if dataset.driver == "SENTINEL2":
        raise InputError(
            f"GDAL would read {public(dataset.name)} without its offset, and missing bands as "
            "zeros; give the product's folder or zip instead"
        )
    names = dataset.files or [dataset.name]
    files = [local_file(name) or public(name) for name in names]
    if dataset.driver == "VRT":
        for source in names[1:] if names[0] == dataset.name else names:
            files += _checked_source(source, (*parents, dataset.name))
    elif local_file(names[0]) == names[0] and not _is_whole(dataset, Path(names[0])):
        raise InputError(f"cannot read {names[0]}: it is truncated; copy or download it again")
    return list(dict.fromkeys(files))


def _checked_source(source: str, parents: tuple[str, ...]) -> list[str]:
    if is_remote(source) or source.startswith("/vsimem/") or source in parents:
        return []
    if not local_file(source):
        raise InputError(f"cannot read {public(parents[-1])}: its source {source} is missing")
    if source.lower().endswith(UNCHECKED_SOURCES):
        return []
    handles = Handles(source)
    try:
        with handles.borrow() as dataset:
            return checked_files(dataset, parents)
    except InputError as error:
        if error.__cause__:  # Not a dataset by itself, as raw pixels that the VRT describes.
            return []
        raise
    finally:
        handles.close()


def _is_whole(dataset: Any, path: Path) -> bool:
    if dataset.driver == "ENVI":
        header = dataset.tags(ns="ENVI")
        values = dataset.width * dataset.height * dataset.count
        size = int(header.get("header_offset", 0)) + values * np.dtype(dataset.dtypes[0]).itemsize
        return header.get("file_compression") == "1" or path.stat().st_size >= size
    return dataset.driver != "netCDF" or _is_whole_netcdf(path)


def _is_whole_netcdf(path: Path) -> bool:
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        if file.read(4) not in (b"CDF\1", b"CDF\2"):  # netCDF-4 notices by itself.
            return True
        from scipy.io import netcdf_file

        file.seek(0)
        try:
            netcdf_file(file, mmap=True).close()
        except (ValueError, IndexError):
            return False
    return True
