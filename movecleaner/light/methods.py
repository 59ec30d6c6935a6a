"""A geolocation, as a paragraph for the methods of a paper."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from movecleaner.citations import PACKAGE, counted, with_references


def light_methods(
    track: pd.DataFrame, calibration: str, corrected_clock: bool, settings: Mapping[str, Any]
) -> str:
    """Describe the run of `geolocate` that made `track`. `settings` are its parameters."""
    mask, bbox = settings["mask"], settings["bbox"]
    area = {"land": f"within {settings['buffer_km']:g} km of land", "sea": "at sea", "none": ""}
    within = area.get(str(mask).lower(), "in a mask")
    return with_references(
        [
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
    )
