"""A model as a JSON file. docs/files.md describes the format."""

import json
import os
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from isoseg.classmap.legend import MapClass
from isoseg.cluster.classifier import Classifier
from isoseg.cluster.features import FEATURES
from isoseg.cluster.gaussians import Gaussians
from isoseg.cluster.history import Event, Iteration
from isoseg.cluster.space import Space
from isoseg.errors import InputError, ModelError
from isoseg.model.edits import Edit, Majority, Recode, Segments, Sieve, Split
from isoseg.model.model import FitRecord, Model
from isoseg.options import editing, parsers
from isoseg.scene.base import Band
from isoseg.scene.featured import FeatureSet
from isoseg.version import __version__

FORMAT = "isoseg-model"
VERSION = 1
_class_value = parsers.integer(1, 255)


def save_model(model: Model, path: Path) -> None:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"isoseg {__version__}",
        "bands": [{"name": band.name, "role": band.role} for band in model.bands],
        "features": asdict(model.features),
        **classifier_fields(model.classifier),
        "values": model.values,
        "edits": [_edit_fields(edit) for edit in model.edits],
        "classes": [asdict(item) for item in model.classes],
        "reach": model.reach,
        "source": model.source,
        "named_from": model.named_from,
        "fit": vars(model.fit) | {"history": [_step_fields(step) for step in model.history]},
    }
    lines = [f' "{key}": {json.dumps(value, default=_listed)}' for key, value in document.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


def classifier_fields(classifier: Classifier) -> dict[str, Any]:
    gaussians = classifier.gaussians and vars(classifier.gaussians)
    return {
        "scaling": vars(classifier.space),
        "centers": classifier.centers,
        "gaussians": gaussians,
    }


def _edit_fields(edit: Edit) -> dict[str, Any]:
    match edit:
        case Recode(changes):
            return {"kind": "recode", "changes": changes}
        case Split(value, classifier, values):
            fields = classifier_fields(classifier)
            return {"kind": "split", "value": value, **fields, "values": values}
        case Segments(size):
            return {"kind": "segments", "size": str(size)}
        case Majority(side):
            return {"kind": "majority", "side": side}
        case Sieve(min_area, connectivity):
            return {"kind": "sieve", "min_area": str(min_area), "connectivity": connectivity}


def _step_fields(step: Iteration) -> dict[str, Any]:
    # The centers of every iteration would outweigh the model many times over.
    return vars(step) | {"centers": [], "events": [vars(event) for event in step.events]}


def _listed(array: np.ndarray) -> Any:
    return array.tolist()


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model that `fit` or `classify` wrote."""
    try:
        document = json.loads(Path(path).read_bytes())
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise ModelError(f"{path} is not an isoseg model")
        if document["version"] > VERSION:
            raise ModelError(
                f"{path} is a model of format {document['version']}, from a newer version of "
                "isoseg; upgrade isoseg to use it"
            )
        return _model(document)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        detail = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"{path} is damaged, or is not an isoseg model: {detail}") from error


def _model(document: dict[str, Any]) -> Model:
    bands = tuple(Band(str(band["name"]), band["role"]) for band in document["bands"])
    features = FeatureSet(**{key: tuple(items) for key, items in document["features"].items()})
    if any(FEATURES[name].needs_range for name in features.names):
        _array([features.low, features.high], 2, len(bands))
    added = sum(len(FEATURES[name].outputs or bands) for name in features.names)
    classifier = read_classifier(document, len(bands) + added)

    classes = tuple(map(_map_class, document["classes"]))
    values = _center_values(document, classifier)
    edits = tuple(_edit(fields, len(bands) + added) for fields in document["edits"])
    known = {item.value for item in classes}
    if len(known) < len(classes) or not _final_values(values, edits) <= known:
        raise ValueError("its centers and classes do not match")

    fit = FitRecord(**document["fit"] | {"history": list(map(_step, document["fit"]["history"]))})
    reach = float(_array(document["reach"]))
    source = dict(document["source"])
    named_from = tuple(map(str, document.get("named_from", ())))
    return Model(
        bands, features, classifier, values, classes, reach, fit, source, edits, named_from
    )


def _center_values(fields: dict[str, Any], classifier: Classifier) -> tuple[int, ...]:
    _array(fields["values"], len(classifier.centers))
    return tuple(map(_class_value, fields["values"]))


def _edit(fields: dict[str, Any], bands: int) -> Edit:
    match fields["kind"]:
        case "recode":
            return Recode(tuple((_class_value(a), _class_value(b)) for a, b in fields["changes"]))
        case "split":
            classifier = read_classifier(fields, bands)
            values = _center_values(fields, classifier)
            return Split(_class_value(fields["value"]), classifier, values)
        case "segments":
            return Segments(editing.area(fields["size"]))
        case "majority":
            return Majority(editing.window_side(fields["side"]))
        case "sieve":
            return Sieve(
                editing.area(fields["min_area"]), editing.connectivity(fields["connectivity"])
            )
    raise ValueError(f"it has an unknown edit, {fields['kind']!r}")


def _final_values(first: tuple[int, ...], edits: tuple[Edit, ...]) -> set[int]:
    values = set(first)
    for edit in edits:
        if isinstance(edit, Recode):
            values = set(edit.table[list(values)].tolist())
        elif isinstance(edit, Split):
            values = values - {edit.value} | set(edit.values)
    return values


def read_classifier(fields: dict[str, Any], bands: int) -> Classifier:
    scaling, count = fields["scaling"], len(fields["centers"])
    origin, spread = _array(scaling["origin"], bands), _array(scaling["spread"], bands)
    if (spread <= 0).any() or not 1 <= count <= 255:
        raise ValueError("its scaling or its number of centers is impossible")
    low, high = (scaling[end] and _array(scaling[end], bands) for end in ("low", "high"))
    dimensions = len(scaling["components"] or origin)
    components = scaling["components"] and _array(scaling["components"], dimensions, bands)
    space = Space(origin, spread, low, high, components, bool(scaling["unit_length"]))

    gaussians = None
    if shapes := fields["gaussians"]:
        covariances = _array(shapes["covariances"], count, dimensions, dimensions)
        gaussians = Gaussians(covariances, _array(shapes["priors"], count))
        if (gaussians.priors <= 0).any() or (np.linalg.eigvalsh(covariances) <= 0).any():
            raise ValueError("a Gaussian is impossible")
    return Classifier(space, _array(fields["centers"], count, bands), gaussians)


def _array(numbers: Any, *shape: int) -> np.ndarray:
    """The kernels trust shapes, so every one is checked here."""
    array = np.array(numbers, np.float64)
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError("numbers are missing or out of place")
    return array


def _map_class(fields: dict[str, Any]) -> MapClass:
    item = MapClass(int(fields["value"]), str(fields["name"]), fields["color"])
    if not 1 <= item.value <= 255 or not re.fullmatch("#[0-9a-fA-F]{6}", item.color):
        raise ValueError(f"class {item.value} has a wrong value or color")
    return item


def _step(fields: dict[str, Any]) -> Iteration:
    events = tuple(Event(e["kind"], tuple(e["classes"]), e["reason"]) for e in fields["events"])
    restored: dict[str, Any] = {
        "centers": np.empty((0, 0)),
        "sizes": tuple(fields["sizes"]),
        "events": events,
    }
    return Iteration(**fields | restored)
