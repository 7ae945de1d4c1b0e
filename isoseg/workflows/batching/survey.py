"""Opens every scene of a batch, and makes sure that they go together."""

import logging
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

from isoseg.errors import InputError, ModelError
from isoseg.options.scene import SceneOptions
from isoseg.scene.assembling import assemble
from isoseg.scene.base import Band, Scene
from isoseg.scene.glance import Glance, glance_at
from isoseg.scene.holding import Shelf
from isoseg.scene.opening import describe_source
from isoseg.scene.stamps import stamps
from isoseg.workflows.batching.crew import Crew
from isoseg.workflows.batching.receipts import digest

log = logging.getLogger("isoseg")

LISTED = 3


@dataclass(frozen=True)
class Member:
    """A scene of a batch. It holds no file open."""

    scene: Scene
    notes: list[str]
    source: dict[str, Any]
    glance: Glance
    state: str | None
    """It changes with the scene's files; None if such a change cannot be told."""

    @property
    def bands(self) -> tuple[Band, ...]:
        """What they are, whatever their scale."""
        return tuple(Band(band.name, band.role) for band in self.scene.bands)


def survey(
    crew: Crew,
    inputs: dict[str, str],
    options: SceneOptions,
    like: tuple[Band, ...] | None,
    *,
    alike: bool,
) -> dict[str, Member]:
    """The scenes that can be opened, in the order given. If `alike`, their bands line up."""
    mismatches: dict[str, str] = {}

    def opened(names: list[str], bands: tuple[Band, ...] | None) -> dict[str, Member]:
        def work(name: str) -> Member | None:
            try:
                return crew.pool.run(partial(_open, options, bands, crew.shelf), inputs[name])
            except ModelError as error:
                mismatches[name] = str(error)
                return None

        found = dict(crew.each(work, names, "Opening"))
        return {name: member for name in names if (member := found.get(name))}

    members = opened(list(inputs), like)
    if mismatches:
        first = min(mismatches)
        raise ModelError(mismatches[first] + _others(sorted(mismatches.keys() - {first})))
    _tell_notes(members)
    if not alike or like or not members:
        return members

    # A scene without a valid pixel cannot tell its measurements from its codes.
    telling = [member for member in members.values() if member.glance.level] or members.values()
    usual = Counter(member.bands for member in telling).most_common(1)[0][0]
    unusual = [name for name, member in members.items() if member.bands != usual]
    matched = opened(unusual, usual)
    odd = [
        name
        for name in unusual
        if name in mismatches or (members[name].glance.level and members[name].bands[len(usual) :])
    ]
    if odd:
        example = next(member for member in members.values() if member.bands == usual)
        raise InputError(
            f"the scenes' bands do not match: {_bands(members[odd[0]])}, and {_bands(example)}"
            f"{_others(odd[1:])}; choose the same ones with --bands, or use --separate"
        )
    return {name: matched.get(name, members[name]) for name in members if name not in crew.failed}


def _open(
    options: SceneOptions, like: tuple[Band, ...] | None, shelf: Shelf | None, name: str
) -> Member:
    with assemble([name], options, like) as opened:
        marks = stamps(opened.files, [name, *options.mask, *options.exclude])
        scene, state = shelf.held(opened) if shelf else opened, digest(marks) if marks else None
        source = describe_source(name, options)
        return Member(scene, opened.account.notes, source, glance_at(scene), state)


def _tell_notes(members: dict[str, Member]) -> None:
    """A note that holds for many scenes is shown once."""
    noted: dict[str, list[str]] = {}
    for name, member in members.items():
        for note in member.notes:
            noted.setdefault(note, []).append(name)
    for note, names in noted.items():
        log.warning(
            "%s", note if note.startswith(names[0]) and not names[1:] else f"{some(names)}: {note}"
        )


def check_units(members: dict[str, Member]) -> None:
    seen = [name for name, member in members.items() if member.glance.level]
    if not seen:
        return
    seen.sort(key=lambda name: members[name].glance.level)
    usual = members[seen[len(seen) // 2]]
    if odd := [name for name in seen if members[name].glance.has_other_units(usual.glance)]:
        first = members[odd[0]]
        raise InputError(
            f"the scenes' units do not match: {first.scene.name} has values up to about "
            f"{first.glance.level:.4g}, and {usual.scene.name} up to {usual.glance.level:.4g}"
            f"{_others(odd[1:])}; convert them to the same units, or use --separate or --force"
        )


def some(names: list[str]) -> str:
    more = f" and {len(names) - LISTED} more" if names[LISTED:] else ""
    return ", ".join(names[:LISTED]) + more


def _others(names: list[str]) -> str:
    return f" (also unlike: {some(names)})" if names else ""


def _bands(member: Member) -> str:
    names = [band.name for band in member.bands]
    listed = ", ".join(names if len(names) <= 14 else [*names[:13], "..."])
    return f"{member.scene.name} has {len(names)} ({listed})"
