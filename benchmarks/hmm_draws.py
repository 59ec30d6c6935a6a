"""How often the intervals of `fit_hmm` hold the truth, when the positions have errors.

    python benchmarks/hmm_draws.py

Each Argos track is fitted as its most likely path, and as pooled draws. The seal with a second tag
needs ../shared or MOVECLEANER_REFERENCE_DATA.
"""

import warnings

import geopandas as gpd
import numpy as np
import pandas as pd
from argos_truth import load, with_errors
from reference_data import SHARED

import movecleaner as mc

STEP, N_STEPS, FIXES_A_STEP, N_DRAWS, N_TRACKS = "6h", 300, 6, 10, 15
SWITCH, KAPPAS, SHAPE = 0.1, np.array([0.5, 5.0]), 3.0
MEAN_STEPS_KM = {"long steps": np.array([15, 60]), "short steps": np.array([3, 12])}
REPORTED = ["step.mean", "step.sd", "angle.kappa", "transition"]


def simulate(means_km, rng):
    """Return a two-state track near the equator, and Argos fixes along it."""
    states = np.cumsum(rng.random(N_STEPS) < SWITCH) % 2
    headings = np.cumsum(rng.vonmises(0, KAPPAS[states]))
    degrees = np.cumsum(rng.gamma(SHAPE, means_km[states] / SHAPE) * np.exp(1j * headings)) / 111

    def at(steps):
        place = np.interp(steps, np.arange(N_STEPS), degrees)
        times = pd.Timestamp("2024-01-01", tz="UTC") + (pd.Timedelta(STEP) * pd.Index(steps))
        table = {"time": times.round("s"), "lon": place.real, "lat": place.imag}
        return gpd.GeoDataFrame(
            table, geometry=gpd.points_from_xy(place.real, place.imag, crs=4326)
        )

    wanted = np.sort(rng.uniform(0, N_STEPS - 1, N_STEPS * FIXES_A_STEP))
    return at(np.arange(N_STEPS)), with_errors(at(wanted), rng)


def states(table):
    found = table.move.fit_hmm(2).predict_parameters()
    found = found[found["parameter"].isin(REPORTED) & ~found["state"].isin(["1 > 1", "2 > 2"])]
    return found.set_index(["parameter", "state"])


def planted(means_km):
    return np.r_[1000 * means_km, 1000 * means_km / SHAPE**0.5, KAPPAS, SWITCH, SWITCH]


def compare(tables, truth):
    rows = {}
    for name, table in tables.items():
        found = states(table)
        rows[name, "held"] = (found["low"] <= truth) & (truth <= found["high"])
        rows[name, "ratio"] = found["estimate"] / truth
    return pd.DataFrame(rows).astype(float)


def smoothed(argos):
    return {"path": argos.move.smooth(STEP), "draws": argos.move.smooth(STEP, draws=N_DRAWS)}


def show(name, table):
    table.loc[("mean", ""), :] = table.mean()
    print(name, table.round(2).to_string(), sep="\n", end="\n\n")


def main():
    warnings.simplefilter("ignore", mc.errors.MovecleanerWarning)
    rng = np.random.default_rng(0)
    for name, means_km in MEAN_STEPS_KM.items():
        tracks = (simulate(means_km, rng) for _ in range(N_TRACKS))
        runs = [compare({"exact": t, **smoothed(argos)}, planted(means_km)) for t, argos in tracks]
        show(name, sum(runs) / N_TRACKS)
    if SHARED.exists():
        argos, gps = (load(f"tracks/harbour_seal_argos{part}.csv.gz") for part in ("", ".truth"))
        truth = states(gps.move.smooth(STEP))["estimate"].to_numpy()
        show("harbour seal, against its GPS", compare(smoothed(argos), truth))


if __name__ == "__main__":
    main()
