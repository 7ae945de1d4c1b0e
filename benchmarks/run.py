"""Runs the benchmarks, and prints their tables.

    python benchmarks/run.py DATA SCRATCH [PART...]

DATA is the folder of real imagery. SCRATCH gets about 12 GB of scenes, which later runs reuse.
docs/performance.md lists what else is needed.
"""

import argparse
import logging
import warnings
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from rasterio.errors import NotGeoreferencedWarning

PARTS = {
    "whole_runs": ("headline", "start_up", "inputs", "decoding", "growth"),
    "features": ("options", "commands", "editing"),
    "arrays": ("kernel", "fits", "quality"),
    "batches": ("batches",),
    "plugin": ("plugin",),
}
HOMES = {part: module for module, parts in PARTS.items() for part in parts}


@dataclass(frozen=True)
class Bench:
    data: Path
    scratch: Path
    rounds: int

    def build(self, recipe):
        return recipe.build(self.data, self.scratch)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("parts", nargs="*", help=f"default: all of {', '.join(HOMES)}")
    parser.add_argument("--rounds", type=int, default=3, help="runs whose median is taken")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.parts) - HOMES.keys():
        parser.error(f"no such part: {', '.join(unknown)}")

    warnings.simplefilter("ignore", NotGeoreferencedWarning)
    logging.getLogger("isoseg").setLevel(logging.ERROR)
    arguments.scratch.mkdir(parents=True, exist_ok=True)
    bench = Bench(arguments.data, arguments.scratch, arguments.rounds)
    for part in arguments.parts or HOMES:
        getattr(import_module(HOMES[part]), part)(bench)


if __name__ == "__main__":
    main()
