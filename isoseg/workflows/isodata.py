"""ISODATA on a table of numbers."""

from typing import Any

import numpy as np

from isoseg.cluster.fitting import Clustering, cluster
from isoseg.errors import UsageError
from isoseg.model.starts import with_given_centers
from isoseg.options.base import reject_unknown
from isoseg.options.fit import ClusterOptions
from isoseg.options.run import RunOptions


def isodata(
    X: Any, classes: Any = None, *, threads: int | None = None, **options: Any
) -> Clustering:
    """Cluster the rows of an N x D array.

    `classes` is a number or a (min, max) pair. The other keywords are ISODATA's controls, named
    as on the command line: `max_std` for --max-std. The result has `centers` in X's units,
    `labels` from 0, `history` and `converged`.
    """
    reject_unknown(options, ClusterOptions)
    settings = with_given_centers(ClusterOptions(classes, **options))
    table = np.asarray(X)
    if table.ndim != 2 or not table.size or table.dtype.kind not in "biuf":
        raise UsageError(
            f"X must be an N x D array of real numbers, not {table.dtype} {table.shape}"
        )
    if np.ma.is_masked(X) or not np.isfinite([table.min(), table.max()]).all():
        raise UsageError("X holds NaN, infinite or masked values; leave those rows out")
    kind = np.float32 if table.dtype == np.float32 else np.float64
    values = np.ascontiguousarray(table.T, kind)
    return cluster(values, settings, RunOptions(threads).thread_count)
