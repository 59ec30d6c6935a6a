"""Fit the weights of `Excursion`, and score them on tags and species that the fit has not seen.

    python benchmarks/fit_weights.py

The fit maximises the probability of the accounts in which every bad fix is wrong and no good one
is. Its tracks are the scoreboard's, on seeds 1 to 6. Paste the result into
movecleaner/detectors/_maths/excursions.py. Needs ../shared or MOVECLEANER_REFERENCE_DATA.
"""

import sys
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from reference_data import SHARED
from scipy.optimize import minimize
from sklearn.metrics import average_precision_score

import movecleaner as mc
from movecleaner.cleaning.probability import MAX_P_ERROR
from movecleaner.detectors._maths.chain import run_probabilities, sum_by_fix
from movecleaner.detectors._maths.excursions import WEIGHTS
from movecleaner.tracks.study import split_tracks

sys.path.insert(0, str(SHARED / "scoreboard"))
import field
import score

MUST = 25.0  # Added to the log odds for each bad fix that an account calls wrong.
LEAST_LOG_ODDS = -12.0
SHORT_FIXES = 40
GIVEN = np.array(list(WEIGHTS.values()))
IS_FITTED = ~np.isin(list(WEIGHTS), ["repeats to the last digit", "top speed both ways"])


class Sparse(field.Run):
    """Keeps the tracks that the part `trips` would clean."""

    def judge(self, fixes):
        self.fixes = fixes
        return fixes.assign(gone=False)


class Runs(NamedTuple):
    """The runs of all tracks in a row, and the table's row of each of their fixes (-1: no fix)."""

    first: np.ndarray
    length: np.ndarray
    terms: np.ndarray
    rows: np.ndarray


def examples() -> pd.DataFrame:
    """Return real errors on real tracks, some with columns hidden; faint spikes; and no errors."""
    grafts = field.grafted(field.Run(repeats=6))
    case = pd.factorize(grafts["id"])[0]
    hidden = np.where(case % 6 >= 4, case // 6 % 3, -1)
    grafts.loc[np.isin(hidden, [0, 2]), ["gps-hdop", "location-error-numerical"]] = np.nan
    grafts.loc[hidden > 0, "gps-satellite-count"] = np.nan
    # Some are cut into short tracks, which show as little of their animals as sparse ones do.
    piece = grafts.groupby("id").cumcount() // SHORT_FIXES
    grafts["id"] += np.where((hidden >= 0) & (case // 18 % 2 == 0), "/" + piece.astype(str), "")
    field.trips(sparse := Sparse(repeats=6))
    planted = pd.concat(score.make_cases(sparse.tracks, seed) for seed in (1, 2, 3))
    planted = planted[planted["scenario"].str.match("faint|short|clean$|clean_s")]
    steps_m = field.steps_m(planted)
    is_gross = np.minimum(np.append(0, steps_m), np.append(steps_m, 0)) > field.BAD_M
    parts = {
        "grafts": grafts[hidden < 0],
        "hidden": grafts[hidden >= 0],
        "trips": sparse.fixes.assign(off_m=0.0, bad=False),
        "planted": planted.assign(
            host=planted["data"], bad=planted["truth"] & is_gross, off_m=1e3 * planted["truth"]
        ),
    }
    fixes = pd.concat(
        [f.assign(part=n, id=n + f["id"]) for n, f in parts.items()], ignore_index=True
    )
    return fixes.assign(good=fixes["off_m"] <= field.GOOD_M, bad=fixes["bad"].astype(bool))


def runs_of(fixes: pd.DataFrame) -> Runs:
    """Return the runs that are left once the speed cap has removed the gross errors."""
    study, parts, offset = split_tracks(field.as_tracks(fixes)), [], 0
    for track, rows in zip(study.tracks, study.rows, strict=True):
        if len(track) < mc.Detector.min_fixes:
            continue
        left = ~mc.SpeedCap().fit([track]).detect(track).flag
        track = track.take(left)
        first, length, terms = mc.Excursion().fit([track]).runs(track, LEAST_LOG_ODDS)
        parts.append((first + offset, length, terms, np.append(rows[left], -1)))
        offset += len(track) + 1
    return Runs(*map(np.concatenate, zip(*parts, strict=True)))


def fit(fixes: pd.DataFrame, runs: Runs, among: pd.Series) -> np.ndarray:
    def count(column):
        total = np.append(0, np.append(column, False)[runs.rows].cumsum())
        return total[runs.first + runs.length] - total[runs.first]

    used = count(among) > 0
    allowed = used & (count(fixes["good"]) == 0)
    free, held = runs.terms[:, IS_FITTED], runs.terms @ (GIVEN * ~IS_FITTED)
    terms = free[used]
    whiten = np.linalg.inv(np.linalg.cholesky(terms.T @ terms / len(terms))).T
    accounts = [
        (runs.first[these], runs.length[these], free[these] @ whiten, held[these] + bonus)
        for these, bonus in ((used, 0.0), (allowed, MUST * count(fixes["bad"])[allowed]))
    ]

    def loss(weights):
        parts = []
        for first, length, terms, bonus in accounts:
            chances, total = run_probabilities(
                len(runs.rows), first, length, terms @ weights + bonus
            )
            parts.append(np.append(total, chances @ terms) / 1000)
        difference = parts[0] - parts[1]
        return difference[0], difference[1:]

    start, weights = np.linalg.solve(whiten, GIVEN[IS_FITTED]), GIVEN.copy()
    weights[IS_FITTED] = (
        whiten @ minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x
    )
    return weights


def p_errors(fixes: pd.DataFrame, runs: Runs, weights: np.ndarray) -> np.ndarray:
    where = len(runs.rows), runs.first, runs.length
    p_error = np.ones(len(fixes) + 1)
    p_error[runs.rows] = sum_by_fix(*where, run_probabilities(*where, runs.terms @ weights)[0])
    return p_error[:-1]


def figures(fixes: pd.DataFrame, p_error: np.ndarray) -> dict[str, float]:
    fixes = fixes.assign(p_error=p_error, gone=p_error > MAX_P_ERROR)
    grafts, trips = (fixes[fixes["part"] == part] for part in ("grafts", "trips"))
    scored = grafts[grafts["bad"] | grafts["good"]]
    return {
        **field.removals(grafts.astype({"in_run": bool})).drop("bad"),
        "average_precision": average_precision_score(scored["bad"], scored["p_error"]),
        "trips_lost_per_1000": 1000
        * trips.groupby(["host", "id"])["gone"].mean().groupby("host").mean().mean(),
    }


def main() -> None:
    warnings.simplefilter("ignore", UserWarning)
    fixes = examples()
    runs = runs_of(fixes)
    weights = fit(fixes, runs, fixes["part"].notna())
    for name, weight in zip(WEIGHTS, weights, strict=True):
        print(f'    "{name}": {weight:.2f},')
    rows = {"all in view": figures(fixes, p_errors(fixes, runs, weights))}
    species = pd.factorize(fixes["host"])[0] % 4
    tag = np.where(fixes["donor"].isna(), species, pd.factorize(fixes["donor"])[0])
    for name, folds in {"species": [species], "tag": [tag], "both": [species, tag]}.items():
        p_error, cells = np.zeros(len(fixes)), np.unique(np.transpose(folds), axis=0)
        for cell in cells:
            is_in = np.transpose(folds) == cell
            held_out = is_in.all(axis=1)
            p_error[held_out] = p_errors(fixes, runs, fit(fixes, runs, ~is_in.any(axis=1)))[
                held_out
            ]
        rows[f"{name} held out"] = figures(fixes, p_error)
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main()
