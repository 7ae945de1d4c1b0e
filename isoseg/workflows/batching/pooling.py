"""Fits one model on all the scenes of a batch."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from isoseg import jit
from isoseg.cluster.classifier import Classifier
from isoseg.errors import InputError
from isoseg.model.model import Model
from isoseg.model.refining import refine, scene_offsets
from isoseg.parallel import Outcome
from isoseg.scene.featured import FeatureSet
from isoseg.scene.plan import Reading, least_bytes, reading
from isoseg.scene.sampling import Candidates, Reservoir, sample_bytes, sample_size, scene_candidates
from isoseg.workflows.batching.crew import Crew
from isoseg.workflows.batching.survey import Member
from isoseg.workflows.fitting import FitSettings, fit_sample, with_ranges


def fit_pooled(crew: Crew, members: dict[str, Member], settings: FitSettings) -> Model:
    first = next(iter(members.values()))
    featured = [settings.features.added_to(member.scene) for member in members.values()]
    size = sample_size(len(featured[0].bands), settings.sample.sample_size)
    pixels = sum(scene.grid.width * scene.grid.height for scene in featured)
    reserved = sample_bytes(featured[0], size, settings.run.memory, pixels)
    crew.divide(len(members), reserved + max(map(least_bytes, featured)))
    jit.warm_up()

    draw = partial(pooled_sample, crew, members, settings.cluster.seed)
    features = with_ranges(settings.features, partial(draw, FeatureSet()))
    sample = draw(features, size)
    sampled = [m.glance.fingerprint for name, m in members.items() if name not in crew.failed]
    source = {"scenes": sampled, "options": first.source["options"]}
    model = fit_sample(sample, first.scene.bands, features, settings, source)

    def offsets(classifier: Classifier, reach: float, stage: str) -> np.ndarray:
        def work(_: str, pixels: Reading) -> np.ndarray:
            return scene_offsets(pixels, classifier, reach, stage)

        return sum(_pass(crew, members, features, work, stage), np.zeros((1, 1), np.int64))

    classifier = refine(offsets, model.classifier, model.reach, settings.sample.refine)
    return replace(model, classifier=classifier)


def pooled_sample(
    crew: Crew, members: dict[str, Member], seed: int, features: FeatureSet, size: int
) -> np.ndarray:
    """(band, pixel). Every valid pixel of every scene has the same chance."""
    reservoir = Reservoir(size)
    places = {name: place for place, name in enumerate(members)}

    # A scene adds its pixels only once it is read to the end, so a damaged one adds none.
    def work(name: str, pixels: Reading) -> Candidates:
        return scene_candidates(pixels, size, (seed, places[name]), reservoir.limit)

    drawn = 0
    for candidates in _pass(crew, members, features, work, "Sampling"):
        reservoir.add(candidates)
        drawn += len(candidates.keys)
    if not drawn:
        raise InputError("none of the scenes has a pixel that is valid in every chosen band")
    return reservoir.kept().pixels


def _pass(
    crew: Crew,
    members: dict[str, Member],
    features: FeatureSet,
    work: Callable[[str, Reading], Outcome],
    stage: str,
) -> Iterator[Outcome]:
    def visit(name: str) -> Outcome:
        with (
            features.added_to(members[name].scene) as scene,
            reading(scene, crew.run, pool=crew.pool) as pixels,
        ):
            return work(name, pixels)

    return (outcome for _, outcome in crew.each(visit, members, stage))
