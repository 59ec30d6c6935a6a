"""Time the default `clean_track` beside one pass of `Geod.inv` and MovingPandas, in one run.

    pip install ".[benchmark]"
    python benchmarks/speed.py

The fixes are the scoreboard's real tracks, joined end to end. Times are CPU seconds, the
best of three warm runs.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import Geod
from reference_data import SHARED

import movecleaner as mc

ROOT = Path(__file__).resolve().parents[1]
MILLION = 1_000_000
MOVINGPANDAS_FIXES = 20_000
MAX_LAG_S = 900  # Longer steps are cut short, so that one track fits in the age of GPS.


def real_fixes(n_fixes, n_tracks):
    """Return `n_fixes` real fixes as `n_tracks` tracks."""
    pieces = []
    for path in sorted((SHARED / "scoreboard" / "tracks").glob("*.csv.gz")):
        for _, track in pd.read_csv(path, dtype={"id": str}).groupby("id"):
            lags_s = pd.to_datetime(track["time"], format="ISO8601").diff().dt.total_seconds()
            steps = np.column_stack([track[["lon", "lat"]].diff(), lags_s])[1:]
            steps[:, 0] = (steps[:, 0] + 180) % 360 - 180
            pieces += [steps, steps[::-1] * [-1, -1, 1]]  # There and back, so that all join up.
    steps = np.resize(np.concatenate(pieces), (n_fixes, 3))
    lon, lat, seconds = (steps * np.minimum(MAX_LAG_S / steps[:, 2:], 1)).cumsum(axis=0).T
    seconds = pd.to_timedelta(seconds, unit="s")
    return gpd.GeoDataFrame(
        {
            "track_id": (np.arange(n_fixes) * n_tracks // n_fixes).astype(str),
            "timestamp": pd.Timestamp("2024-01-01", tz="UTC") - seconds[-1] + seconds,
        },
        geometry=gpd.points_from_xy(lon + 10, lat + 30, crs=4326),
    )


def cpu_seconds(function, repeats=3):
    times = []
    for _ in range(repeats):
        started = time.process_time()
        function()
        times.append(time.process_time() - started)
    return min(times)


def movingpandas_seconds(table):
    import movingpandas

    trajectory = movingpandas.Trajectory(table.set_index("timestamp"), "one")
    return cpu_seconds(lambda: movingpandas.OutlierCleaner(trajectory).clean(), repeats=1)


def first_run_seconds():
    """Return the CPU time of the command on the example, with nothing compiled yet."""
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("movecleaner"), "clean"]
        command += [ROOT / "data" / "example.csv", "-o", Path(folder) / "cleaned.gpkg"]
        environment = {**os.environ, "NUMBA_CACHE_DIR": folder}
        subprocess.run(command, env=environment, check=True, capture_output=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main():
    warnings.simplefilter("ignore")
    real_fixes(10_000, 1).move.clean_track()
    for n_tracks in (100, 1):
        table = real_fixes(MILLION, n_tracks)
        lon, lat = table.geometry.x.to_numpy(), table.geometry.y.to_numpy()
        geod, ends = Geod(ellps="WGS84"), (lon[:-1], lat[:-1], lon[1:], lat[1:])
        geod_s = cpu_seconds(lambda geod=geod, ends=ends: geod.inv(*ends))
        clean_s = cpu_seconds(table.move.clean_track)
        tenth_s = cpu_seconds(real_fixes(MILLION // 10, n_tracks).move.clean_track)
        print(
            f"{n_tracks:>3} tracks: {clean_s:.2f} s, {clean_s / geod_s:.1f} times Geod.inv, "
            f"{clean_s / tenth_s:.1f} times a tenth of the fixes"
        )
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"Peak memory of this process: {peak_gb:.2f} GB")
    rival_s = movingpandas_seconds(table.iloc[:MOVINGPANDAS_FIXES]) * MILLION / MOVINGPANDAS_FIXES
    print(f"Fixes a second, over MovingPandas' OutlierCleaner: {rival_s / clean_s:.0f} times")
    print(f"First run of movecleaner {mc.__version__}, compiling: {first_run_seconds():.0f} s")


if __name__ == "__main__":
    main()
