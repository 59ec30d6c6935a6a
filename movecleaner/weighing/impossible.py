"""What is known for certain, and so is not left to the model: a speed that no animal reaches."""

import numpy as np
from numpy.typing import NDArray

from movecleaner.arrays import Floats, Ints, Mask, median
from movecleaner.tracks.sensors import NOISE_M, is_coarse
from movecleaner.tracks.terms import FASTEST_M_S
from movecleaner.tracks.track import Track, once_per_track

VEHICLE_RATIO = 3.0  # A vehicle's track may go so many times its median speed, if that is more.
ARGOS_NOISE_M = 15_000.0  # Two ordinary Argos fixes can be this far apart with no movement at all.
MARGIN_M = 250.0  # Two fixes a second apart can be so much farther apart, and neither be gross.
IMPOSSIBLE_LOG_ODDS = 4.0  # A step. Not infinite, as good fixes between errors have such steps too.
OUTLASTING = 4  # So many times the fixes on either side of it make a run the likelier truth.


def limits_m(track: Track, top_m_s: float, start: Ints | slice, end: Ints | slice) -> Floats:
    """Return how far apart pairs of fixes can be at a top speed, with the sensor's noise."""
    noise_m = np.where(is_coarse(track)[start] | is_coarse(track)[end], ARGOS_NOISE_M, NOISE_M)
    return top_m_s * (track.time_s[end] - track.time_s[start]) + noise_m


def step_limits_m(track: Track, top_m_s: float) -> Floats:
    """Return how long each step can be at a top speed."""
    return limits_m(track, top_m_s, slice(None, -1), slice(1, None))


@once_per_track
def impossible_steps(track: Track) -> Mask:
    """Return the steps that are too fast for any animal."""
    if not np.count_nonzero(too_fast := track.steps_m > FASTEST_M_S * track.lags_s):
        return too_fast
    return track.steps_m > step_limits_m(track, _fastest_m_s(track)) + MARGIN_M


def certain_log_odds(track: Track, runs: Ints) -> Floats | float:
    """Return what each run would mend of impossible steps. A lone one blames neither side."""
    if np.count_nonzero(impossible := impossible_steps(track)) < 2:
        return 0.0
    inside = np.flatnonzero((runs[:, 0] > 0) & (runs[:, 1] < len(track)))
    before, after, totals = runs[inside, 0] - 1, runs[inside, 1], np.append(0, impossible.cumsum())
    past_m = np.linalg.norm(track.xyz[after] - track.xyz[before], axis=1)
    edges, held = 1.0 * impossible[before] + impossible[after - 1], totals[after] - totals[before]
    # The run must be cut off, or be a burst: a long stay must not pay for errors that it holds.
    is_wild = track.steps_m > step_limits_m(track, _fastest_m_s(track) / 3) + MARGIN_M
    n_wild = np.append(0, is_wild.cumsum())
    is_burst = 2 * (n_wild[after] - n_wild[before]) > after - before
    mended = np.where(is_burst, held, 2.0 * (edges == 2))
    mended *= (mended > 1) & (past_m < limits_m(track, _fastest_m_s(track), before, after))
    # Between two brief visits to a false place, it is the true stretch that is cut off.
    sizes = np.bincount(totals)
    outlasts = after - before > OUTLASTING * np.maximum(sizes[totals[before]], sizes[totals[after]])
    mended[outlasts & (edges == 2) & (track.steps_m[before + 1] > 0)] *= -1
    return IMPOSSIBLE_LOG_ODDS * np.bincount(inside, mended, len(runs)).astype(float)


def with_certain(log_odds: NDArray[np.floating], certain: Floats | float) -> Floats:
    """Add what is certain to the model's log odds. No habit can make up for it."""
    least = np.where(np.greater(certain, 0), -IMPOSSIBLE_LOG_ODDS, -np.inf)
    return np.maximum(log_odds, least) + certain


def _fastest_m_s(track: Track) -> float:
    return max(FASTEST_M_S, VEHICLE_RATIO * median(track.steps_m / track.lags_s))
