"""A geolocation in words: warnings where the settings seem to have bent it, and its methods."""

import logging
import warnings
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from movecleaner.arrays import Floats
from movecleaner.citations import PACKAGE, counted, with_references
from movecleaner.errors import TrackWarning
from movecleaner.light.grid import wrap
from movecleaner.light.sky import noon_longitudes
from movecleaner.light.twilights import Twilights
from movecleaner.tracks.geodesy import WGS84

log = logging.getLogger("movecleaner")

LASTING_DAYS = 7
MAX_EAST_OFF_DEG = 5.0  # Twenty minutes, which shade does not keep up for a week.
EDGE_DEG = 1.0
MINUTES_PER_DEGREE = 4
END_DAYS, MAX_LAST_LEAP_M = 3, 500_000.0  # Few animals are caught on the day of a long flight.


def report(track: pd.DataFrame, twilights: Twilights, bbox: Sequence[float] | None) -> None:
    """Log a line of counts, and warn."""
    name, lon, lat = track["track_id"].iloc[0], track["lon_q50"], track["lat_q50"]
    log.info(
        f"{name}: {len(track)} days, {track['no_twilight'].sum()} of them without a twilight. The "
        f"90% intervals span a median of {(track['lat_q95'] - track['lat_q05']).median():.1f} "
        "degrees of latitude."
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
        lasting = pressed.rolling(LASTING_DAYS).min() > 0
        warn(lasting, "the track lies at the edge of bbox. Widen it.")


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


def methods(track: pd.DataFrame, calibration: str, corrected_clock: bool, **settings: Any) -> str:
    """Describe the run of `geolocate` that made `track`. `settings` are its parameters."""
    mask, bbox = settings["mask"], settings["bbox"]
    area = {"land": f"within {settings['buffer_km']:g} km of land", "sea": "at sea", "none": ""}
    within = area.get(str(mask).lower(), "in a mask")
    sentences = [
        f"With {PACKAGE}, we estimated a position for each of {counted(len(track), 'day')} "
        f"from {counted(track['twilights'].sum(), 'twilight')}. The sun's elevation at each "
        f"level of light was learned from {calibration}, and then from the whole track.",
        corrected_clock and "The clock was corrected by the time of noon in the calibration.",
        settings["lux_range"] is not None
        and f"Only light within {tuple(settings['lux_range'])} was used.",
        f"A hidden Markov model on a grid of {settings['resolution']:g} degrees estimated "
        "position together with lasting shade (cf. Lisovski et al. 2012), under the sun and "
        "sky of Janiczek & DeYoung 1987.",
        f"A day's travel followed {'our own' if settings['step'] else 'a gamma'} distribution, "
        f"up to {settings['tolerance_km']:,.0f} km.",
        within and f"Positions had to lie {within}.",
        bbox and f"The search was limited to {bbox} (west, south, east, north).",
        f"The position was taken as known on {counted(track['at_start'].sum(), 'day')} at the "
        f"start{', and on the last day' if track['at_end'].any() else ''}.",
        "We report posterior medians and 90% intervals.",
    ]
    return with_references(sentences)
