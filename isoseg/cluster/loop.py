"""The ISODATA loop. A set of rules decides what is dropped, split and merged."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from isoseg.cluster.history import Event, Iteration
from isoseg.cluster.moves import Move
from isoseg.cluster.partition import Partition, center_distances
from isoseg.options.fit import ClusterOptions

DEFAULT_CHANGE = 0.001


@dataclass(frozen=True)
class Step:
    """Where the loop stands when it consults the rules."""

    number: int
    changed: float
    stable: bool
    last: bool


@dataclass(frozen=True)
class Stop:
    converged: bool
    reason: str


class Rules(Protocol):
    def too_small(self, sizes: np.ndarray) -> np.ndarray:
        """Which classes to drop."""

    def revise(self, partition: Partition, step: Step) -> Move | Stop | None:
        """Split or merge, end the run, or let the centers move on."""

    def remarks(self, partition: Partition) -> list[str]:
        """What the user should know about the thresholds, given the final classes."""


@dataclass(frozen=True)
class Run:
    centers: np.ndarray
    anchors: np.ndarray
    """Those of the centers that were held fixed."""
    history: list[Iteration]
    stop: Stop
    remarks: list[str]


def iterate(partition: Partition, rules: Rules, options: ClusterOptions) -> Run:
    history = []
    stop = Stop(False, f"reached the limit of {options.iterations} iterations")
    for number in range(1, options.iterations + 1):
        changed = partition.assign()
        events = _drop_small(partition, rules)
        before = partition.centers
        partition.update()

        shift = float(np.linalg.norm(partition.centers - before, axis=1).max())
        stable = not events and _is_stable(changed, shift, options)
        step = Step(number, 1.0 if events else changed, stable, number == options.iterations)
        verdict = rules.revise(partition, step)

        events += verdict.events if isinstance(verdict, Move) else ()
        history.append(_describe(partition, step, events))
        if isinstance(verdict, Stop):
            stop = verdict
            break
        if verdict:
            partition.restart(verdict.centers)
    if partition.labels[0] < 0:
        partition.assign()
    return Run(
        partition.centers,
        partition.centers[partition.anchored],
        history,
        stop,
        rules.remarks(partition),
    )


def _drop_small(partition: Partition, rules: Rules) -> tuple[Event, ...]:
    sizes = partition.sizes
    small = rules.too_small(sizes)
    small[sizes.argmax()] = False
    events = tuple(Event("drop", (int(c),), f"{sizes[c]:.0f} members") for c in small.nonzero()[0])
    if events:
        partition.restart(partition.centers[~small])
        partition.assign()
    return events


def _is_stable(changed: float, shift: float, options: ClusterOptions) -> bool:
    if options.tolerance is None:
        return changed <= (DEFAULT_CHANGE if options.change is None else options.change)
    return shift <= options.tolerance or changed <= (options.change or 0)


def _describe(partition: Partition, step: Step, events: tuple[Event, ...]) -> Iteration:
    return Iteration(
        step.number,
        partition.centers,
        tuple(partition.sizes.round().astype(int).tolist()),
        float(partition.largest_stds.max()),
        float(center_distances(partition.centers).min()) if len(partition) > 1 else None,
        partition.inertia,
        step.changed,
        events,
    )
