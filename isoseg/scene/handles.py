"""Open datasets, which threads must not share."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from isoseg.errors import InputError
from isoseg.locations import is_remote, public, scrub

# A scene without georeferencing is fine: it gives a map without any.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)

# Each of GDAL's defaults here can turn a damaged file into zeros, or into lines on stderr.
STRICT = {
    "GDAL_NUM_THREADS": "1",
    "GDAL_ERROR_ON_LIBJPEG_WARNING": "YES",
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": "NO",
    "GDAL_ONE_BIG_READ": "NO",
    "CPL_VSIL_GZIP_WRITE_PROPERTIES": "NO",  # Or reading a .tar.gz leaves a file beside it.
}


class DamageWatch(logging.Handler):
    """Damaged JPEG data inside a TIFF is only a warning to GDAL, and no setting changes that."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.seen = threading.local()

    def emit(self, record: logging.LogRecord) -> None:
        if "Corrupt JPEG data" in record.getMessage():
            self.seen.damage = True


_watch = DamageWatch()
logging.getLogger("rasterio").addHandler(_watch)


class Handles:
    """Lends each reader a dataset of its own, and turns GDAL's errors into isoseg's."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._idle: list[Any] = []

    @contextmanager
    def borrow(self) -> Iterator[Any]:
        _watch.seen.damage = False
        try:
            with rasterio.Env(**STRICT):
                try:
                    dataset = self._idle.pop()
                except IndexError:
                    dataset = rasterio.open(self.path)
                try:
                    yield dataset
                    if _watch.seen.damage:
                        raise RasterioError("its JPEG data is corrupt")
                except BaseException:
                    dataset.close()  # It may remember a failed block as a good one.
                    raise
                self._idle.append(dataset)
        except (RasterioError, CPLE_BaseError, UnicodeError) as error:
            # A traceback would show the cause, and with it a URL's secret.
            raise self._unreadable(error) from None if is_remote(self.path) else error

    def _unreadable(self, error: BaseException) -> InputError:
        name = public(self.path)
        if isinstance(error, UnicodeError):
            return InputError(f"cannot read {name!a}: its name or metadata is not UTF-8")
        reason = scrub(str(error.__cause__ or error), self.path).removeprefix(f"{name}: ").strip()
        if error.__cause__:  # It opened, and then a block failed.
            reason = f"it is truncated or corrupt, or has lost a part ({reason})"
        return InputError(f"cannot read {name}: {reason}")

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Handles, (self.path,)
