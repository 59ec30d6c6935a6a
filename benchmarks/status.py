"""Score `status()` on living animals, and on the same animals after their tags have dropped.

    python benchmarks/status.py [FIRST_SEED]

Prints the figures of docs/running_study.md. Seeds 1 to 12 were looked at while the rules were made.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from reference_data import SHARED

sys.path.insert(0, str(SHARED / "scoreboard"))
import field

DAYS = 3, 5, 10
SHORTEST_LAG, LONGEST_LAG, KNOWN = pd.Timedelta("4min"), pd.Timedelta("5h"), pd.Timedelta("7D")
MOST_FIXES, TRACKS_A_SET = 3000, 4


def dropped(track, days, errors, rng):
    """Continue a track at its last place, with the errors of a real tag that lay still."""
    lag = track["time"].diff().median()
    errors = field.window(errors, int(pd.Timedelta(days=days) / lag), rng)
    lon, lat = (np.full(len(errors), track[name].iloc[-1]) for name in ("lon", "lat"))
    lon, lat, _ = field.GEOD.fwd(lon, lat, *errors[["bearing", "off_m"]].to_numpy().T)
    times = pd.date_range(track["time"].iloc[-1] + lag, periods=len(errors), freq=lag)
    return pd.concat([track, pd.DataFrame({"time": times, "lon": lon, "lat": lat})])


def share_stationary(tracks):
    """Each track is asked about on its own last day."""
    judged = (field.with_movecleaner(field.joined([track])) for track in tracks)
    return np.mean([one.move.status()["status"].item() == "stationary" for one in judged])


def main(seed=1001):
    warnings.simplefilter("ignore", UserWarning)
    run, rng = field.Run(), np.random.default_rng(seed)
    donors = [field.with_errors(tags) for tags in run.sets("fixed").values() if len(tags) > 3600]
    alive = []
    for _, tracks in run.hosts():
        for track in (tracks[k] for k in rng.integers(len(tracks), size=TRACKS_A_SET)):
            alive.append(track[: rng.integers(len(track) // 3, len(track)) + 1][-MOST_FIXES:])
    print(f"{len(alive)} living: {share_stationary(alive):.0%} stationary")
    hosts = [
        track
        for track in alive
        if np.ptp(track["time"]) >= KNOWN
        and SHORTEST_LAG <= track["time"].diff().median() <= LONGEST_LAG
    ]
    for days in DAYS:
        cases = [dropped(track, days, donors[rng.integers(len(donors))], rng) for track in hosts]
        print(f"{len(cases)} dropped for {days} days: {share_stationary(cases):.0%} stationary")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
