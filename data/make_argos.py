"""Simulate argos.csv: two seals with Argos tags, one of which crosses the antimeridian.

    python data/make_argos.py

The animals are invented. The columns `true_lon` and `true_lat` hold where they really were.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from pyproj import Geod, Proj

from movecleaner.statespace.ctcrw import simulate_ctcrw

START = pd.Timestamp("2024-07-01")
DAYS = 20
PASSES_A_DAY = 18
# Each class's share of the fixes, and the scales of its errors east and north, in metres.
CLASSES = {
    "3": (0.06, 250, 200),
    "2": (0.10, 500, 350),
    "1": (0.14, 1000, 650),
    "0": (0.08, 2800, 1700),
    "A": (0.22, 1800, 1200),
    "B": (0.39, 3500, 2200),
    "Z": (0.01, 30_000, 20_000),
}
DEGREES_OF_FREEDOM = 3
rng = np.random.default_rng(2015)


def seal(name, lon, lat, drift_m_h):
    """Return the fixes of a seal that wanders, with a mean velocity east and north."""
    n = DAYS * PASSES_A_DAY
    hours = np.sort(rng.uniform(0, 24 * DAYS, n))
    path_m = simulate_ctcrw(hours, beta=0.15, sigma=550, drift=drift_m_h, random_state=rng)
    true_lon, true_lat = Proj(proj="stere", lon_0=lon, lat_0=lat)(*path_m.T, inverse=True)

    table = np.array(list(CLASSES.values()))
    drawn = rng.choice(len(table), n, p=table[:, 0])
    wildness = np.sqrt(DEGREES_OF_FREEDOM / rng.chisquare(DEGREES_OF_FREEDOM, n))
    east_m, north_m = wildness * (table[drawn, 1:] * rng.standard_normal((n, 2))).T
    bearing_deg, error_m = np.degrees(np.arctan2(east_m, north_m)), np.hypot(east_m, north_m)
    lon, lat, _ = Geod(ellps="WGS84").fwd(true_lon, true_lat, bearing_deg, error_m)
    return pd.DataFrame(
        {
            "id": name,
            "time": (START + pd.to_timedelta(hours, unit="h")).round("s"),
            "lc": np.array(list(CLASSES))[drawn],
            "lon": lon,
            "lat": lat,
            "true_lon": true_lon,
            "true_lat": true_lat,
        }
    )


if __name__ == "__main__":
    seals = pd.concat([seal("nuka", 178.8, 61.0, (350, 0)), seal("siku", -176.0, 62.0, (0, 150))])
    seals.to_csv(Path(__file__).with_name("argos.csv"), index=False, float_format="%.4f")
