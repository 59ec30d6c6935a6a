"""Measure how well `smooth` recovers a known move persistence through Argos errors.

python benchmarks/persistence.py
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import movecleaner as mc

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from argos_samples import persistence_at, persistent_seal

N_STEPS, SEEDS = 300, range(100, 110)


def wandering(rng):
    logits = np.zeros(N_STEPS)
    for i in range(1, N_STEPS):
        logits[i] = np.clip(logits[i - 1] + rng.normal(0, 0.3), -3, 3)
    return expit(logits)


def switching(rng):
    return np.where(np.cumsum(rng.random(N_STEPS) < 1 / 40) % 2, 0.9, 0.15)


def score(persistence, change_m, fixes_per_step, seed):
    fixes = persistent_seal(persistence, change_m, fixes_per_step, seed)
    path = fixes.move.smooth("6h", move_persistence=True)
    true, found = persistence_at(path, persistence), path["move_persistence"]
    low, high = path["move_persistence_low"], path["move_persistence_high"]
    return {
        "correlation": np.corrcoef(found, true)[0, 1],
        "mean_error": np.mean(abs(found - true)),
        "held": np.mean((low <= true) & (true <= high)),
    }


def main():
    warnings.simplefilter("ignore", mc.TrackWarning)
    rows = {
        (truth.__name__, change_m, fixes): pd.DataFrame(
            score(truth(np.random.default_rng(seed + 1000)), change_m, fixes, seed)
            for seed in SEEDS
        ).mean()
        for truth in (wandering, switching)
        for change_m, fixes in ((5000, 6), (1500, 2))
    }
    print(pd.DataFrame(rows).T.rename_axis(["truth", "change_m", "fixes"]).round(2).to_string())


if __name__ == "__main__":
    main()
