"""Judge the stay in which a track ends: how unusual it is, and what could explain it."""

from typing import NamedTuple

import numpy as np

from movecleaner.deployments.route import FEWEST_FIXES, UNUSUAL_RESTS, Route, Stay, sample
from movecleaner.deployments.sensors import signs_of_life
from movecleaner.deployments.transport import is_traveller
from movecleaner.tracks.clock import DAY_S
from movecleaner.tracks.sensors import is_argos
from movecleaner.tracks.track import Track
from movecleaner.wording import say_distance, say_duration

GPS_NOISE_M, ARGOS_NOISE_M = 60.0, 1500.0  # The worst median error of a tag on the ground.
DRAGGED_S = 7 * DAY_S  # A lost tag may be dragged about: so long a stay nearby is the same one.
NOISE_CHANGE = 1.5  # An earlier site with so many times the scatter may be a small home range.
OUTING_RADII, OUTING_SHARE = 5.0, 0.05  # More fixes than this, so far out, are outings, not noise.
BUILDING_S, HOME_SHARE = 14 * DAY_S, 0.2  # A nest is much visited before it is sat on.
OPEN_SKY_SHARE = 0.7  # Of its usual rate of fixes. A tag that gets fewer may be underground.
TROPICS_DEG, NORTHERN_WINTER = 23.5, (11, 12, 1, 2, 3, 4)
WINTER = "it is the season of dens"
HOME = "the animal was often there before"
COVER = "the tag gets fewer fixes than before"


class Stillness(NamedTuple):
    """A last stay of a day or more, within the tag's noise."""

    fix: int  # The track's first at the site.
    stay: Stay  # At the very last site, if the tag was dragged about.
    lasted_s: float
    longest_rest_s: float  # Before it. Zero if the animal was hardly seen to move.
    is_alive: bool | None  # What the sensors or the outings show, if anything,
    sign: str  # and how.
    shelter: list[str]  # Why it could be a den or a nest.

    @property
    def is_unusual(self) -> bool:
        """Whether the animal was seen to move, and never to rest for nearly so long."""
        return 0 < UNUSUAL_RESTS * self.longest_rest_s <= self.lasted_s

    def __str__(self) -> str:
        said = f"within {say_distance(self.stay.radius_m)} for {say_duration(self.lasted_s)}"
        said += f", and {self.sign}" if self.sign else ""
        if self.longest_rest_s:
            said += f"; its longest rest before was {say_duration(self.longest_rest_s)}"
        return said


def last_stillness(track: Track, route: Route) -> Stillness | None:
    """Return the stay in which a part of a track's route ends, if there is one."""
    by_argos = "argos_class" in track.quality and is_argos(track).mean() > 0.5
    last = route.last_stay(ARGOS_NOISE_M if by_argos else GPS_NOISE_M)
    if last is None or not last.is_within_noise:
        return None
    first = _first_site(route, last)
    if (lasted_s := route.watched_s(first.start, last.stop)) < DAY_S:
        return None
    away_m = np.linalg.norm(route.xyz[first.start : first.stop] - first.site, axis=1)
    fix = int(route.fixes[first.start + (away_m <= max(first.radius_m / 2, away_m.min())).argmax()])
    is_alive, sign = signs_of_life(track, fix, int(route.fixes[last.stop - 1]) + 1)
    away_m = np.linalg.norm(sample(route.xyz[last.start : last.stop]) - last.site, axis=1)
    if is_alive is None and (away_m > OUTING_RADII * last.radius_m).mean() > OUTING_SHARE:
        is_alive, sign = True, "it makes outings"
    month = np.datetime64(int(track.time_us[route.fixes[-1]]), "us").item().month
    lat = track.lat[fix]
    shelter = {
        "Argos is too coarse to tell": by_argos,
        WINTER: abs(lat) > TROPICS_DEG and (month in NORTHERN_WINTER) == (lat > 0),
    }
    rest_s = 0.0
    if first.start >= FEWEST_FIXES and route.watched_s(0, first.start) >= DAY_S:
        life = route.part(0, first.start)
        rest_s = max(life.longest_rest_s(first.radius_m), life.typical_lag_s)
        lately = life.part(life.time_s.searchsorted(life.time_s[-1] - BUILDING_S), len(life))
        lag_s = route.lags_s[first.start : last.stop - 1].mean()
        shelter |= {
            "the animal flies or migrates": is_traveller(life),
            HOME: (lately.distances_m(first.site) < first.radius_m).mean() > HOME_SHARE,
            COVER: OPEN_SKY_SHARE * lag_s > np.ptp(lately.time_s) / len(lately),
        }
    reasons = [reason for reason, holds in shelter.items() if holds]
    return Stillness(fix, last, lasted_s, rest_s, is_alive, sign, reasons)


def _first_site(route: Route, stay: Stay) -> Stay:
    """Return the earliest of the long stays that lie side by side, up to this one."""
    while stay.start >= FEWEST_FIXES and route.watched_s(stay.start, stay.stop) >= DRAGGED_S:
        earlier = route.part(0, stay.start).last_stay(NOISE_CHANGE * stay.noise_m)
        if (
            earlier is None
            or not earlier.is_within_noise
            or route.watched_s(earlier.start, earlier.stop) < DRAGGED_S
            or np.linalg.norm(earlier.site - stay.site) > OUTING_RADII * stay.radius_m
        ):
            break
        stay = earlier
    return stay
