"""`isodata` as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np

from isoseg.errors import require
from isoseg.workflows.isodata import isodata

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, ClusterMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402


class ISODATA(ClusterMixin, BaseEstimator):
    """Takes the keywords of `isoseg.isodata`; None stands for a control's default.

    Fitting sets `cluster_centers_`, `labels_`, `inertia_`, `n_iter_`, `history_` and `converged_`.
    """

    # scikit-learn finds an estimator's parameters in this signature.
    def __init__(
        self,
        classes: Any = None,
        *,
        seed: int | None = None,
        classifier: str | None = None,
        rules: str | None = None,
        min_size: int | str | None = None,
        max_std: float | None = None,
        min_distance: float | None = None,
        max_merges: int | None = None,
        iterations: int | None = None,
        split_factor: float | None = None,
        tolerance: float | None = None,
        change: float | str | None = None,
        init: Any = None,
        initial: int | None = None,
        restarts: int | None = None,
        select: str | None = None,
        scaling: str | None = None,
        clip: float | None = None,
        pca: int | None = None,
        threads: int | None = None,
    ) -> None:
        given = locals()
        for name in self._get_param_names():
            setattr(self, name, given[name])

    def fit(self, X: Any, y: Any = None) -> Self:
        table = validate_data(self, X, dtype=[np.float64, np.float32])
        result = isodata(table, **self.get_params())
        self.classifier_, self.cluster_centers_ = result.classifier, result.centers
        self.labels_, self.inertia_ = result.labels, result.inertia
        self.history_, self.converged_ = result.history, result.converged
        self.n_iter_ = len(result.history)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        table = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        return self.classifier_.predict(table.T)
