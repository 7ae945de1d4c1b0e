"""The steps from an open scene to a model, which several commands share."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from isoseg import jit, progress
from isoseg.cluster.features import FEATURES
from isoseg.cluster.fitting import cluster
from isoseg.errors import UsageError
from isoseg.model.model import FitRecord, Model
from isoseg.model.naming import suggest_classes
from isoseg.model.refining import refine, scene_offsets
from isoseg.model.reflectance import missing_roles
from isoseg.model.starts import start_files, with_given_centers
from isoseg.options.fit import ClusterOptions, SampleOptions
from isoseg.options.run import RunOptions
from isoseg.parallel import Workers
from isoseg.scene.base import Band, Scene
from isoseg.scene.featured import FeatureSet
from isoseg.scene.plan import Reading, reading
from isoseg.scene.sampling import draw_sample, sample_bytes, sample_size

log = logging.getLogger("isoseg")
RANGE_SAMPLE = 10_000


@dataclass(frozen=True)
class FitSettings:
    cluster: ClusterOptions
    sample: SampleOptions
    run: RunOptions
    files: list[str]
    """Inputs other than the scene."""

    @classmethod
    def pick(cls, keywords: Mapping[str, Any]) -> "FitSettings":
        given = ClusterOptions.pick(keywords)
        if given.classes[0] < 2:
            raise UsageError("-k: a map needs from 2 to 255 classes")
        groups = SampleOptions.pick(keywords), RunOptions.pick(keywords)
        return cls(with_given_centers(given), *groups, start_files(given))

    @property
    def features(self) -> FeatureSet:
        """As yet without their ranges."""
        return FeatureSet(tuple(dict.fromkeys(self.sample.features)))

    def changed(self) -> dict[str, Any]:
        return self.cluster.changed() | self.sample.changed()


@contextmanager
def fitted(
    scene: Scene,
    settings: FitSettings,
    source: dict[str, Any],
    *,
    keep: bool,
    extras: int = 0,
    pool: Workers | None = None,
) -> Iterator[tuple[Model, Reading]]:
    """Fit a model, and offer the scene with its features for another pass."""
    features = settings.features
    featured = features.added_to(scene)
    size = sample_size(len(featured.bands), settings.sample.sample_size)
    reserved = sample_bytes(featured, size, settings.run.memory)
    jit.warm_up()

    def plain_sample(size: int) -> np.ndarray:
        with reading(scene, settings.run, pool=pool) as pixels:
            return draw_sample(pixels, size, settings.cluster.seed)

    features = with_ranges(features, plain_sample)
    featured, keep = features.added_to(scene), keep or settings.sample.refine > 0
    extras += bool(features.names)
    with reading(
        featured, settings.run, keep=keep, extras=extras, reserved=reserved, pool=pool
    ) as pixels:
        sample = draw_sample(pixels, size, settings.cluster.seed)
        model = fit_sample(sample, scene.bands, features, settings, source)
        offsets = partial(scene_offsets, pixels)
        classifier = refine(offsets, model.classifier, model.reach, settings.sample.refine)
        yield replace(model, classifier=classifier), pixels


def with_ranges(features: FeatureSet, draw: Callable[[int], np.ndarray]) -> FeatureSet:
    """Some features need to know the range of values, which takes a sample of its own."""
    if not any(FEATURES[name].needs_range for name in features.names):
        return features
    low, high = np.percentile(draw(RANGE_SAMPLE), [1, 99], axis=1).tolist()
    return FeatureSet(features.names, tuple(low), tuple(high))


def fit_sample(
    sample: np.ndarray,
    bands: tuple[Band, ...],
    features: FeatureSet,
    settings: FitSettings,
    source: dict[str, Any],
) -> Model:
    """`sample` holds the bands and then the features, in band units."""
    with progress.stage("Fitting"):
        result = cluster(sample, settings.cluster, settings.run.thread_count, len(bands))
    classes = suggest_classes(bands, result.centers[:, : len(bands)])
    if any(band.role for band in bands) and (missing := missing_roles(bands)):
        log.warning("Classes get no suggested names without the %s band.", " and ".join(missing))
    outcome = result.history, result.converged, result.stop_reason, result.remarks
    record = FitRecord(source, settings.changed(), sample.shape[1], *outcome)
    rank = (len(result.distances) - 1) * 99 // 100
    reach = float(np.partition(result.distances, rank)[rank])
    values = tuple(item.value for item in classes)
    return Model(bands, features, result.classifier, values, classes, reach, record, source)
