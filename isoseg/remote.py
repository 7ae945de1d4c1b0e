"""Workers on a Dask cluster. Nothing is kept on them between tasks, so any of them may be lost."""

import itertools
import logging
import pickle
import time
import uuid
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from operator import methodcaller
from typing import Any

from isoseg.errors import ClusterError, IsosegError, require
from isoseg.locations import scrub
from isoseg.parallel import Item, Outcome, Workers, in_order
from isoseg.version import __version__

CONNECT_SECONDS = 4
PATIENCE_SECONDS = 60  # For a worker to come back, once none is left.
MOST_ITEMS = 16  # In one task, which pays once for scheduling and for opening the files.
GDAL_CACHE = {"GDAL_CACHEMAX": 16 * 2**20}


class Cluster(Workers):
    remote = True

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self.count = sum(client.nthreads().values())
        self._task = _portable_task()

    def map(
        self, function: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> Generator[Outcome, None, None]:
        # As bytes, they pass through a scheduler that has no isoseg.
        packed = pickle.dumps(function)

        def submit(group: list[Item]) -> Any:
            key = f"isoseg-{uuid.uuid4().hex}"
            return self._client.submit(self._task, packed, pickle.dumps(group), key=key)

        # Releasing a task cancels it too, without waiting for a scheduler that may be gone.
        futures = in_order(
            submit, methodcaller("release"), self._groups(iter(items)), 2 * self.count
        )
        with self._failures(), closing(futures):
            for future in futures:
                yield from self._outcomes(future)

    def _groups(self, items: Iterator[Item]) -> Iterator[list[Item]]:
        """They start small, so that a short job too reaches every worker."""
        drawn = 0
        while group := list(itertools.islice(items, min(1 + drawn // self.count, MOST_ITEMS))):
            drawn += len(group)
            yield group

    def _outcomes(self, future: Any) -> list[Any]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                packed = future.result(timeout=CONNECT_SECONDS)
            except TimeoutError:
                if self._client.nthreads():
                    deadline = time.monotonic() + PATIENCE_SECONDS
                continue
            if isinstance(outcomes := pickle.loads(packed), IsosegError):
                raise outcomes
            return outcomes
        raise ClusterError(f"the cluster at {self._address} has lost every worker; start some")

    @contextmanager
    def _failures(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        try:
            yield
        except KilledWorker:
            raise ClusterError(
                f"workers of {self._address} keep dying; give each more memory, and see their logs"
            ) from None
        except ImportError as error:
            raise ClusterError(
                f"a worker of {self._address} lacks a package ({error}); install it there"
            ) from None
        except (CancelledError, ClosedClientError, OSError) as error:
            reason = scrub(str(error)) or type(error).__name__
            raise ClusterError(f"lost the cluster at {self._address}: {reason}") from None

    def check(self, files: Sequence[str]) -> None:
        def inspect(paths: Sequence[str]) -> tuple[str | None, list[str]]:
            import os

            try:
                from isoseg import __version__ as version
            except ImportError:
                return None, []
            return version, [path for path in paths if not os.access(path, os.R_OK)]

        with self._failures():
            answers = self._client.run(inspect, list(files), on_error="ignore")
        for worker, (version, missing) in answers.items():
            if version != __version__:
                has = f"isoseg {version}" if version else "no isoseg"
                raise ClusterError(
                    f"the worker {worker} has {has}; on every worker, install isoseg "
                    f"{__version__} with its extra dask"
                )
            if missing:
                raise ClusterError(
                    f"the worker {worker} cannot read {missing[0]}; every worker needs the "
                    "inputs under the same paths, as on a shared disk"
                )

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=CONNECT_SECONDS)


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    distributed = require("distributed", "dask")
    # Dask logs every hitch with a traceback, also those that it recovers from.
    chatter = logging.getLogger("distributed.client")
    was_disabled, chatter.disabled = chatter.disabled, True
    try:
        try:
            with warnings.catch_warnings(action="ignore"):
                client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise ClusterError(
                f"cannot reach a Dask scheduler at {address} ({error}); give the address that "
                "`dask scheduler` prints"
            ) from None
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            client.close()
            raise ClusterError(
                f"the scheduler at {address} has no worker; start one with: dask worker {address}"
            ) from None
        with Cluster(client, address) as cluster:
            yield cluster
    finally:
        chatter.disabled = was_disabled


def _portable_task() -> Callable[[bytes, bytes], bytes]:
    """A local function is sent as code, and not as a name that the scheduler has to import."""

    def task(function: bytes, items: bytes) -> bytes:
        from isoseg.remote import perform

        return perform(function, items)

    return task


def perform(function: bytes, items: bytes) -> bytes:
    """Runs on a worker. An expected error is returned, as Dask would log a failed task's input."""
    import rasterio

    try:
        with rasterio.Env(**GDAL_CACHE):
            return pickle.dumps(list(map(pickle.loads(function), pickle.loads(items))), 5)
    except IsosegError as error:
        return pickle.dumps(error)
