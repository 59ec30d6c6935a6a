"""Tell the user how a run went, and warn where their settings seem to have bent the track."""

import logging
import warnings
from collections.abc import Hashable

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Floats
from movecleaner.errors import TrackWarning
from movecleaner.light.calibration import noon_longitudes
from movecleaner.light.grid import wrap
from movecleaner.light.twilights import Twilights
from movecleaner.tracks.geodesy import WGS84

log = logging.getLogger("movecleaner")

LASTING_DAYS = 7
MAX_EAST_OFF_DEG = 5.0  # Twenty minutes, which shade does not keep up for a week.
EDGE_DEG = 1.0
MINUTES_PER_DEGREE = 4
END_DAYS, MAX_LAST_LEAP_M = 3, 500_000.0  # Few animals are caught on the day of a long flight.


def report(
    track: gpd.GeoDataFrame, twilights: Twilights, bbox: tuple[float, float, float, float] | None
) -> None:
    """Log a line of counts, and warn."""
    name, lon, lat = track["track_id"].iloc[0], track["lon_q50"], track["lat_q50"]
    log.info(
        "%s: %d days, %d of them without a twilight. The 90%% intervals span a median of "
        "%.1f degrees of latitude.",
        name,
        len(track),
        track["no_twilight"].sum(),
        (track["lat_q95"] - track["lat_q05"]).median(),
    )

    def warn(days: pd.Series, problem: str) -> None:
        if days.any():
            first = track["date"][days.idxmax()]
            warnings.warn(f"{name}, from about {first:%Y-%m-%d}: {problem}", TrackWarning, 4)

    # The time of noon does not depend on the learned response, so it is an independent check.
    middles = twilights.time[..., len(twilights.levels) // 2].mean(axis=1)
    east_off = pd.Series(wrap(noon_longitudes(middles) - lon)).dropna().abs()
    astray = east_off.rolling(LASTING_DAYS, center=True).min() > MAX_EAST_OFF_DEG
    warn(
        astray & track["at_start"],
        "noon does not fit the calibration. Was the animal at the start throughout?",
    )
    warn(
        astray & ~track["at_start"],
        "noon does not fit the track. Check the clock, and whether bbox, mask, step or "
        "tolerance_km keep the animal from where it went.",
    )
    if track["at_end"].any() and len(lit := track[~track["no_twilight"] & ~track["at_end"]]):
        # A wrong end pulls the positions before it too, so test those days' noon instead.
        last = east_off[east_off.index.isin(lit.index[-END_DAYS:])]
        before = lit.iloc[-1]
        leap_m = WGS84.inv(before["lon_q50"], before["lat_q50"], lon.iloc[-1], lat.iloc[-1])[2]
        far = leap_m > MAX_LAST_LEAP_M * (len(track) - 1 - lit.index[-1])
        warn(
            track["at_end"] & (far or last.median() > MAX_EAST_OFF_DEG),
            "the light does not fit the end. Did the logger still record at the recapture?",
        )
    if bbox is not None:
        west, south, east, north = bbox
        to_edge = np.abs([wrap(lon - west), lat - south, wrap(lon - east), lat - north]).min(axis=0)
        pressed = ~track["no_twilight"] & (to_edge < min(EDGE_DEG, to_edge[0]))
        warn(
            pressed.rolling(LASTING_DAYS).min() > 0, "the track lies at the edge of bbox. Widen it."
        )


def report_clock(name: Hashable, error: Floats | None, first_days_east: float) -> None:
    """Warn of a clock that was corrected, or else of one that the first days put in doubt."""

    def minutes(east: float) -> str:
        whole = round(abs(east) * MINUTES_PER_DEGREE)
        return f"about {whole} min {'slow' if east > 0 else 'fast'}" if whole else "right"

    if error is not None:
        drifts = error[0] != error[-1]
        text = f"noon in the calibration shows that the clock was {minutes(error[0])}"
        text += f" on the first day and {minutes(error[-1])} on the last" if drifts else ""
        text += ". The times were corrected, which is right only if the animal was at start then."
        text += "" if drifts else " A second calibration, months apart, would show any drift."
    elif first_days_east:
        text = (
            f"noon in the first days lies {abs(first_days_east):.1f} degrees "
            f"{'east' if first_days_east > 0 else 'west'} of start. Unless the animal left at "
            f"once, start is wrong or the clock is {minutes(first_days_east)}, which shifts every "
            "longitude as far. To correct the clock, give those days as the calibration."
        )
    else:
        return
    warnings.warn(f"{name}: {text}", TrackWarning, 3)
