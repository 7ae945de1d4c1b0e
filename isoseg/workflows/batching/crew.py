"""Works on several scenes at once, so that small ones too keep every worker busy."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace

from isoseg import progress
from isoseg.errors import InputError, ModelError
from isoseg.options.run import RunOptions
from isoseg.parallel import Outcome, Workers
from isoseg.scene.holding import Shelf

log = logging.getLogger("isoseg")

SCENE_BYTES = 64 * 2**20  # The least memory with which a scene is still read in large tiles.


class Crew:
    """A thread for each scene in hand gives its tiles to one pool, and writes its map."""

    def __init__(self, pool: Workers, run: RunOptions, *, hold: bool = False) -> None:
        """With `hold`, small scenes may stay in half of the memory."""
        self._whole_pool, self._whole_run = pool, run
        self.shelf = Shelf(run.memory // 2) if hold and not pool.remote else None
        self.failed: dict[str, str] = {}
        """Why, by the scene's name."""
        self.divide(pool.count)

    def divide(self, scenes: int, scene_bytes: int = 0) -> None:
        """Share out the resources among as many of `scenes` as they can serve."""
        pool, run = self._whole_pool, self._whole_run
        memory = max(run.memory - (self.shelf.used if self.shelf else 0), 2**20)
        self._count = max(min(scenes, pool.count, memory // (SCENE_BYTES + scene_bytes)), 1)
        # More than an even share, so that the last scenes take up the workers that fall idle.
        self.pool = pool.share(-(-2 * pool.count // self._count))
        threads = max(run.thread_count // self._count, 1) if pool.remote else self.pool.count
        self.run = replace(run, threads=threads, memory=memory // self._count)

    def each(
        self, work: Callable[[str], Outcome], names: Iterable[str], stage: str
    ) -> Iterator[tuple[str, Outcome]]:
        """Outcomes as they come. A scene that fails is reported, and left out from then on."""
        with ThreadPoolExecutor(self._count) as threads:
            running = {threads.submit(work, n): n for n in names if n not in self.failed}
            try:
                for future in progress.track(as_completed(running), stage, len(running)):
                    name = running.pop(future)
                    try:
                        outcome = future.result()
                    except (InputError, ModelError) as error:
                        self._fail(name, error)
                    else:
                        yield name, outcome
            except BaseException:
                threads.shutdown(wait=False, cancel_futures=True)
                self._whole_pool.close()  # The scenes in hand stop at their next tile.
                raise

    def _fail(self, name: str, error: Exception) -> None:
        self.failed[name] = " ".join(str(error).splitlines())
        log.error("Skipping %s: %s", name, self.failed[name])
