"""Compares two renders of one scene that differ only in their seed: noise.py A.pfm B.pfm

Prints their mean colour and the relative variance of one render. Variance times render time is the
cost of a path tracer: halving it means the same quality in half the time.
"""

import json
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.float64]


def read_pfm(path: Path) -> Image:
    """Returns rows, columns and channels, with the top row first."""
    with path.open("rb") as file:
        channels = 3 if file.readline().strip() == b"PF" else 1
        width, height = map(int, file.readline().split())
        order = "<" if float(file.readline()) < 0 else ">"
        values = np.frombuffer(file.read(), order + "f4")
    return values.reshape(height, width, channels)[::-1].astype(np.float64)


def relative_variance(a: Image, b: Image) -> float:
    # Relative to the 3x3 median, so that a firefly does not excuse itself.
    padded = np.pad((a + b) / 2, ((1, 1), (1, 1), (0, 0)), "edge")
    level = np.median(np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1)), (-2, -1))
    return float(np.mean((a - b) ** 2 / 2 / (level**2 + 0.01)))


def main() -> None:
    a, b = (read_pfm(Path(name)) for name in sys.argv[1:3])
    mean = ((a + b) / 2).mean((0, 1)).tolist()
    print(json.dumps({"mean": mean, "variance": relative_variance(a, b)}))


if __name__ == "__main__":
    main()
