"""Tells data that falls into separate Gaussian groups from a continuous cloud."""

import numpy as np

from isoseg.cluster import shapes

MOST_POINTS = 12_000
MOST_GROUPS = 60
MOST_UNEXPLAINED = 0.05
SMALLEST_GROUP = 8
LEAST_SHARE = 0.01


def spread_within_groups(values: np.ndarray, origin: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Each band's deviation within the groups, or else `spread` as it is.

    A band's overall deviation grows with the gaps between groups, so dividing by it would
    shrink just the bands that tell them apart, until noise in the others outweighs them.
    """
    thinned = values[:, :: -(-values.shape[1] // MOST_POINTS)]
    points = ((thinned - origin[:, None]) / spread[:, None]).clip(-1e6, 1e6).astype(np.float32)
    groups = _gaussian_groups(points)
    if len(groups) < 2:
        return spread
    sizes = [group.shape[1] for group in groups]
    variances = np.average([group.var(axis=1) for group in groups], axis=0, weights=sizes)
    return spread * np.sqrt(variances).clip(min=LEAST_SHARE)


def _gaussian_groups(points: np.ndarray) -> list[np.ndarray]:
    """Cut along valleys for as long as there are any. Empty unless the pieces are Gaussian."""
    steps, waiting, groups, unexplained = shapes.value_steps(points), [points], [], 0
    while waiting:
        members = waiting.pop()
        gaussian = shapes.is_gaussian(members, steps)
        if (side := shapes.smaller_hump(members, steps, SMALLEST_GROUP)) is not None:
            parts = members[:, side], members[:, ~side]
            if not gaussian or shapes.separation(*parts, steps) > shapes.CLEARLY_APART:
                waiting += parts
                continue
        if gaussian:
            groups.append(members)
        else:
            unexplained += members.shape[1]
        if unexplained > MOST_UNEXPLAINED * points.shape[1] or len(groups) > MOST_GROUPS:
            return []
    return groups
