"""Runs a function over tiles, in order and with a bounded number of results waiting."""

import copy
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import Self, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Workers:
    """A pool of `count` threads. Use it as a context manager, which waits for running tasks."""

    remote = False
    """If true, tasks run on other machines, so they must pickle and can change nothing here."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._executor = ThreadPoolExecutor(count)

    def map(
        self, function: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> Generator[Outcome, None, None]:
        """Like the built-in `map`. An item is drawn only shortly before its turn."""

        def submit(item: Item) -> Future[Outcome]:
            return self._executor.submit(function, item)

        with closing(in_order(submit, Future.cancel, items, 2 * self.count)) as futures:
            for future in futures:
                yield future.result()

    def run(self, function: Callable[[Item], Outcome], item: Item) -> Outcome:
        (outcome,) = self.map(function, [item])
        return outcome

    def share(self, count: int) -> Self:
        """The same pool, for a user that keeps only `count` workers busy and does not close it."""
        part = copy.copy(self)
        part.count = min(count, self.count)
        return part

    def check(self, files: Sequence[str]) -> None:
        """Make sure that every worker can work on these files, as threads can."""

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def in_order(
    submit: Callable[[Item], Future[Outcome]],
    cancel: Callable[[Future[Outcome]], object],
    items: Iterable[Item],
    ahead: int,
) -> Generator[Future[Outcome], None, None]:
    """The future of each item, with `ahead` more submitted. Those are canceled on closing."""
    waiting: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            waiting.append(submit(item))
            if len(waiting) > ahead:
                yield waiting.popleft()
        while waiting:
            yield waiting.popleft()
    finally:
        for future in waiting:
            cancel(future)
