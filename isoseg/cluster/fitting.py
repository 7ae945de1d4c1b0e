"""From values to a Classifier: scale, run ISODATA, keep the best run, and order its classes."""

import logging
import math
from dataclasses import dataclass, replace

import numpy as np

from isoseg.cluster.adaptive.rules import AdaptiveRules
from isoseg.cluster.cells import Cells
from isoseg.cluster.classifier import Classifier
from isoseg.cluster.gaussians import reestimate
from isoseg.cluster.history import Iteration
from isoseg.cluster.kernels import nearest
from isoseg.cluster.loop import Rules, Run, iterate
from isoseg.cluster.partition import PART, Partition
from isoseg.cluster.scaling import fit_space
from isoseg.cluster.selection import best_run
from isoseg.cluster.space import Space
from isoseg.cluster.starts import starting_centers
from isoseg.cluster.textbook import TextbookRules, expected_count
from isoseg.errors import UsageError
from isoseg.options.fit import MAX_CLASSES, ClusterOptions
from isoseg.parallel import Workers

log = logging.getLogger("isoseg")

FARTHEST = 1e15  # Squares of scaled values must fit float32.
FEWEST_CELLS = 2048
CELLS_PER_CLASS = 24


@dataclass(frozen=True)
class Clustering:
    classifier: Classifier
    labels: np.ndarray
    """From 0, dark to bright, as the final centers give them."""
    distances: np.ndarray
    """Of each point from its class, in scaled units."""
    history: list[Iteration]
    converged: bool
    stop_reason: str
    remarks: list[str]

    @property
    def centers(self) -> np.ndarray:
        """(class, band), in the data's units."""
        return self.classifier.centers

    @property
    def inertia(self) -> float:
        """The sum of squared distances, in scaled units."""
        return float(np.square(self.distances, dtype=np.float64).sum())


def cluster(
    values: np.ndarray,
    options: ClusterOptions,
    threads: int = 1,
    brightness_bands: int | None = None,
) -> Clustering:
    """Cluster (band, point) values. `options.init` is a method's name, or centers in band units.

    Classes are ordered by the sum of their first `brightness_bands` bands.
    """
    min_size = _min_size(options, values.shape[1])
    strays = min(min_size, _default_min_size(values.shape[1])) - 1
    space = fit_space(values, options, strays)
    everything = space.project(values)
    everything.clip(-FARTHEST, FARTHEST, out=everything)
    points, cells = _prepare(everything, space, options, strays)

    with Workers(threads) as workers:
        mapper = workers.map if threads > 1 and points.shape[1] > PART else map
        runs = []
        for attempt in range(options.restarts):
            random = np.random.default_rng([options.seed, attempt])
            cells.anchors.clear()
            start = _start(points, cells, space, options, random)
            partition = Partition(
                points, start, spherical=space.unit_length, anchors=cells.anchors, mapper=mapper
            )
            runs.append(iterate(partition, _rules(cells, options, min_size, random), options))
    run = best_run(points, runs, options.select)

    classifier = _classifier(values, points, everything, space, run, options)
    order = np.argsort(classifier.centers[:, :brightness_bands].sum(axis=1), kind="stable")
    classifier = classifier.reordered(order)
    labels, costs = classifier.assign(everything)

    history = [replace(step, centers=space.restore_centers(step.centers)) for step in run.history]
    remarks = list(run.remarks)
    if options.rules == "adaptive" and len(order) < options.classes[0]:
        remarks.append(
            f"The sample has only {len(order)} distinct value(s), hence as many classes."
        )
    for step in history:
        log.info("%s", step)
    for remark in remarks:
        log.warning("%s", remark)
    outcome = run.stop.converged, run.stop.reason, remarks
    return Clustering(classifier, labels, np.sqrt(costs), history, *outcome)


def _default_min_size(count: int) -> int:
    """Under a third of a cover of 0.1%, but more than a handful of faulty pixels."""
    return max(round(0.0003 * count), min(15, count // 50), 1)


def _min_size(options: ClusterOptions, count: int) -> int:
    if options.min_size is None:
        return _default_min_size(count)
    if isinstance(options.min_size, str):
        return max(math.ceil(float(options.min_size[:-1]) * count / 100), 1)
    return max(options.min_size, 1)


def _prepare(
    points: np.ndarray, space: Space, options: ClusterOptions, strays: int
) -> tuple[np.ndarray, Cells]:
    """The points to fit on, and their summary.

    Points far beyond the rest, and too few for a class, are left out: they would drag a center.
    """
    wanted = max(FEWEST_CELLS, CELLS_PER_CLASS * options.classes[1])
    if strays:
        squares = np.einsum("dn,dn->n", points, points)
        near = squares <= 4 * np.partition(squares, -1 - strays)[-1 - strays]
        if not near.all():
            kept = points.compress(near, axis=1)
            cells = Cells.of(kept, wanted, space.unit_length)
            if len(cells) >= options.classes[0]:
                return kept, cells
    return points, Cells.of(points, wanted, space.unit_length)


def _rules(
    cells: Cells, options: ClusterOptions, min_size: int, random: np.random.Generator
) -> Rules:
    kind = TextbookRules if options.rules == "textbook" else AdaptiveRules
    return kind(cells, options, min_size, random)


def _start(
    points: np.ndarray,
    cells: Cells,
    space: Space,
    options: ClusterOptions,
    random: np.random.Generator,
) -> np.ndarray:
    if isinstance(options.init, str):
        usual = expected_count(options) if options.rules == "textbook" else options.classes[0]
        return starting_centers(options.init, points, cells, options.initial or usual, random)
    centers, bands = options.init, len(space.origin)
    if not 1 <= len(centers) <= MAX_CLASSES or any(len(center) != bands for center in centers):
        raise UsageError(
            f"--init: expected 1 to {MAX_CLASSES} centers of {bands} values each, one for every "
            f"band and feature, but found {len(centers)} of {max(map(len, centers), default=0)}"
        )
    if options.initial not in (None, len(centers)):
        raise UsageError(f"--initial is {options.initial}, but --init has {len(centers)} centers")
    return space.project_centers(np.array(centers))


def _classifier(
    values: np.ndarray,
    points: np.ndarray,
    everything: np.ndarray,
    space: Space,
    run: Run,
    options: ClusterOptions,
) -> Classifier:
    fewest = options.classes[0] if options.rules == "adaptive" else 1
    centers, labels = _without_empty(points, run.centers, fewest)
    anchored = np.flatnonzero((centers[:, None] == run.anchors).all(axis=2).any(axis=1))
    gaussians = None
    if options.classifier == "maxlik":
        smallest = 1 if options.min_size is None else _min_size(options, values.shape[1])
        centers, gaussians = reestimate(points, labels, anchored, smallest)
    restored = space.restore_centers(centers)
    classifier = Classifier(space, restored, gaussians, tuple(anchored.tolist()))
    if space.unit_length:  # Only the direction matters, so give each its members' length.
        labels = classifier.assign(everything)[0]
        lengths = np.bincount(labels, np.linalg.norm(values, axis=0)) / np.bincount(labels).clip(1)
        factors = lengths / np.linalg.norm(classifier.centers, axis=1).clip(1e-30)
        classifier = replace(classifier, centers=classifier.centers * factors[:, None])
    return classifier


def _without_empty(
    points: np.ndarray, centers: np.ndarray, fewest: int
) -> tuple[np.ndarray, np.ndarray]:
    """Centers that each have a point, at least `fewest` if there are as many distinct points."""
    while True:
        labels, costs = nearest(points, centers)
        used = np.bincount(labels, minlength=len(centers)) > 0
        if not used.all():
            centers = centers[used]
        elif len(centers) < fewest and costs.any():
            centers = np.vstack([centers, points[:, costs.argmax()]])
        else:
            return centers, labels
