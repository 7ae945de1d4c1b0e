"""Open datasets, which threads must not share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from isoseg.errors import InputError

# A scene without georeferencing is fine: it gives a map without any.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


class Handles:
    """Lends each reader a dataset of its own, and turns GDAL's errors into isoseg's."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._idle: list[Any] = []

    @contextmanager
    def borrow(self) -> Iterator[Any]:
        try:
            try:
                dataset = self._idle.pop()
            except IndexError:
                dataset = rasterio.open(self.path)
            try:
                yield dataset
            finally:
                self._idle.append(dataset)
        except RasterioError as error:
            reason = str(error.__cause__ or error).removeprefix(f"{self.path}: ")
            raise InputError(f"cannot read {self.path}: {reason}") from error

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Handles, (self.path,)
