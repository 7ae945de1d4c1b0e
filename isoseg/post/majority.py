"""The majority filter."""

import numpy as np

from isoseg.jit import kernel


def majority_filter(labels: np.ndarray, side: int) -> np.ndarray:
    """The commonest class in each pixel's window. 0 does not vote, and stays 0.

    In a tie the pixel keeps its class if that is among the leaders; if not, the lowest wins.
    """
    padded = np.pad(labels, side // 2)
    present = np.zeros(256, bool)
    _mark(padded.ravel(), present)
    classes = np.flatnonzero(present[1:]).astype(np.uint8) + np.uint8(1)
    filtered = np.zeros(labels.shape, np.uint8)
    columns = np.zeros((len(classes), padded.shape[1]), np.uint8)
    _filter(padded, classes, filtered, columns, *np.empty((2, labels.shape[1]), np.uint16))
    return filtered


@kernel
def _mark(labels: np.ndarray, present: np.ndarray) -> None:
    for label in labels:
        present[label] = True


@kernel
def _filter(
    padded: np.ndarray,
    classes: np.ndarray,
    filtered: np.ndarray,
    columns: np.ndarray,
    votes: np.ndarray,
    best: np.ndarray,
) -> None:
    """Counts one class at a time along a whole row, which vectorizes; a histogram would not."""
    width = len(votes)
    side = padded.shape[1] - width + 1
    for bottom in range(len(padded)):
        top = bottom - side + 1
        for x in range(width):
            best[x] = 0
        for index in range(len(classes)):
            value, counts, entering = classes[index], columns[index], padded[bottom]
            for x in range(len(counts)):
                counts[x] += np.uint8(entering[x] == value)
            if top < 0:
                continue
            for x in range(width):
                votes[x] = 0
            for shift in range(side):
                shifted = counts[shift:]
                for x in range(width):
                    votes[x] += shifted[x]
            _lead(padded[top + side // 2, side // 2 :], value, votes, best, filtered[top])
            leaving = padded[top]
            for x in range(len(counts)):
                counts[x] -= np.uint8(leaving[x] == value)


@kernel
def _lead(
    own: np.ndarray, value: np.uint8, votes: np.ndarray, best: np.ndarray, winners: np.ndarray
) -> None:
    # No branch and no wide integer, either of which would make this several times slower.
    for x in range(len(votes)):
        # Half a vote for the pixel's own class settles a tie.
        score = np.uint16(votes[x] + votes[x] + np.uint16(own[x] == value))
        ahead = np.uint8((score > best[x]) & (own[x] != 0))
        # Classes come in rising order, so a new leader is the highest so far.
        winners[x] = max(winners[x], np.uint8(ahead * value))
        best[x] = max(score, best[x])
