"""The kernels and `isoseg.isodata`, beside scikit-learn and faiss."""

from functools import partial

import faiss
import numpy as np
import rasterio
from scenes import VIRGINIA
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits
from timing import row, seconds, table

import isoseg
from isoseg.cluster.kernels import nearest
from isoseg.scene.sampling import sample_size


def _pixels(path, count):
    """Valid pixels in random order, as rows."""
    with rasterio.open(path) as dataset:
        pixels = dataset.read()[:, dataset.read_masks().all(axis=0)]
    at = np.resize(np.random.default_rng(0).permutation(pixels.shape[1]), count or pixels.shape[1])
    return np.ascontiguousarray(pixels[:, at].T, np.float32)


def _faiss_kmeans(rows, classes, iterations):
    whole = {"max_points_per_centroid": len(rows), "min_points_per_centroid": 1}
    faiss.Kmeans(rows.shape[1], classes, niter=iterations, **whole).train(rows)


def kernel(bench):
    pixels = _pixels(bench.data / VIRGINIA, 1_000_000)
    columns = "Bands, classes", "isoseg", "KMeans.predict", "Speed-up"
    table("Nearest center on one thread, in million pixels a second", *columns)
    for bands, classes in (4, 10), (6, 16), (10, 32):
        rows = np.ascontiguousarray(pixels[:, :bands])
        peer, points = KMeans(classes, random_state=0).fit(rows[:5000]), rows.T.copy()
        with threadpool_limits(1):
            ours = seconds(partial(nearest, points, peer.cluster_centers_), 9)
            theirs = seconds(partial(peer.predict, rows), 9)
        row(f"{bands}, {classes}", f"{1 / ours:.0f}", f"{1 / theirs:.0f}", f"{theirs / ours:.1f}")


def _per_iteration(fit, rounds):
    """Milliseconds, without what a fit does once. `fit` returns the iterations that it ran."""
    counts = {}
    times = [seconds(lambda n=n: counts.update({n: fit(n) or n}), rounds) for n in (2, 32)]
    return 1000 * (times[1] - times[0]) / (counts[32] - counts[2])


def fits(bench):
    columns = "isodata (s)", "KMeans (s)", "faiss (s)", "Iteration (ms)", "Faster peer's (ms)"
    table("isodata with 10 classes", "Rows, dimensions", *columns, "Speed-up")
    for count, bands in [(10**power, 10) for power in range(3, 8)] + [(10**6, 2), (10**6, 4)]:
        rows = np.ascontiguousarray(_pixels(bench.data / VIRGINIA, count)[:, :bands])
        rounds = 7 if count < 10**6 else 2
        whole = [
            partial(isoseg.isodata, rows, 10),
            partial(KMeans(10, random_state=0).fit, rows),
            partial(_faiss_kmeans, rows, 10, 25),
        ]

        # Thresholds that never apply, so that every program does the same iterations.
        def ours(n, rows=rows):
            idle = {"rules": "textbook", "max_std": 1e30, "min_distance": 0, "min_size": 1}
            result = isoseg.isodata(rows, 10, init=rows[:10], iterations=n, change=0, **idle)
            return len(result.history)

        def lloyd(n, rows=rows):
            return KMeans(10, init=rows[:10], max_iter=n, tol=0).fit(rows).n_iter_

        steps = [_per_iteration(f, rounds) for f in (ours, lloyd, partial(_faiss_kmeans, rows, 10))]
        times = (f"{seconds(fit, rounds if count < 10**7 else 1):.3f}" for fit in whole)
        peer = min(steps[1:])
        row(
            f"{count:,}, {bands}",
            *times,
            f"{steps[0]:.3g}",
            f"{peer:.3g}",
            f"{peer / steps[0]:.1f}",
        )


def quality(bench):
    columns = (
        "Scene",
        "Classes without -k, 5 seeds",
        "Inertia over the best of 10",
        "Time over theirs",
    )
    table("Class counts, and inertia at 5, 10 and 20 classes", *columns)
    every = []
    for path in sorted(
        [*bench.data.glob("labelled/*/image.tif"), *bench.data.glob("scenes/*.tif")]
    ):
        counts = [len(isoseg.fit(path, seed=seed).classes) for seed in range(5)]
        pixels = _pixels(path, None)
        rows = pixels[: sample_size(pixels.shape[1], None)]
        own = []
        for classes in 5, 10, 20:
            result = isoseg.isodata(rows, classes)
            if any(e.reason == "rare cover" for step in result.history for e in step.events):
                continue
            peer = KMeans(classes, n_init=10, random_state=0)
            theirs = seconds(partial(peer.fit, result.classifier.space.project(rows.T).T.copy()))
            ours = seconds(partial(isoseg.isodata, rows, classes))
            own.append((result.inertia / peer.inertia_ - 1, ours / theirs))
        name = path.parent.name if path.stem == "image" else path.stem
        row(name, f"{min(counts)} to {max(counts)}", *_means(own))
        every += own
    row("Mean", "", *_means(every))


def _means(fits):
    if not fits:
        return "Keeps a rare cover", ""
    excess, time = np.mean(fits, axis=0)
    return f"{excess:+.2%}", f"{time:.2f}"
