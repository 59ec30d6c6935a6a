"""Time the default `clean_track` beside one pass of `Geod.inv` over the same fixes, in one run.

    pip install ".[benchmark]"
    python benchmarks/speed.py

The GPS fixes are the scoreboard's turkey vulture, there and back again with its own time lags.
Times are CPU seconds, the best of five warm runs that take turns with the yardstick.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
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
MAX_LAG_S = 30 * 86_400  # A year of silence so long ago would pass for a clock that was not set.
LAST_TIME = pd.Timestamp("2024-01-01", tz="UTC")


def vultures(n_fixes, n_tracks, with_quality=False):
    """Return `n_fixes` of the vulture as `n_tracks` tracks, which all end on the same day."""
    bird = pd.read_csv(SHARED / "scoreboard" / "tracks" / "turkey_vulture.csv.gz")
    rows = np.resize(np.r_[: len(bird) - 1, len(bird) - 1 : 0 : -1], n_fixes)  # There and back.
    bird = bird.assign(time=pd.to_datetime(bird["time"])).iloc[rows]
    lags_s = bird["time"].diff().dt.total_seconds().abs().fillna(0).to_numpy()
    lags_s = lags_s.clip(max=MAX_LAG_S)
    seconds = lags_s.reshape(n_tracks, -1).cumsum(axis=1)
    table = gpd.GeoDataFrame(
        {
            "track_id": np.repeat(np.arange(n_tracks), n_fixes // n_tracks).astype(str),
            "timestamp": LAST_TIME + pd.to_timedelta((seconds - seconds[:, -1:]).ravel(), "s"),
        },
        geometry=gpd.points_from_xy(bird["lon"], bird["lat"], crs=4326),
    )
    if with_quality:  # The vulture's tag reports none, so those of real collars stand in.
        collars = pd.read_csv(SHARED / "scoreboard" / "field" / "fixed_dropped_collars.csv.gz")
        for name in "gps-hdop", "gps-satellite-count":
            table[name] = np.resize(collars[name], n_fixes)
    return table


def whales():
    return mc.read(SHARED / "tracks" / "blue_whales_argos.csv.gz")


def cpu_seconds(*functions, repeats=5):
    """Return the least CPU time of each function. They take turns, to share the machine's moods."""
    times = np.empty((repeats, len(functions)))
    for repeat, job in np.ndindex(times.shape):
        started = time.process_time()
        functions[job]()
        times[repeat, job] = time.process_time() - started
    return times.min(axis=0)


def geod_pass(table):
    lon, lat = table.geometry.x.to_numpy(), table.geometry.y.to_numpy()
    return partial(Geod(ellps="WGS84").inv, lon[:-1], lat[:-1], lon[1:], lat[1:])


def report(job, table, tenth):
    geod_s, clean_s, judge_s, tenth_s = cpu_seconds(
        geod_pass(table),
        table.move.clean_track,
        partial(table.move.clean_track, remove=False),
        tenth.move.clean_track,
    )
    print(
        f"{job:<38}{clean_s:>6.2f} s{clean_s / geod_s:>8.1f}{judge_s / geod_s:>14.1f}"
        f"{clean_s / tenth_s * 10 * len(tenth) / len(table):>14.1f}"
    )
    return clean_s


def movingpandas_seconds(table):
    import movingpandas

    trajectory = movingpandas.Trajectory(table.set_index("timestamp"), "one")
    return cpu_seconds(lambda: movingpandas.OutlierCleaner(trajectory).clean(), repeats=1)[0]


def process_cost(command, environment):
    """Return the CPU seconds and the peak megabytes of a command."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, failure, usage = os.wait4(subprocess.Popen(command, env=environment, **quiet).pid, 0)
    if failure:
        raise RuntimeError(f"{command} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def report_command():
    """Time the command on the example: with nothing compiled yet, and then warm."""
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("movecleaner"), "clean", "--overwrite"]
        command += [ROOT / "data" / "example.csv", "-o", Path(folder) / "cleaned.gpkg"]
        environment = {**os.environ, "NUMBA_CACHE_DIR": folder}
        first_s, _ = process_cost(command, environment)
        jobs = command, [sys.executable, "-c", "import geopandas"]
        costs = [[process_cost(job, environment) for job in jobs] for _ in range(5)]
    (warm_s, warm_mb), (import_s, _) = np.min(costs, axis=0)
    print(
        f"The command on the example: {warm_s / import_s:.1f} times `import geopandas`, "
        f"{warm_mb:.0f} MB, and {first_s - warm_s:.0f} s more on its first run"
    )


def main():
    warnings.simplefilter("ignore")
    report_command()  # First, since a child's peak memory starts from its parent's.
    print(f"{'job':<38}{'time':>8}{'passes':>8}{'remove=False':>14}{'over a tenth':>14}")
    report("a million fixes as 100 tracks", vultures(MILLION, 100), vultures(MILLION // 10, 10))
    one_s = report("as one track", vultures(MILLION, 1), vultures(MILLION // 10, 1))
    report("with quality columns", vultures(MILLION, 1, True), vultures(MILLION // 10, 1, True))
    report("200,000 fixes as 4,000 tracks", vultures(200_000, 4000), vultures(20_000, 400))
    argos = whales()
    report("141 blue whales on Argos", argos, argos[argos["id"].isin(argos["id"].unique()[::10])])
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"Peak memory of this process: {peak_gb:.2f} GB")
    rival_s = movingpandas_seconds(vultures(MOVINGPANDAS_FIXES, 1)) * MILLION / MOVINGPANDAS_FIXES
    print(f"Fixes a second, over MovingPandas' OutlierCleaner: {rival_s / one_s:.0f} times")


if __name__ == "__main__":
    main()
