"""Options for the resources of a run, which never change its result."""

import os
from dataclasses import dataclass

from isoseg.options import parsers
from isoseg.options.base import Options, option


@dataclass(frozen=True)
class RunOptions(Options):
    title = "Resources"

    threads: int | None = option(
        None, parsers.integer(1), "N", "Threads to use.  [default: every core]"
    )
    memory: int = option(
        "1100M", parsers.byte_count, "SIZE", "Memory for pixels. A scene that fits is decoded once."
    )

    @property
    def thread_count(self) -> int:
        allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
        return self.threads or allowed or os.cpu_count() or 1
