"""Measure the review page and the figure of a million fixes: ``python benchmarks/report.py``.

The page must stay under 15 MB and take under 10 s. Times are CPU seconds, also given as
multiples of one `pyproj.Geod.inv` pass over the same fixes.
"""

import io
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import matplotlib
import numpy as np
import pandas as pd
from pyproj import Geod

import movecleaner as mc

N_FIXES = 1_000_000
CASES = [(100, 0.001), (1, 0.001), (100, 0.15), (1000, 0.001)]  # Tracks, and the share displaced.


def study(n_tracks, spike_share):
    """Return random walks whose every digit is noise, so that they compress as badly as any."""
    rng = np.random.default_rng(0)
    shape = (n_tracks, N_FIXES // n_tracks)
    heading = rng.normal(0, 0.7, shape).cumsum(axis=1)
    place = (rng.gamma(4, 0.0005, shape) * np.exp(1j * heading)).cumsum(axis=1)
    place += rng.normal(10, 3, (n_tracks, 1)) + 45j
    spikes = rng.uniform(0.2, 2, shape) * np.exp(2j * np.pi * rng.random(shape))
    place = (place + spikes * (rng.random(shape) < spike_share)).ravel()
    milliseconds = rng.integers(590_000, 610_000, shape).cumsum(axis=1).ravel()
    return gpd.GeoDataFrame(
        {
            "track_id": np.repeat([f"animal {n}" for n in range(n_tracks)], shape[1]),
            "timestamp": pd.to_datetime(milliseconds, unit="ms", origin="2005-01-01", utc=True),
        },
        geometry=gpd.points_from_xy(place.real, place.imag, crs=4326),
    )


def with_reports(judged):
    """Add all that a tag can say of a fix, as noise for the page to hold."""
    rng, n = np.random.default_rng(1), len(judged)
    return judged.assign(
        satellites=rng.integers(3, 13, n),
        hdop=rng.lognormal(0.5, 0.6, n),
        lc=rng.choice(list("3210AB"), n),
        semi_major_m=rng.lognormal(7, 1.2, n),
        semi_minor_m=rng.lognormal(5, 1.0, n),
        ellipse_deg=rng.uniform(0, 180, n),
    )


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - start


def draw(table):
    table.move.plot().savefig(io.BytesIO(), format="png")


def main():
    matplotlib.use("Agg")
    warnings.simplefilter("ignore", mc.TrackWarning)
    for n_tracks, spike_share in CASES:
        judged = study(n_tracks, spike_share).move.clean_track(remove=False)
        lon, lat = judged.geometry.x.to_numpy(), judged.geometry.y.to_numpy()
        _, pass_s = timed(Geod(ellps="WGS84").inv, lon[:-1], lat[:-1], lon[1:], lat[1:])
        with TemporaryDirectory() as folder:
            page, page_s = timed(judged.move.report, Path(folder, "review.html"))
            size_mb = page.stat().st_size / 1e6
            full_mb = with_reports(judged).move.report(page, overwrite=True).stat().st_size / 1e6
        _, figure_s = timed(draw, judged)
        print(
            f"{n_tracks:4} tracks, {judged['is_outlier'].sum():7,} outliers: page {size_mb:.1f} MB "
            f"in {page_s:.1f} s ({page_s / pass_s:.1f} passes), "
            f"{full_mb:.1f} MB with the tag's reports, "
            f"figure {figure_s:.1f} s ({figure_s / pass_s:.1f} passes)"
        )


if __name__ == "__main__":
    main()
