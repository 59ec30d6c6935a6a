"""Walk along a track, and score each fix from the last one that was accepted."""

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.detectors.surfaces import (
    Surfaces,
    change_surprise,
    gap_octave,
    log_speed,
    step_turn_surprise,
    wrapped,
)
from movecleaner.kernel import kernel
from movecleaner.tracks.geodesy import distance_m, turn_rad


@kernel
def scan(
    surfaces: Surfaces,
    xyz: Floats,
    time_s: Floats,
    start: int,
    first_limit: float,
    limit: float,
    max_skip: int,
) -> tuple[Floats, Floats]:
    """Scan both ways from the fix `start`, which gets no score itself.

    Returns minus the log probability of each fix, and how far that lies above its limit. The first
    step from `start`, or after a rejection, has no history: it is scored by its speed alone, and
    held to `first_limit`. After more than `max_skip` rejections the anchor moves regardless.
    """
    surprises, excesses = np.full(len(xyz), np.nan), np.full(len(xyz), np.nan)
    step_turn, delta_step, delta_turn = surfaces.step_turn, surfaces.delta_step, surfaces.delta_turn
    spreads = surfaces.spreads
    for direction in (1, -1):
        anchor, before, skipped = start, -1, 0
        last_speed = last_turn = np.nan
        for fix in range(start + direction, len(xyz) if direction > 0 else -1, direction):
            lag_s = abs(time_s[fix] - time_s[anchor])
            speed = log_speed(distance_m(xyz, anchor, fix), lag_s, surfaces.time_normalize)
            turn = turn_rad(xyz, before, anchor, fix) if before >= 0 else np.nan
            surprise = step_turn_surprise(step_turn, speed, turn)
            if before >= 0:
                octave = gap_octave(abs(time_s[fix] - time_s[before]))
                swerve = 0.0 if np.isnan(last_turn) else wrapped(turn - last_turn)
                changes = change_surprise(delta_step, (speed - last_speed) / spreads[0, octave])
                changes += change_surprise(delta_turn, swerve / spreads[1, octave])
                surprise += surfaces.alpha * changes
            surprises[fix] = surprise
            excesses[fix] = surprise - (limit if before >= 0 else first_limit)
            if excesses[fix] <= 0:
                before, anchor, skipped, last_speed, last_turn = anchor, fix, 0, speed, turn
            elif skipped == max_skip:
                before, anchor, skipped = -1, fix, 0
            else:
                # Held to the history of a rest, a whole flight would go with its rejected take-off.
                before, skipped = -1, skipped + 1
    return surprises, excesses


@kernel
def median_scans(excesses: Floats) -> Ints:
    """Return which scan (row) gives each fix (column) its lower median. NaN is left out.

    Of two scans, that is the one with the higher probability.
    """
    n_scans, n_fixes = excesses.shape
    chosen, order = np.zeros(n_fixes, np.int64), np.zeros(n_scans, np.int64)
    for fix in range(n_fixes):
        count = 0
        for new in range(n_scans):
            if np.isnan(excesses[new, fix]):
                continue
            place = count
            while place and excesses[order[place - 1], fix] > excesses[new, fix]:
                order[place] = order[place - 1]
                place -= 1
            order[place] = new
            count += 1
        chosen[fix] = order[(count - 1) // 2] if count else 0
    return chosen
