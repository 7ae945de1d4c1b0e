"""Which of the bands on offer are used: by default, by --bands, or to match a model."""

import re
from collections.abc import Sequence

from isoseg.errors import InputError, ModelError, UsageError
from isoseg.scene.base import Band
from isoseg.scene.layers import Layer
from isoseg.scene.sensors import band_code, spelled_role

UNNAMED = re.compile(r"band \d+(?: (?!reflectance|temperature).+)?")
LISTED = 14


def find_layers(item: str, layers: Sequence[Layer], scene: str, option: str) -> list[Layer]:
    """By number, name or role. In a stack of dates, a name or role gives that band of each."""
    text, code, role = item.casefold(), band_code(item), spelled_role(item)
    only_code = re.fullmatch(r"b\d+a?", text)
    tests = (
        lambda layer: text == str(layer.number),
        lambda layer: text == layer.name.casefold(),
        lambda layer: text in map(str.casefold, layer.aliases),
        lambda layer: role and role == layer.role,
        lambda layer: only_code and layer.named and code == band_code(layer.name),
    )
    for test in tests:
        if found := list(filter(test, layers)):
            return found
    unknown = role and not any(layer.role for layer in layers)
    hint = "; say what they are with --sensor or --band-names" if unknown else ""
    raise UsageError(f"{option}: {scene} has no band {item!r}; it has {_listed(layers)}{hint}")


def choose(
    layers: Sequence[Layer], wanted: Sequence[str] | None, like: Sequence[Band] | None, scene: str
) -> list[Layer]:
    if wanted:
        found = [layer for item in wanted for layer in find_layers(item, layers, scene, "--bands")]
        chosen = list(dict.fromkeys(found))
        for layer in chosen:
            if layer.is_mask:
                raise UsageError(f"--bands: {layer.name} is a mask ({layer.unused}), not a feature")
    else:
        chosen = [layer for layer in layers if not layer.unused]
    if like is not None:
        offered = chosen if wanted else [layer for layer in layers if not layer.is_mask]
        matched = _match(like, chosen, offered, bool(wanted), scene)
        for layer, band in zip(matched, like, strict=True):  # The model's features go by role.
            layer.role = layer.role or band.role
        return matched
    if not chosen:
        raise InputError(
            f"{scene} has no band to classify; choose from {_listed(layers)} with --bands"
        )
    return chosen


def _match(
    like: Sequence[Band], usual: list[Layer], offered: list[Layer], explicit: bool, scene: str
) -> list[Layer]:
    found = [_counterpart(band, like, offered) for band in like]
    matched = list(dict.fromkeys(filter(None, found)))
    if len(matched) == len(like):
        return matched

    # Where one side does not say what its bands are, their order is all there is to go by.
    by_name = {layer.name: layer for layer in offered}
    numbered = [by_name[band.name] for band in like if band.name in by_name]
    # A model of bands 1 to 4 may as well come from another sensor as from part of this stack.
    picked = [] if explicit or numbered == offered[: len(like)] else numbered
    for layers in (picked, usual, offered):
        if len(layers) == len(like) and all(
            _may_be(band, layer, explicit) and other in (None, layer)
            for band, layer, other in zip(like, layers, found, strict=True)
        ):
            return layers
    raise ModelError(
        f"{scene} does not have the model's bands: the model has {_listed(like)}, and the scene "
        f"has {_listed(usual)}; if they do correspond, say how with --bands or --band-names"
    )


def _counterpart(band: Band, like: Sequence[Band], layers: Sequence[Layer]) -> Layer | None:
    for layer in layers:
        if layer.named and layer.name.casefold() == band.name.casefold() and _may_be(band, layer):
            return layer
    # Several dates share each role, and pair up in order.
    peers = [other for other in like if other.role == band.role]
    candidates = [layer for layer in layers if band.role and layer.role == band.role]
    return candidates[peers.index(band)] if len(candidates) == len(peers) else None


def _may_be(band: Band, layer: Layer, explicit: bool = False) -> bool:
    if band.role and layer.role:
        return band.role == layer.role
    if explicit or not layer.named or UNNAMED.fullmatch(band.name):
        return True
    code = band_code(band.name)
    return band.name.casefold() == layer.name.casefold() or bool(
        code and code == band_code(layer.name)
    )


def _listed(bands: Sequence[Band | Layer]) -> str:
    names = [
        band.name + (f" ({band.role})" if band.role and band.role not in band.name.lower() else "")
        for band in bands[:LISTED]
    ]
    return ", ".join(names) + (f" and {len(bands) - LISTED} more" if len(bands) > LISTED else "")
