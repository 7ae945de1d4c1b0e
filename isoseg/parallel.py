"""Runs a function over tiles, in order and with a bounded number of results waiting."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from types import TracebackType
from typing import Self, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Workers:
    """A pool of `count` workers. Use it as a context manager, which waits for running tasks."""

    def __init__(self, count: int, executor: Executor | None = None) -> None:
        self.count = count
        self.executor = executor or ThreadPoolExecutor(count)

    def map(
        self, function: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> Generator[Outcome, None, None]:
        """Like the built-in `map`. An item is drawn only shortly before its turn."""
        waiting: deque[Future[Outcome]] = deque()
        try:
            for item in items:
                waiting.append(self.executor.submit(function, item))
                if len(waiting) > 2 * self.count:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            for future in waiting:
                future.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.executor.shutdown(cancel_futures=True)
