"""What isoseg needs to know of a family of products."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from isoseg.scene.layers import Quality
from isoseg.scene.sensors import Sensor


@dataclass(frozen=True)
class Member:
    """A file that belongs to a product, going by its name."""

    path: str
    folder: str
    """The product's top folder."""
    key: str = ""
    """Tells apart the products that share a folder."""
    band: str | None = None
    """The spectral band or the quality layer that it holds, if any."""
    resolution: int = 0
    """In meters, where the name has it."""
    is_metadata: bool = False


@dataclass(frozen=True)
class Metadata:
    name: str
    sensor: Sensor
    date: str | None
    scaling: dict[str, tuple[float, float]]
    """The scale and offset of each band for which they are known."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Family:
    identify: Callable[[str], Member | None]
    describe: Callable[[Sequence[Member]], Metadata | None]
    """Gives None if the files turn out to be no such product."""
    quality: Quality
    fill: tuple[int, ...]
    resolutions: dict[str, int] = field(default_factory=dict)
    """At which each band is measured, if products also hold coarser copies."""
