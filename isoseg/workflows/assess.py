"""From a map and reference data to accuracy."""

import os
from typing import Any

from isoseg.classmap.reading import open_map
from isoseg.options.base import reject_unknown
from isoseg.options.reference import AssessOptions
from isoseg.post.assessment import Assessment, assess_samples
from isoseg.post.reference import read_samples
from isoseg.workflows.deriving import model_beside


def assess(
    map: str | os.PathLike[str], reference: str | os.PathLike[str], **options: Any
) -> Assessment:
    """Compare a class map with a reference raster, points or polygons.

    The keywords are the options of `isoseg assess`.
    """
    reject_unknown(options, AssessOptions)
    chosen = AssessOptions.pick(options)
    class_map = open_map(map)
    model = model_beside(class_map)
    samples = read_samples(class_map, reference, chosen.field)
    return assess_samples(class_map, samples, chosen.match, model.named_from if model else ())
