"""A cheap first look at a track, which drops the plainly good runs and finds the fixes to trust."""

from collections.abc import Sequence

import numpy as np

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.tracks.sensors import is_argos, is_coarse
from movecleaner.tracks.track import Track, once_per_track
from movecleaner.weighing.chain import fix_chances, run_chances
from movecleaner.weighing.evidence.alarm import ALARM
from movecleaner.weighing.evidence.jumps import JUMPS
from movecleaner.weighing.evidence.noise import NOISE
from movecleaner.weighing.evidence.setting import SETTING
from movecleaner.weighing.evidence.shape import SHAPE
from movecleaner.weighing.evidence.topic import TRUSTED_DOUBT, Look
from movecleaner.weighing.habits import LASTING_TENTH, TRAVEL_FIFTIETH, Habits, learn_habits
from movecleaner.weighing.impossible import certain_log_odds, impossible_steps
from movecleaner.weighing.model import shipped_model
from movecleaner.weighing.network import Network, Table
from movecleaner.weighing.runs import find_runs, sum_over

SCREEN_TOPICS = (SETTING, JUMPS, SHAPE, NOISE, ALARM)
PLAINLY_GOOD = -6.5  # In log odds. A few errors in 100 look so good, and no evidence shows them.
MIN_JUDGED_FIXES = 3  # A fix and its two neighbours.
BATCH_RUNS = 2**15  # So that a long track's evidence need not be in memory all at once.


def all_runs(track: Track) -> Look:
    """Return every run that might be wrong, with the habits that all the fixes show."""
    habits = _habits(track)
    common_m = habits.longer_of_m(LASTING_TENTH, TRAVEL_FIFTIETH, track.lags_s)
    runs = find_runs(track, (track.steps_m > 2 * common_m) | impossible_steps(track))
    return Look(track, _without_most_of_the_track(track, runs), habits, np.empty(0))


def _without_most_of_the_track(track: Track, runs: Ints) -> Ints:
    """Errors are told from what most fixes say, so a longer run needs a proof of its own."""
    if not np.count_nonzero(is_most := 2 * (runs[:, 1] - runs[:, 0]) > len(track)):
        return runs
    is_at_towers = (is_coarse(track) & ~is_argos(track))[runs[is_most, 0]]
    is_cut_off = np.greater(certain_log_odds(track, runs[is_most]), 0)
    is_most[is_most] = ~(_is_repeat(track, runs[is_most]) | is_at_towers | is_cut_off)
    return runs[~is_most]


def _is_repeat(track: Track, runs: Ints) -> Mask:
    """Return the runs of several fixes that all give one position."""
    steps = runs - np.array([0, 1])
    return (steps[:, 1] > steps[:, 0]) & (sum_over(track.steps_m > 0, steps) == 0)


def screen_tables(look: Look) -> dict[str, Table]:
    """Return the evidence that the first look has."""
    return {t.name: table for t in SCREEN_TOPICS if (table := t.measure(look)) is not None}


def first_look(track: Track, screen: Network) -> Look:
    """Return the runs that are worth a second look, on the track with each fix's `doubt`."""
    look = all_runs(track.with_doubt(None))
    runs, log_odds = look.runs, np.empty(len(look.runs))
    for start in range(0, len(runs), BATCH_RUNS):
        some = look.at(runs[start : start + BATCH_RUNS])
        log_odds[start : start + BATCH_RUNS] = screen(screen_tables(some), some.families)[:, 0]
    log_odds += certain_log_odds(track, runs)
    runs, log_odds = runs[log_odds > PLAINLY_GOOD], log_odds[log_odds > PLAINLY_GOOD]
    chances = run_chances(len(track), runs, log_odds)
    is_open = chances > np.exp(PLAINLY_GOOD - 1)  # Others explain the rest far better.
    if np.count_nonzero(rivals := ~is_open & (log_odds > 0)):  # But this look is blind to copies.
        is_open[rivals] = _is_repeat(track, runs[rivals])
    runs, log_odds = runs[is_open], log_odds[is_open]
    track = track.with_doubt(fix_chances(len(track), runs, chances[is_open])[0])
    return Look(track, runs, trusted_habits([track]), log_odds)


@once_per_track
def own_look(track: Track) -> Look:
    """Return the shipped model's first look, for a detector that works alone."""
    return first_look(track, shipped_model().screen)


def doubts(track: Track) -> Floats:
    """Return each fix's probability of error at the first look."""
    if len(track) < MIN_JUDGED_FIXES:
        return np.zeros(len(track))
    return own_look(track).doubt if track.doubt is None else track.doubt


def gross_errors(track: Track) -> Mask:
    """Return the fixes that are not to be learned from."""
    return doubts(track) >= TRUSTED_DOUBT


@once_per_track
def without_gross_errors(track: Track) -> Track:
    """Return the track less those fixes."""
    return track.with_doubt(doubts(track)).take(~gross_errors(track))


def trusted_habits(tracks: Sequence[Track]) -> Habits:
    """Return the habits that some tracks show without their gross errors."""
    trusted = list(map(without_gross_errors, tracks))
    return _habits(trusted[0]) if len(trusted) == 1 else learn_habits(trusted)


@once_per_track
def _habits(track: Track) -> Habits:
    return learn_habits([track])
