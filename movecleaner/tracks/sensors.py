"""Which fixes a coarse sensor located, such as Argos, and which a precise one."""

import numpy as np
from numpy.typing import NDArray

from movecleaner.arrays import Floats, Mask, median
from movecleaner.tables.quality import ARGOS_CLASSES
from movecleaner.tracks.track import Track, once_per_track

NUMBERED_CLASSES = {"-1": "A", "-2": "B", "-3": "Z", "-9": "Z"}
NOISE_M = 50.0  # Two ordinary GPS fixes can be this far apart with no movement at all.
FINEST_ARGOS_STEP_M = 50.0  # Even a tag that lies still seldom gets two Argos fixes this close.
COARSE_M, COARSE_SHARE = 500.0, 0.05
COARSE_RATIO = 20.0  # Another sensor's errors are at least so many times those of GPS.


@once_per_track
def is_coarse(track: Track) -> Mask:
    """Return the fixes that are good to kilometres only: by Argos, by light, or by cell towers."""
    if not track.quality.keys() & {"error_m", "sd_east_m"}:
        return is_argos(track)
    stated_m = np.fmax(stated(track, "error_m"), stated(track, "sd_east_m"))
    wide, narrow = stated_m > COARSE_M, stated_m <= COARSE_M
    # The column may not be in metres. So the large errors must stand well apart from the small,
    # or, if all are large, the steps must not be far smaller than they.
    if np.count_nonzero(narrow):
        wide &= stated_m > COARSE_RATIO * median(stated_m[narrow])
    elif wide.all() and _is_finer_than(track, 2 * median(stated_m) / COARSE_RATIO):
        return is_argos(track)
    # A GPS tag states such an error for a bad fix now and then. Another sensor does so all along.
    return is_argos(track) | (wide & (wide.mean() > COARSE_SHARE))


@once_per_track
def is_argos(track: Track) -> Mask:
    """Return the fixes that Argos located: those with an ellipse, or a class other than G."""
    if not track.quality.keys() & {"argos_class", "semi_major_m"}:
        return np.zeros(len(track), dtype=bool)
    classes = classes_of(track)
    labelled = ~np.isin(classes, ["", "G", "GL"])
    return has_ellipse(track) | (labelled & _are_argos_classes(track.take(labelled)))


def _are_argos_classes(track: Track) -> bool:
    """Tell Argos's classes from land cover in a column `lc`, or a GPS tag's quality of 1 to 3."""
    labels = classes_of(track)
    if np.count_nonzero(np.isin(labels, ARGOS_CLASSES)) <= len(labels) / 2:
        return False
    if np.isin(labels, ["A", "B", "Z"]).any():
        return True
    return not _is_finer_than(track, FINEST_ARGOS_STEP_M)


def _is_finer_than(track: Track, metres: float) -> bool:
    """Say whether many steps are shorter than errors of some size would allow."""
    steps_m = track.steps_m[track.steps_m > 0]
    return bool(np.count_nonzero(steps_m < metres) > len(steps_m) / 4)


@once_per_track
def classes_of(track: Track) -> NDArray[np.str_]:
    """Return each fix's class, as Argos spells it."""
    classes = track.quality.get("argos_class", np.full(len(track), ""))
    return np.select(
        [classes == code for code in NUMBERED_CLASSES], [*NUMBERED_CLASSES.values()], classes
    )


def has_ellipse(track: Track) -> Mask:
    """Return the fixes that have a whole error ellipse."""
    major_m, minor_m = stated(track, "semi_major_m"), stated(track, "semi_minor_m")
    return (
        (major_m > 0)
        & (minor_m > 0)
        & np.isfinite(major_m + minor_m + stated(track, "ellipse_deg"))
    )


def stated(track: Track, name: str) -> Floats:
    """Return one of the tag's numbers for each fix, or NaN."""
    return track.quality[name] if name in track.quality else np.full(len(track), np.nan)
