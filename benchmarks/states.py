"""Measure what decoded states change in clean_track, on the scoreboard's birds and bats.

python benchmarks/states.py [SEED ...]
"""

import sys
import warnings
from contextlib import suppress
from importlib import import_module

import geopandas as gpd
import pandas as pd
from reference_data import SHARED

import movecleaner as mc

SCOREBOARD = SHARED / "scoreboard"
FLIGHT_M_S = 25  # The scoreboard's birds and bats have top speeds from here up, and nothing else.


def decode(fixes):
    """Return each row's state, from a two-state model of its own track."""
    states = pd.Series(pd.NA, index=fixes.index, dtype="Int64")
    for name, track in fixes.groupby("track_id"):
        with suppress(mc.InputError):  # Too few regular steps: the track goes without states.
            states[fixes["track_id"] == name] = track.move.fit_hmm().predict()
    return states


def main():
    sys.path.insert(0, str(SCOREBOARD))
    score = import_module("score")
    seeds = [int(seed) for seed in sys.argv[1:]] or [1, 2]
    cases = pd.concat([score.make_cases(SCOREBOARD / "tracks", seed) for seed in seeds])
    cases = cases[cases["vmax"] >= FLIGHT_M_S].reset_index(drop=True)
    fixes = gpd.GeoDataFrame(
        {"track_id": cases["id"], "timestamp": cases["time"]},
        geometry=gpd.points_from_xy(cases["lon"], cases["lat"], crs=4326),
    )
    warnings.simplefilter("ignore", mc.errors.MovecleanerWarning)
    judged = fixes.move.clean_track(remove=False)
    figures = {}
    for name, state in (
        ("no states", None),
        ("from the cleaned track", decode(judged)),
    ):
        flags = ~fixes.index.isin(fixes.move.clean_track(state=state).index)
        figures[name] = score.summarise(score.score_cases(cases, flags))
        figures[name]["errors_missed"] = (~flags & cases["truth"]).sum()
        figures[name]["good_fixes_removed"] = (flags & ~cases["truth"]).sum()
        figures[name]["share_with_state"] = 0 if state is None else state.notna().mean()
    print(f"{cases['data'].nunique()} data sets, {len(cases):,} fixes, seeds {seeds}")
    print(pd.DataFrame(figures).round(3).to_string())


if __name__ == "__main__":
    main()
