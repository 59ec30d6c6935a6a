"""Fixes that the animal cannot have reached."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from movecleaner.arrays import Floats, Ints
from movecleaner.checks import check_choice, check_number
from movecleaner.detectors.base import Detector, Sensor
from movecleaner.detectors.run_detector import RunDetector
from movecleaner.errors import InputError
from movecleaner.tables.labels import track_name
from movecleaner.tracks.sensors import NOISE_M
from movecleaner.tracks.track import Track
from movecleaner.weighing.evidence.jumps import JUMPS, reach_m, say_step
from movecleaner.weighing.evidence.topic import Topic
from movecleaner.weighing.impossible import ARGOS_NOISE_M, limits_m, step_limits_m
from movecleaner.weighing.runs import find_runs
from movecleaner.weighing.screen import MIN_JUDGED_FIXES
from movecleaner.weighing.verdict import Claim
from movecleaner.wording import say_distance, say_names

# Hirt et al. (2017): top speed in km/h = a * kg**b * (1 - exp(-h * kg**i)).
ALLOMETRY = {
    "flying": (142.8, 0.24, 2.4, -0.72),
    "running": (25.5, 0.26, 22.0, -0.60),
    "swimming": (11.2, 0.36, 19.5, -0.56),
}
HEAVIEST_KG = 200_000.0  # A blue whale.
# A given limit may be too low. So a step of r times the limit outweighs only r**4 fixes, and no
# more than this share of the track.
JUMP_POWER, JUMP_MAX_SHARE = 4, 0.25
RETURN_SHARE = 0.4  # The way past a run is at most this share of the ways out and back.
END_MAX_FIXES = 30  # More fixes before a jump are a stay in their own right.
REPORTED_REACHES = 10.0  # A shorter jump that is kept may be just the animal's new record.


def top_speed_m_s(mass: float, mode: str) -> float:
    """Return the top speed that Hirt et al. (2017) predict for a body mass in kilograms.

    >>> round(top_speed_m_s(5, "flying"), 2)
    30.89
    """
    a, b, h, i = ALLOMETRY[mode]
    return a * mass**b * (1 - math.exp(-h * mass**i)) / 3.6


class SpeedCap(RunDetector):
    """Flag the fixes that lie beyond the animal's reach.

    The reach is the distance that the animal can cover in a given time. It is learned from the
    track, or follows from a top speed. The ways into, out of and past each run of fixes are held
    against it, which finds spikes, bursts, displaced blocks and bad ends. A lone jump, such as a
    translocation, is reported, and nothing is flagged for it.

    Parameters
    ----------
    v_max : float or mapping of track to float, optional
        The top speed, in metres a second. Tracks without a value learn their reach.
    mass : float or mapping of track to float, optional
        Body mass in kilograms, from which the top speed is derived.
    mode : {"flying", "running", "swimming"} or mapping of track to these, optional
        How the animal moves. Needed with `mass`.
    learn : bool
        Learn the reach even where a top speed is given, and use both.
    sensor : {"gps", "argos"}, optional
        Apply it to these fixes only, as in `Detector.applies_to`.

    Examples
    --------
    >>> lon = [8.000, 8.001, 8.002, 9.5, 8.004, 8.005]
    >>> track = Track.from_degrees(np.arange(6) * 600, lon, lat=[47] * 6)
    >>> SpeedCap(v_max=10).fit([track]).detect(track).flag
    array([False, False, False,  True, False, False])
    """

    kind = "speed"
    topics = (JUMPS,)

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
        return Detector.min_fixes if self.v_max is self.mass is None else MIN_JUDGED_FIXES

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

    def topics_for(self, track: Track) -> tuple[Topic, ...]:
        learns = self.learn or self._top_speed_m_s(track) is None
        return super().topics_for(track) if learns else ()

    def claims(self, track: Track) -> list[Claim]:
        if (top_m_s := self._top_speed_m_s(track)) is None:
            return []
        allowed_m = step_limits_m(track, top_m_s)
        if not ((excess := track.steps_m / allowed_m) > 1).any():
            return []
        runs = find_runs(track, excess > 1)
        log_odds = _log_odds(track, top_m_s, excess, runs)

        def say(first: int, stop: int) -> str:
            step = max(map(int, _edges(first, stop, len(track))), key=excess.item)
            limit = say_distance(allowed_m[step])
            return f"a jump of {say_step(track, step)}, where the top speed allows {limit}"

        return [Claim(runs[log_odds > 0], log_odds[log_odds > 0], say)]

    def learned(self, track: Track) -> dict[str, Any]:
        top_m_s, lag_s = self._top_speed_m_s(track), track.typical_lag_s
        reaches_m = [] if top_m_s is None else [top_m_s * lag_s + NOISE_M]
        if self.topics_for(track):
            reaches_m.append(reach_m(self.habits_, np.array([lag_s]))[0])
        reach = round(min(reaches_m)) if reaches_m else None
        return {"v_max_m_s": top_m_s, "typical_lag_s": lag_s, "reach_m": reach}

    def remarks(self, track: Track) -> list[str]:
        """Tell of the kept steps that are beyond the top speed, or far beyond the reach."""
        excess = np.zeros(len(track) - 1)
        if self.topics_for(track) and self.habits_.n_fixes > END_MAX_FIXES:
            shown_m = reach_m(self.habits_, track.lags_s) + ARGOS_NOISE_M / REPORTED_REACHES
            excess = track.steps_m / (REPORTED_REACHES * shown_m)
            excess *= np.count_nonzero(excess > 1) <= 2  # More than there and back are a habit.
        if (top_m_s := self._top_speed_m_s(track)) is not None:
            too_fast = track.steps_m / step_limits_m(track, top_m_s)
            if (np.minimum(too_fast[1:], too_fast[:-1]) > 1).any():
                return [
                    f"The top speed of {top_m_s:.3g} m/s looks too low: steady travel exceeds it "
                    f"in {np.count_nonzero(too_fast > 1):,} of the steps that were kept, at up to "
                    f"{(track.steps_m / track.lags_s)[too_fast > 1].max():.3g} m/s."
                ]
            excess = np.maximum(excess, too_fast)
        if not (count := np.count_nonzero(excess > 1)):
            return []
        step = int(excess.argmax())
        jumps = "A jump was kept" if count == 1 else f"{count:,} jumps were kept"
        return [
            f"{jumps}, as neither side is clearly wrong. The largest starts at "
            f"{_say_time(track, step)}: {say_step(track, step)}."
        ]

    def _top_speed_m_s(self, track: Track) -> float | None:
        if self.v_max is None and self.mass is None:
            return None
        mass, mode = _value_for(self.mass, track.id), _value_for(self.mode, track.id)
        if mass is not None and mode is not None:
            return top_speed_m_s(mass, mode)
        v_max = _value_for(self.v_max, track.id)
        return None if v_max is None else float(v_max)


def _edges(first: Any, stop: Any, n_fixes: int) -> tuple[Ints, Ints]:
    """Return the steps into and out of runs. An end of the track has the same step twice."""
    return np.where(first > 0, first, stop) - 1, np.where(stop < n_fixes, stop, first) - 1


def _log_odds(track: Track, top_m_s: float, excess: Floats, runs: Ints) -> Floats:
    """Return what each run's loss would mend of the steps beyond a limit, less the fixes lost."""

    def cost(ratio: Floats) -> Floats:
        return np.minimum(ratio**JUMP_POWER, 1 + JUMP_MAX_SHARE * len(track)) * (ratio > 1)

    (into, out), fixes = _edges(runs[:, 0], runs[:, 1], len(track)), runs[:, 1] - runs[:, 0]
    past_m = np.linalg.norm(track.xyz[out + 1] - track.xyz[into], axis=1)
    # A lone fix needs one such step, since the other may hide in a gap. A stay needs two.
    jump = np.where(fixes == 1, *(pick(excess[into], excess[out]) for pick in (np.fmax, np.fmin)))
    mended = 2 * cost(jump) - cost(past_m / limits_m(track, top_m_s, into, out + 1))
    mended *= past_m < RETURN_SHARE * (track.steps_m[into] + track.steps_m[out])
    return 1 + np.where(into == out, cost(jump) * (fixes <= END_MAX_FIXES), mended) - fixes


def _say_time(track: Track, fix: int) -> str:
    when = (track.start + np.timedelta64(round(track.time_s[fix]), "s")).item()
    return f"{when:%Y-%m-%d %H:%M} UTC"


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
