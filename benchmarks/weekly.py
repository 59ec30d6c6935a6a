"""Clean real studies week by week, and count the old verdicts that flip.

    python benchmarks/weekly.py

Prints the table of docs/running_study.md. It uses only what 0.2.0 has, so an earlier release can be
measured by putting it on PYTHONPATH.
"""

import warnings

import numpy as np
import pandas as pd
from reference_data import SHARED

import movecleaner as mc

SCOREBOARD = SHARED / "scoreboard"
WEEK = pd.Timedelta(weeks=1)
MOST_WEEKS, FEWEST_WEEKS = 22, 6
MOST_ANIMALS, MOST_FIXES = 5, 8000  # Of a study, and of a track, so that a run takes minutes.


def studies():
    """Yield raw collars within their owners' dates, and then tracks with few errors."""
    for name in "whitetail_deer", "roe_deer":
        fixes = mc.read(SCOREBOARD / "field" / f"deployed_{name}.csv.gz")
        yield f"{name}, raw", fixes[fixes.pop("on_animal").eq(1).fillna(False)]
    for folder in "tracks", "more_tracks":
        for name in pd.read_csv(SCOREBOARD / folder / "index.csv")["name"]:
            yield "other studies", mc.read(SCOREBOARD / folder / f"{name}.csv.gz")


def flips(track):
    """Count how a track's verdicts differ from each week to the next."""
    age = (track.move.time - track.move.time.min()).to_numpy()
    counts, before = pd.Series(0, ["weeks", "old", "flips", "old flips", "of them off"]), None
    for week in range(1, min(int(age.max() / WEEK), MOST_WEEKS) + 1):
        status = track[age < week * WEEK].move.clean_track(remove=False)["fix_status"]
        if before is not None:
            now = status[before.index]
            is_old = age[age < (week - 1) * WEEK] < (week - 2) * WEEK  # A week old last time.
            flipped = (now == "kept") != (before == "kept")
            is_off = (now == "off_animal") | (before == "off_animal")
            counts += np.array(
                [1, *map(np.sum, (is_old, flipped, flipped & is_old, flipped & is_old & is_off))]
            )
        before = status
    return counts


def main():
    warnings.simplefilter("ignore", UserWarning)
    rows = []
    for name, study in studies():
        tracks = (track[:MOST_FIXES] for _, track in study.groupby(study.move.track_id))
        long = [track for track in tracks if np.ptp(track.move.time) >= FEWEST_WEEKS * WEEK]
        rows += [flips(track).rename(name) for track in long[:MOST_ANIMALS]]
    table = pd.DataFrame(rows).groupby(level=0, sort=False).sum()
    table.loc["all"] = table.sum()
    table["old flips in 100,000"] = (100_000 * table["old flips"] / table["old"]).round(1)
    print(f"movecleaner from {mc.__path__[0]}", table.to_string(), sep="\n")


if __name__ == "__main__":
    main()
