"""Colors that are easy to tell apart."""

import numpy as np

_RGB_TO_LMS = np.array(
    [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]]
)
_LMS_TO_OKLAB = np.array(
    [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
)


def oklab(rgb: np.ndarray) -> np.ndarray:
    """(color, 3) values of 0 to 255, in a space where distance is visible difference."""
    return np.cbrt((rgb / 255) ** 2.2 @ _RGB_TO_LMS.T) @ _LMS_TO_OKLAB.T


def distinct_colors(count: int) -> list[str]:
    """From dark to bright; each is chosen as far as possible from those chosen before."""
    levels = np.linspace(15, 245, 14).round()
    rgb = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(-1, 3)
    lab = oklab(rgb)
    calm = (lab[:, 0] > 0.33) & (lab[:, 0] < 0.93) & (np.hypot(lab[:, 1], lab[:, 2]) < 0.19)
    rgb, lab = rgb[calm], lab[calm]

    chosen, clearance = [], np.full(len(lab), np.inf)
    for _ in range(count):
        chosen.append(int(clearance.argmax()))
        clearance = np.minimum(clearance, np.linalg.norm(lab - lab[chosen[-1]], axis=1))
    chosen.sort(key=lambda index: lab[index, 0])
    return ["#" + bytes(rgb[index].astype(np.uint8)).hex() for index in chosen]
