"""The record of a run."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Event:
    kind: str
    """split, merge or drop."""
    classes: tuple[int, ...]
    """Their places in the list of centers, at the moment of the event."""
    reason: str

    def __str__(self) -> str:
        return f"{self.kind} {'+'.join(map(str, self.classes))} ({self.reason})"


@dataclass(frozen=True)
class Iteration:
    """The classes after assigning, dropping and updating, and that iteration's events."""

    number: int
    centers: np.ndarray
    sizes: tuple[int, ...]
    largest_std: float
    smallest_distance: float | None
    inertia: float
    changed: float
    """The share of labels that changed; 1 when the set of classes did."""
    events: tuple[Event, ...]

    def __str__(self) -> str:
        return (
            f"iteration {self.number}: {len(self.sizes)} classes, smallest {min(self.sizes)}, "
            f"inertia {self.inertia:.6g}, largest deviation {self.largest_std:.3g}, "
            f"smallest distance {self.smallest_distance or 0:.3g}, {self.changed:.2%} changed"
        ) + "".join(f"; {event}" for event in self.events)
