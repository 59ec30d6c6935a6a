"""Time fit_roams and the Roams detector, and show how each grows with the length of a track.

python benchmarks/roams.py
"""

import time

import numpy as np
import pandas as pd
from reference_data import SHARED
from scipy import signal

from movecleaner.detectors.roams import Roams
from movecleaner.statespace import fit_roams
from movecleaner.tracks.track import Track

BEAR, BEAR_TRAINING_ROWS = SHARED / "reference/roams/polar_bear.csv", 329


def simulate(n):
    """Return a DCRW seen with error, in which one row in 50 is an outlier."""
    rng = np.random.default_rng(0)
    y = signal.lfilter([1], [1, -0.6], rng.normal(0, 0.1, (n, 2)), axis=0).cumsum(axis=0)
    y[25::50] += rng.normal(0, 2, y[25::50].shape)
    return y + rng.normal(0, 0.1, (n, 2))


def fit_path(y):
    fit_roams(y, n_lambdas=50)


def detect(y):
    track = Track.from_degrees(np.arange(len(y)) * 600, *(y / 100).T)
    Roams().fit([track]).detect(track)


def cpu_seconds(work, y):
    started = time.process_time()
    work(y)
    return time.process_time() - started


def main():
    for work, lengths in ((fit_path, (300, 3_000, 10_000)), (detect, (1_500, 100_000, 1_000_000))):
        work(simulate(50))  # Compiles.
        seconds = np.array([cpu_seconds(work, simulate(n)) for n in lengths])
        for n, spent in zip(lengths, seconds, strict=True):
            ratio = spent / n / (seconds[0] / lengths[0])
            print(f"{work.__name__}, {n:,} rows: {spent:.3f} s; a row, {ratio:.2f} times the first")
    if BEAR.exists():
        y = pd.read_csv(BEAR)[["x", "y"]].to_numpy()[:BEAR_TRAINING_ROWS]
        print(f"fit_path, polar bear: {cpu_seconds(fit_path, y):.2f} s")


if __name__ == "__main__":
    main()
