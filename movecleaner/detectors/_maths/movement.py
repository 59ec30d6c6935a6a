"""Shapes of path that animals make and errors seldom do. None depends on the scale."""

import numpy as np

from movecleaner.tracks.arrays import Floats, Ints, Mask
from movecleaner.tracks.geodesy import distance_m
from movecleaner.tracks.kernel import kernel
from movecleaner.tracks.track import Track

EXCURSION_FIXES = 3  # Longer runs of errors are too few to pass for recurring movement.
RETURN_SHARE = 0.25  # An excursion ends this near to its start, as a share of its first step.
LASTING_SHARE = 0.7  # The fixes on either side keep this much of a lasting step.
TRAVEL_STEPS = 3  # Two steps line up by chance; many flights last no more than three.
TRAVEL_STRAIGHTNESS = 0.8  # Net displacement over path length.
TRAVEL_SPEED_RATIO = 4.0  # The fastest step over the slowest, so that one jump is no travel.
TRAVEL_EDGE_RATIO = 1.5  # Scattered errors that line up are followed by a still faster way back.
FLIGHT_RATIO = 8.0  # A step this comparable, in the same direction, makes a jump part of a flight.
PASSING_STEPS = 2  # On either side of a fix, beyond its own two.
PASSING_STRAIGHTNESS = 0.7  # With the fix left out.
PASSING_MIN_M = 50.0  # The jitter of a resting tag lines up now and then.


@kernel
def without_excursions(xyz: Floats, time_s: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the positions, steps and lags that remain when every brief out-and-back is skipped.

    An outing stays: two or more fixes that are nearer to each other than to where they left.
    """
    trunk, steps_m, lags_s = np.empty((len(xyz), 3)), np.empty(len(xyz)), np.empty(len(xyz))
    count = here = 0
    while here < len(xyz):
        for axis in range(3):
            trunk[count, axis] = xyz[here, axis]
        following = here + 1
        out_m = distance_m(xyz, here, min(following, len(xyz) - 1))
        is_scattered = False
        for back in range(here + 2, min(here + 2 + EXCURSION_FIXES, len(xyz))):
            away_m = distance_m(xyz, here, back)
            if away_m < RETURN_SHARE * out_m:
                if is_scattered or back == here + 2:
                    following, out_m = back, away_m
                break
            is_scattered |= distance_m(xyz, back - 1, back) > min(away_m, out_m)
        steps_m[count], lags_s[count] = out_m, time_s[min(following, len(xyz) - 1)] - time_s[here]
        count, here = count + 1, following
    return trunk[:count], steps_m[: count - 1], lags_s[: count - 1]


@kernel
def is_lasting(xyz: Floats, step: int) -> bool:
    """Say whether a step neither undoes the one before, nor is undone by the next."""
    if not 0 < step < len(xyz) - 2:
        return False
    across_m = min(distance_m(xyz, step - 1, step + 1), distance_m(xyz, step, step + 2))
    across_m = min(across_m, distance_m(xyz, step - 1, step + 2))
    return across_m > LASTING_SHARE * distance_m(xyz, step, step + 1)


@kernel
def is_travel(xyz: Floats, steps_m: Floats, lags_s: Floats) -> Mask:
    """Return the steps that are part of steady, one-way travel."""
    travel = np.zeros(len(steps_m), np.bool_)
    for start in range(len(steps_m) - TRAVEL_STEPS + 1):
        stop = start + TRAVEL_STEPS
        path_m, slowest, fastest = 0.0, np.inf, 0.0
        for i in range(start, stop):
            speed = steps_m[i] / lags_s[i]
            path_m, slowest, fastest = path_m + steps_m[i], min(slowest, speed), max(fastest, speed)
        before, after = max(start - 1, 0), min(stop, len(steps_m) - 1)
        edge_speed = max(steps_m[before] / lags_s[before], steps_m[after] / lags_s[after])
        if (
            fastest < TRAVEL_SPEED_RATIO * slowest
            and edge_speed < TRAVEL_EDGE_RATIO * fastest
            and distance_m(xyz, start, stop) > TRAVEL_STRAIGHTNESS * path_m
        ):
            for i in range(start, stop):
                travel[i] = True
    return travel


@kernel
def is_flight(xyz: Floats, steps: Ints) -> Mask:
    """Return which of these steps the one before or after continues."""
    flight = np.zeros(len(steps), np.bool_)
    for k, step in enumerate(steps):
        for fix in range(max(step, 1), min(step + 2, len(xyz) - 1)):
            in_m, out_m = distance_m(xyz, fix - 1, fix), distance_m(xyz, fix, fix + 1)
            is_straight = distance_m(xyz, fix - 1, fix + 1) > TRAVEL_STRAIGHTNESS * (in_m + out_m)
            flight[k] |= is_straight and max(in_m, out_m) < FLIGHT_RATIO * min(in_m, out_m)
    return flight


@kernel
def passing_step_m(xyz: Floats, steps_m: Floats, lags_s: Floats, fixes: Ints) -> Floats:
    """Return the longest step around each of `fixes`, or infinity unless the path runs one way."""
    longest_m = np.full(len(fixes), np.inf)
    for k, i in enumerate(fixes):
        first, last = i - PASSING_STEPS - 1, i + PASSING_STEPS + 1
        if first < 0 or last >= len(xyz):
            continue
        path_m = distance_m(xyz, i - 1, i + 1)
        longest, lag_s = path_m / 2, min(lags_s[i - 1], lags_s[i])
        for step in range(first, last):
            if step != i - 1 and step != i:
                path_m += steps_m[step]
                longest = max(longest, steps_m[step] * max(1.0, lag_s / lags_s[step]))
        if distance_m(xyz, first, last) > max(PASSING_STRAIGHTNESS * path_m, PASSING_MIN_M):
            longest_m[k] = longest
    return longest_m


def is_trip_from_rest(track: Track, fixes: Ints) -> Mask:
    """Return which of `fixes` are the tip of an out-and-back that interrupts no one-way path."""
    before, here, after = (track.xyz.take(fixes + k, axis=0, mode="clip") for k in (-1, 0, 1))
    out_m, back_m, direct_m = np.linalg.norm([here - before, after - here, after - before], axis=2)
    is_passing = np.isfinite(passing_step_m(track.xyz, track.steps_m, track.lags_s, fixes))
    return (direct_m < np.minimum(out_m, back_m)) & ~is_passing
