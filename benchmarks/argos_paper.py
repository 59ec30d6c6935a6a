"""Repeat the fit and the simulation study of Albertsen et al. (2015), and time the fit.

    python benchmarks/argos_paper.py [--tracks 200]

Needs the subadult ringed seal, from ../shared or MOVECLEANER_REFERENCE_DATA. Everything is in
degrees and hours, as in the paper. Two hundred tracks take a few minutes.
"""

import argparse
import time

import numpy as np
import pandas as pd
from pyproj import Geod
from reference_data import SHARED

from movecleaner.statespace.ctcrw import fit_ctcrw, simulate_ctcrw

GEOD = Geod(ellps="WGS84")
BETA, SIGMA = np.exp(-0.84), np.exp([-4.481, -3.749])  # The paper's: latitude, then longitude.


def distances_km(first, second):
    return GEOD.inv(first[:, 1], first[:, 0], second[:, 1], second[:, 0])[2] / 1000


def bootstrap(residuals, classes, rng):
    """Draw each fix's error from the residuals of its class, with random signs."""
    drawn = np.empty_like(residuals)
    for label in np.unique(classes):
        own = classes == label
        drawn[own] = rng.choice(residuals[own], own.sum())
    return drawn * rng.choice([-1, 1], drawn.shape)


def cpu_seconds(function):
    start = time.process_time()
    function()
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tracks", type=int, default=200)
    n_tracks = parser.parse_args().tracks

    seal = pd.read_csv(SHARED / "reference/argos/subadult_ringed_seal.csv", parse_dates=["time"])
    hours = (seal["time"] - seal["time"][0]) / pd.Timedelta("1h")
    fixes, classes = seal[["lat", "lon"]].to_numpy(), seal["lc"].to_numpy(str)
    real = fit_ctcrw(hours, fixes, classes)
    print(real.params.head(3).round(3), f"\nnegative log-likelihood {real.nll:.3f}")
    fit_s = cpu_seconds(lambda: fit_ctcrw(hours, fixes, classes))
    pass_s = cpu_seconds(lambda: [distances_km(fixes[1:], fixes[:-1]) for _ in range(100)]) / 100
    print(f"warm fit: {fit_s:.2f} CPU s, or {fit_s / pass_s:.0f} passes of pyproj's Geod.inv\n")

    rng, rows = np.random.default_rng(0), []
    for _ in range(n_tracks):
        truth = simulate_ctcrw(hours, BETA, SIGMA, start=real.positions[0], random_state=rng)
        seen = truth + bootstrap(fixes - real.positions, classes, rng)
        fits = {errors: fit_ctcrw(hours, seen, classes, errors) for errors in ("t", "gaussian")}
        paths = {"raw": (seen, np.nan)} | {k: (f.positions, f.converged) for k, f in fits.items()}
        for name, (path, converged) in paths.items():
            km = distances_km(path, truth)
            rows.append((name, float(converged), np.median(km), km.max()))
    study = pd.DataFrame(rows, columns=["errors", "converged", "median_km", "max_km"])
    summary = {"converged": "mean", "median_km": "median", "max_km": "median"}
    print(f"Over {n_tracks} tracks: the share that converged, and the medians of the distances")
    print(study.groupby("errors").agg(summary).round(3))


if __name__ == "__main__":
    main()
