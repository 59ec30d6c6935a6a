"""Time hidden Markov fits, and show how they grow with the number of steps.

python benchmarks/hmm.py
"""

import time

import numpy as np
import pandas as pd
from reference_data import SHARED

from movecleaner.behaviour import HiddenMarkovModel

FISHERS = SHARED / "reference/hmm/fishers_hourly.csv"
CYCLE = 's(hour, bs="cc", k=5, period=24)'
FORMULAS = ("1", "sun", CYCLE, 's(ID, bs="re")', f'{CYCLE} + s(ID, bs="re")')


def simulate(n):
    """Return the steps and turns of 20 animals that rest and travel by turns."""
    rng = np.random.default_rng(0)
    return steps_of(np.cumsum(rng.random(n) < 0.15) % 2 == 1, 20, rng)


def simulate_animals(n_animals, n_steps):
    """Return the same, for animals that differ in how often they switch."""
    rng = np.random.default_rng(0)
    chance = 1 / (1 + np.exp(1.8 + rng.normal(0, 0.6, (n_animals, 1))))
    moving = (np.cumsum(rng.random((n_animals, n_steps)) < chance, axis=1) % 2 == 1).ravel()
    return steps_of(moving, n_animals, rng)


def steps_of(moving, n_animals, rng):
    return pd.DataFrame(
        {
            "ID": np.arange(len(moving)) * n_animals // len(moving),
            "step": rng.gamma(1.5, np.where(moving, 300, 15)),
            "angle": rng.vonmises(np.where(moving, 0, np.pi), np.where(moving, 2, 0.7)),
        }
    )


def timed_fit(table, transition="1"):
    started = time.process_time()
    model = HiddenMarkovModel(transition=transition).fit(table)
    return model, time.process_time() - started


def main():
    timed_fit(simulate(200))  # Compiles.
    seconds = {n: timed_fit(simulate(n))[1] for n in (10_000, 100_000, 1_000_000)}
    for n, spent in seconds.items():
        print(f"{n:>9,} steps: {spent:5.2f} CPU s, {spent / seconds[10_000]:.1f} times the first")
    spent = timed_fit(simulate_animals(80, 300), 's(ID, bs="re")')[1]
    print(f"A random effect for 80 animals: {spent:.2f} CPU s")
    if FISHERS.exists():
        fits = {formula: timed_fit(pd.read_csv(FISHERS), formula) for formula in FORMULAS}
        for formula, (model, spent) in fits.items():
            print(
                f"Fishers, ~ {formula}: log-likelihood {model.log_likelihood_:.3f}, "
                f"{spent:.2f} CPU s, {spent / fits['1'][1]:.1f} times the first"
            )


if __name__ == "__main__":
    main()
