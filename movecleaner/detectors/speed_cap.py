"""Fixes that the animal cannot have reached."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

import numpy as np
import pandas as pd

from movecleaner.detectors._maths.best_path import blame, excess_of_steps
from movecleaner.detectors._maths.mixed import is_confirmed
from movecleaner.detectors._maths.movement import is_travel
from movecleaner.detectors._maths.reach import LAGS_S, NOISE_M, TRIP_FIXES, learn_reach, reach_at
from movecleaner.detectors.base import Detection, Detector, Sensor, SharesParameters
from movecleaner.errors import InputError
from movecleaner.tracks.arrays import Floats, Mask
from movecleaner.tracks.checks import check_choice, check_number
from movecleaner.tracks.kernel import kernel
from movecleaner.tracks.study import track_name
from movecleaner.tracks.track import Track
from movecleaner.tracks.units import say_distance, say_duration, say_names

# Hirt et al. (2017): top speed in km/h = a * kg**b * (1 - exp(-h * kg**i)).
ALLOMETRY = {
    "flying": (142.8, 0.24, 2.4, -0.72),
    "running": (25.5, 0.26, 22.0, -0.60),
    "swimming": (11.2, 0.36, 19.5, -0.56),
}
ARGOS_NOISE_M = 15_000.0  # Two ordinary Argos fixes can be this far apart with no movement at all.
HEAVIEST_KG = 200_000.0  # A blue whale.
REPORTED_EXCESS = 2.0  # A jump just past the learned reach is only the animal's new record.
# Kept steps are reported if no more than this share are this many times as long as all the others.
FAR_SHARE, FAR_RATIO = 1 / 3, 20.0


def top_speed_m_s(mass: float, mode: str) -> float:
    """Return the top speed that Hirt et al. (2017) predict for a body mass in kilograms.

    >>> round(top_speed_m_s(5, "flying"), 2)
    30.89
    """
    a, b, h, i = ALLOMETRY[mode]
    return a * mass**b * (1 - math.exp(-h * mass**i)) / 3.6


class SpeedCap(SharesParameters):
    """Flag the fixes that lie beyond the animal's reach.

    The reach is the distance that the animal can cover in a given time. It is learned from the
    track, or follows from a top speed. The best path through the track then decides which fixes
    are to blame for the steps beyond it: spikes, bursts, displaced blocks and bad ends. A lone
    jump, such as a translocation, is reported, and nothing is flagged for it.

    Parameters
    ----------
    v_max : float or mapping of track to float, optional
        The top speed, in metres a second. Tracks without a value learn their reach.
    mass : float or mapping of track to float, optional
        Body mass in kilograms, from which the top speed is derived.
    mode : {"flying", "running", "swimming"} or mapping of track to these, optional
        How the animal moves. Needed with `mass`.
    learn : bool
        Learn the reach even where a top speed is given, and use the lower of the two.
    sensor : {"gps", "argos"}, optional
        Apply it to these fixes only, as in `Detector.applies_to`. For Argos, it allows for noise.

    Attributes
    ----------
    reach_m_ : ndarray
        The learned reach, in metres, at each of `lags_s_`.

    Examples
    --------
    >>> lon = [8.000, 8.001, 8.002, 9.5, 8.004, 8.005]
    >>> track = Track.from_degrees(np.arange(6) * 600, lon, lat=[47] * 6)
    >>> SpeedCap(v_max=10).fit([track]).detect(track).flag
    array([False, False, False,  True, False, False])
    """

    kind = "speed"

    def __init__(
        self,
        v_max: float | Mapping[Any, float] | None = None,
        mass: float | Mapping[Any, float] | None = None,
        mode: str | Mapping[Any, str] | None = None,
        learn: bool = False,
        sensor: Sensor = None,
    ) -> None:
        self.v_max = v_max
        self.mass = mass
        self.mode = mode
        self.learn = learn
        self.sensor = sensor

    @property
    def name(self) -> str:
        return "argos_" * (self.sensor == "argos") + super().name

    @property
    def min_fixes(self) -> int:  # type: ignore[override]
        """A given speed needs no learning, only a fix and its two neighbours."""
        return Detector.min_fixes if self.v_max is None and self.mass is None else 3

    def check_parameters(self) -> None:
        if self.v_max is not None and self.mass is not None:
            raise InputError("Both v_max and mass are given. Give one: each sets the top speed.")
        if (self.mass is None) != (self.mode is None):
            raise InputError(
                "mass and mode go together. Give the body mass in kilograms, and one of "
                "'flying', 'running' and 'swimming'."
            )
        for v_max in _values(self.v_max):
            check_number("v_max", v_max, unit="metres a second")
        for mass in _values(self.mass):
            check_number("mass", mass, below=HEAVIEST_KG, unit="kilograms")
        for mode in _values(self.mode):
            check_choice("mode", mode, list(ALLOMETRY))

    def check_tracks(self, names: Sequence[str]) -> None:
        for parameter, given in (("v_max", self.v_max), ("mass", self.mass), ("mode", self.mode)):
            if not _is_mapping(given):
                continue
            keys = [track_name(key) for key, _ in given.items()]  # type: ignore[union-attr]
            if len(set(keys)) < len(keys):
                raise InputError(f"{parameter} names a track twice. Give one value for each track.")
            if all(_value_for(given, name) is None for name in names):
                raise InputError(
                    f"{parameter} has a value for none of the tracks, which are {say_names(names)}."
                )
        for name in names:
            if _value_for(self.mass, name) is not None and _value_for(self.mode, name) is None:
                raise InputError(f"The track {name!r} has a mass but no mode. Give both.")

    def fit(self, tracks: Sequence[Track]) -> Self:
        self.lags_s_ = LAGS_S
        self.reach_m_ = learn_reach(tracks)
        return self

    def detect(self, track: Track) -> Detection:
        excess, flag = blame(track, *self._reaches(track))
        if self.sensor == "argos":
            flag &= ~is_confirmed(track)
        if len(track) < 2:
            return Detection(np.full(len(track), np.nan), flag)
        return Detection(_scores(excess, flag), flag)

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        steps = np.clip([fixes.start - 1, fixes.stop - 1], 0, len(track) - 2)
        reach_m = self._reaches(track)[0]
        excess = excess_of_steps(track.steps_m[steps], track.lags_s[steps], reach_m)
        jump = _describe_step(track, steps[int(excess.argmax())], reach_m)
        return (
            f"one of {len(fixes):,} fixes cut off by a jump of {jump}" if len(fixes) > 1 else jump
        )

    def learned(self, track: Track) -> dict[str, Any]:
        return {
            "v_max_m_s": self._top_speed_m_s(track),
            "typical_lag_s": track.typical_lag_s,
            "reach_m": round(reach_at(self._reaches(track)[0], track.typical_lag_s)),
        }

    def remarks(self, track: Track) -> list[str]:
        return self._low_limit(track) or self._kept_jumps(track) or self._far_steps(track)

    def _low_limit(self, track: Track) -> list[str]:
        if (top_m_s := self._top_speed_m_s(track)) is None:
            return []
        noise_m = ARGOS_NOISE_M if self.sensor == "argos" else NOISE_M
        travel = is_travel(track.xyz, track.steps_m, track.lags_s)
        if not (beyond := travel & (track.steps_m > top_m_s * track.lags_s + noise_m)).any():
            return []
        return [
            f"The top speed of {top_m_s:.3g} m/s looks too low: steady travel exceeds it in "
            f"{beyond.sum():,} of the steps that were kept, at up to "
            f"{(track.steps_m / track.lags_s)[beyond].max():.3g} m/s."
        ]

    def _kept_jumps(self, track: Track) -> list[str]:
        reach_m, hard_reach_m = self._reaches(track)
        reported_m = REPORTED_EXCESS * reach_m
        if hard_reach_m is not None:
            reported_m = np.minimum(reported_m, hard_reach_m)
        excess = excess_of_steps(track.steps_m, track.lags_s, reported_m)
        if not (count := np.count_nonzero(excess > 1)):
            return []
        step = int(excess.argmax())
        jumps = "A jump was kept" if count == 1 else f"{count:,} jumps were kept"
        return [
            f"{jumps}, as neither side is clearly wrong. The largest starts at "
            f"{_say_time(track, step)}: {_describe_step(track, step, reach_m)}."
        ]

    def _far_steps(self, track: Track) -> list[str]:
        """Tell of far fixes that are within reach only because so few cannot rule them out."""
        if len(track) > 2 * TRIP_FIXES or not (count := _count_far_steps(np.sort(track.steps_m))):
            return []
        step = int(track.steps_m.argmax())
        if count == 1 and 0 < step < len(track) - 2:  # The animal moved, and stayed.
            return []
        steps = "A step" if count == 1 else f"{count} steps"
        return [
            f"{steps} far longer than all the others {'was' if count == 1 else 'were'} kept: so "
            f"short a track cannot tell an error from a trip. The longest is "
            f"{say_distance(track.steps_m[step])}, at {_say_time(track, step)}. "
            "If your animal cannot do this, give its top speed."
        ]

    def _top_speed_m_s(self, track: Track) -> float | None:
        if self.v_max is None and self.mass is None:
            return None
        mass, mode = _value_for(self.mass, track.id), _value_for(self.mode, track.id)
        if mass is not None and mode is not None:
            return top_speed_m_s(mass, mode)
        v_max = _value_for(self.v_max, track.id)
        return None if v_max is None else float(v_max)

    def _reaches(self, track: Track) -> tuple[Floats, Floats | None]:
        """Return the reach in force, and the one beyond which a step is impossible, if known."""
        noise_m = ARGOS_NOISE_M * (self.sensor == "argos")
        reach_m = self.reach_m_ + noise_m if noise_m else self.reach_m_
        if (top_speed := self._top_speed_m_s(track)) is None:
            return reach_m, None
        hard_reach_m = top_speed * LAGS_S + NOISE_M + noise_m
        return np.minimum(reach_m, hard_reach_m) if self.learn else hard_reach_m, hard_reach_m


@kernel
def _scores(excess: Floats, flag: Mask) -> Floats:
    """A fix is as suspect as its easier step. One inside a run shares the jump that leads there."""
    score, first, hardest = np.empty(len(flag)), 0, 0.0
    for fix in range(len(flag)):
        into, out = excess[max(fix - 1, 0)], excess[min(fix, len(excess) - 1)]
        score[fix], hardest = min(into, out, 1.0), max(hardest, into, out)
        if not flag[fix]:
            first, hardest = fix + 1, 0.0
        elif fix == len(excess) or not flag[fix + 1]:
            for inside in range(first, fix + 1):
                score[inside] = hardest
    return score


@kernel
def _count_far_steps(ordered_m: Floats) -> int:
    """Count the longest steps, if they are few and a wide gap parts them from all the others."""
    for count in range(1, int(FAR_SHARE * len(ordered_m)) + 1):
        if ordered_m[-count] > FAR_RATIO * (ordered_m[-count - 1] + NOISE_M):
            return count
    return 0


def _say_time(track: Track, fix: int) -> str:
    when = (track.start + np.timedelta64(round(track.time_s[fix]), "s")).item()
    return f"{when:%Y-%m-%d %H:%M} UTC"


def _describe_step(track: Track, step: int, reach_m: Floats) -> str:
    lag_s = track.lags_s[step]
    return (
        f"{say_distance(track.steps_m[step])} in {say_duration(lag_s)}; "
        f"this track's limit is {say_distance(reach_at(reach_m, lag_s))}"
    )


def _is_mapping(parameter: Any) -> bool:
    return isinstance(parameter, Mapping | pd.Series)


def _values(parameter: Any) -> list[Any]:
    if _is_mapping(parameter):
        return [value for _, value in parameter.items() if pd.isna(value) is not True]
    return [] if parameter is None else [parameter]


def _value_for(parameter: Any, name: str) -> Any:
    if not _is_mapping(parameter):
        return parameter
    keys: list[Any] = [name]
    with suppress(ValueError):  # Tracks are often named by numbers.
        keys.append(int(name) if name.isdigit() else float(name))
    found = (parameter[key] for key in keys if key in parameter and track_name(key) == name)
    return next((value for value in found if not pd.isna(value)), None)
