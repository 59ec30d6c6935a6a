"""Two fixed rules that many studies use, to hold the other detectors against."""

import numpy as np

from movecleaner.checks import check_number, check_within
from movecleaner.detectors.base import Detection, Detector
from movecleaner.errors import MissingColumnError
from movecleaner.tracks.track import Track


class DopLimit(Detector):
    """Flag every fix with a high dilution of precision. A missing value passes.

    Unlike ``Limit("dop", max=5)``, it scores each fix, so a comparison can try other limits.

    Parameters
    ----------
    max_dop : float
        The highest DOP that passes.

    Examples
    --------
    >>> quality = {"dop": np.array([1.2, 9.0, np.nan])}
    >>> track = Track.from_degrees([0, 60, 120], [8, 8, 8], [47, 47, 47], quality=quality)
    >>> DopLimit().detect(track).flag
    array([False,  True, False])
    """

    kind = "quality"
    min_fixes = 1

    def __init__(self, max_dop: float = 5.0) -> None:
        self.max_dop = max_dop

    def check_parameters(self) -> None:
        check_number("max_dop", self.max_dop)

    def detect(self, track: Track) -> Detection:
        if "dop" not in track.quality:
            raise MissingColumnError(
                "DopLimit needs a column of DOP, such as 'hdop', and the table has none. "
                "Rename yours, or choose another detector."
            )
        score = track.quality["dop"] / self.max_dop
        return Detection(score, score > 1)

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        return f"the tag reports a DOP of {track.quality['dop'][fixes.start]:g}"


class SpikeRule(Detector):
    """Flag a fix that is reached fast, and left fast in nearly the opposite direction.

    This is the second round of the screening of Bjørneraas et al. (2010), with their limits for
    moose. Their first round, which drops the fixes over 10 km from the mean of their neighbours,
    is left out, as it would cut any migration.

    Parameters
    ----------
    speed_km_h : float
        The speeds to the fix and from it must both be over this.
    cosine : float
        The cosine of the turn must be no more than this. At 1, the rule is a plain speed filter.

    Examples
    --------
    >>> lat = np.where(np.arange(20) == 9, 47.1, 47.0)
    >>> track = Track.from_degrees(np.arange(20) * 600, 8 + np.arange(20) / 1000, lat)
    >>> np.flatnonzero(SpikeRule().detect(track).flag)
    array([9])
    """

    kind = "geometric"
    min_fixes = 3

    def __init__(self, speed_km_h: float = 1.5, cosine: float = -0.97) -> None:
        self.speed_km_h = speed_km_h
        self.cosine = cosine

    def check_parameters(self) -> None:
        check_number("speed_km_h", self.speed_km_h, unit="kilometres an hour")
        check_within("cosine", self.cosine, -1, 1)

    def detect(self, track: Track) -> Detection:
        speeds_km_h = np.pad(3.6 * track.steps_m / track.lags_s, 1, constant_values=np.nan)
        slower_km_h = np.minimum(speeds_km_h[1:], speeds_km_h[:-1])
        score = slower_km_h / self.speed_km_h * (np.cos(track.turns_rad) <= self.cosine)
        return Detection(score, score > 1)

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        fix = fixes.start
        return (
            f"reached and left at {detection.score[fix] * self.speed_km_h:.3g} km/h or more, "
            f"with a turn of {abs(np.degrees(track.turns_rad[fix])):.0f}°"
        )
