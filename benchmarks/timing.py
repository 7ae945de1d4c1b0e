"""Measures programs side by side, and prints Markdown tables."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(__file__).parent / "peers"
ISOSEG = str(Path(sys.executable).with_name("isoseg"))
# These would hold the peers to a slow BLAS kernel, or isoseg to uncompiled bytecode.
HANDICAPS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def run(command, **variables):
    """Wall time and peak memory of a whole process. GNU time keeps our own memory out of it."""
    environment = {name: v for name, v in os.environ.items() if name not in HANDICAPS} | variables
    with tempfile.NamedTemporaryFile("r") as peak:
        timed = ["time", "-f", "%M", "-o", peak.name, *map(str, command)]
        start = time.perf_counter()
        done = subprocess.run(timed, env=environment, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode:
            raise SystemExit(f"{' '.join(timed[5:])} failed:\n{done.stderr}")
        return Cost(seconds, int(peak.read()) * 1024 / 1e6)


def side_by_side(commands, rounds):
    """The median cost of each command. They take turns, so that a slow spell hits them all."""
    costs = [[run(command) for command in commands] for _ in range(rounds)]
    return [
        Cost(statistics.median(c.seconds for c in own), max(c.megabytes for c in own))
        for own in zip(*costs, strict=True)
    ]


def seconds(function, rounds=1):
    """The shortest time of a call in this process."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def isoseg_command(name, *arguments, **options):
    command = [ISOSEG, name, *arguments, "-q"]
    for keyword, value in options.items():
        flag = "--" + keyword.rstrip("_").replace("_", "-")
        command += [flag] if value is True else [flag, value]
    return command


def python_peer(name, *arguments):
    return [sys.executable, PEERS / name, *arguments]


def shell_peer(name, *arguments):
    return ["bash", PEERS / name, *arguments]


def table(title, *columns):
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
