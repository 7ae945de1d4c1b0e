"""Figures of an ISODATA run."""

import io
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from isoseg.classmap.colors import distinct_colors
from isoseg.cluster.fitting import Clustering
from isoseg.cluster.history import Iteration
from isoseg.cluster.kernels import nearest
from isoseg.errors import UsageError
from isoseg.model.model import Model

MOST_POINTS = 5000
MOST_FRAMES = 40
EVENT_MARKS = {"split": ("^", "#1a7f4b"), "merge": ("v", "#c2571a"), "drop": ("x", "#b3261e")}


class ShownFigure(Figure):
    """Shows in a notebook even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


class ShownAnimation(FuncAnimation):
    """Plays in a notebook without any setting or video encoder."""

    def _repr_html_(self) -> str:
        return self.to_jshtml(default_mode="once")


def samples(X: Any, result: Clustering, *, ax: Axes | None = None) -> Figure:
    """The rows of X, colored by class, and the centers. `result` is `isoseg.isodata(X)`.

    Above two dimensions the axes are the first two principal components of the scaled data.
    """
    ax = ax or _new_axes()
    view = _View.of(X, result)
    view.draw(ax, result.labels[view.rows], result.centers)
    ax.set_title(_classes(len(result.centers)))
    return _figure_of(ax)


def class_count(result: Clustering | Model, *, ax: Axes | None = None) -> Figure:
    """The number of classes in each iteration, with its splits, merges and drops."""
    ax = ax or _new_axes(height=3)
    steps = np.array([(step.number, len(step.sizes)) for step in result.history])
    ax.step(*steps.T, where="post", color="#33475b")
    for kind, (marker, color) in EVENT_MARKS.items():
        marked = [any(event.kind == kind for event in step.events) for step in result.history]
        if any(marked):
            ax.plot(*steps[marked].T, marker, color=color, label=kind)
    if len(ax.lines) > 1:
        ax.legend(frameon=False)
    ax.set(xlabel="Iteration", ylabel="Classes", ylim=(0, steps[:, 1].max() * 1.1 + 0.5))
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return _figure_of(ax)


def animation(X: Any, result: Clustering, *, interval: int = 700) -> FuncAnimation:
    """The run, with `interval` milliseconds a frame. Keep it with `.save("run.gif")`."""
    ax, view, space = _new_axes(), _View.of(X, result), result.classifier.space
    points = space.project(view.values.T)

    def show(step: Iteration | None) -> list[Any]:
        ax.clear()
        if step is None:
            view.draw(ax, result.labels[view.rows], result.centers)
            ax.set_title(f"Result: {_classes(len(result.centers))}")
        else:
            # Dark to bright, like the result, so that a class keeps its color between frames.
            centers = step.centers[np.argsort(step.centers.sum(axis=1))]
            view.draw(ax, nearest(points, space.project_centers(centers))[0], centers)
            ax.set_title(_caption(step))
        return []

    frames = [*_key_steps(result.history), None]
    return ShownAnimation(_figure_of(ax), show, frames, interval=interval, repeat=False)


@dataclass(frozen=True)
class _View:
    """The rows that are drawn, and the plane that they are drawn on."""

    rows: np.ndarray
    values: np.ndarray
    origin: np.ndarray
    axes: np.ndarray
    """(dimension, 1 or 2)."""
    titles: tuple[str, str]

    @classmethod
    def of(cls, X: Any, result: Clustering) -> "_View":
        if not isinstance(result, Clustering):
            raise UsageError("expected X and then the result of isoseg.isodata(X)")
        table, shape = np.asarray(X), (len(result.labels), result.centers.shape[1])
        if table.shape != shape:
            raise UsageError(f"X has the shape {table.shape}, but the result is of one of {shape}")
        rows = np.sort(np.random.default_rng(0).permutation(shape[0])[:MOST_POINTS])
        values = table[rows].astype(float)
        if shape[1] <= 2:
            titles = "Column 0", "Column 1" if shape[1] == 2 else "Samples"
            return cls(rows, values, np.zeros(shape[1]), np.eye(shape[1]), titles)
        origin, spread = values.mean(axis=0), result.classifier.space.spread
        scaled = (values - origin) / spread
        axes = np.linalg.eigh(scaled.T @ scaled)[1][:, :-3:-1] / spread[:, None]
        return cls(rows, values, origin, axes, ("Principal component 1", "Principal component 2"))

    def draw(self, ax: Axes, labels: np.ndarray, centers: np.ndarray) -> None:
        colors = np.array(distinct_colors(len(centers)))
        points, marks = ((item - self.origin) @ self.axes for item in (self.values, centers))
        if points.shape[1] == 1:  # On a line the points would hide one another.
            groups = [points[labels == label, 0] for label in range(len(centers))]
            ax.hist(groups, 64, stacked=True, color=colors.tolist())
            marks = np.column_stack([marks, np.zeros(len(marks))])
        else:
            size = np.clip(6000 / len(points), 5, 50)
            ax.scatter(points[:, 0], points[:, 1], s=size, c=colors[labels], linewidths=0)
        ax.plot(*marks.T, "X", markersize=11, color="black", markeredgecolor="white", clip_on=False)
        ax.set(xlabel=self.titles[0], ylabel=self.titles[1])


def _key_steps(history: list[Iteration]) -> list[Iteration]:
    """Of a long run, the iterations with events, and then those in which most labels changed."""
    ranked = sorted(history, key=lambda step: (not step.events, -step.changed))
    return sorted(ranked[: MOST_FRAMES - 1], key=lambda step: step.number)


def _caption(step: Iteration) -> str:
    kinds = Counter(event.kind for event in step.events)
    events = "".join(f", {count} {kind}{'s' * (count > 1)}" for kind, count in kinds.items())
    return f"Iteration {step.number}: {_classes(len(step.sizes))}{events}"


def _classes(count: int) -> str:
    return f"{count} class{'es' * (count != 1)}"


def _new_axes(height: float = 4.5) -> Axes:
    ax = ShownFigure(figsize=(6, height), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _figure_of(ax: Axes) -> Figure:
    assert ax.figure is not None
    return ax.figure.figure
