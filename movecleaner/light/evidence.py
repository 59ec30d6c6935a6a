"""What one day's light says about each place."""

from dataclasses import dataclass

import numpy as np

from movecleaner.light.response import TAILS, Response, lateness_density
from movecleaner.light.sky import sun_direction, sun_lux
from movecleaner.light.twilights import Twilights
from movecleaner.tracks.arrays import Floats

# The density, per degree, of a twilight that has nothing to do with the sun: one in fifty,
# anywhere in forty degrees.
FALSE_TWILIGHT = 0.02 / 40
LATENESS_POWER = 0.8  # Weather lasts longer than a twilight, so each counts as less than one.
SHAPE_POWER = 0.25  # A habitat bends the shape the same way for months, so it counts for little.
MIN_CLIMB = 0.05  # Of the sun's climb at the equator. Below this, it only grazes the horizon.
LIT_NIGHT_ELSEWHERE = 0.3  # How a night that stays light weighs where the sun did set.


def _degrees(sine: Floats) -> Floats:
    return np.degrees(np.arcsin(np.clip(sine, -1, 1)))


@dataclass(frozen=True)
class Evidence:
    """The twilights, seen through a response. Places are unit vectors, as `sky.zenith` gives."""

    twilights: Twilights
    response: Response
    guess: Floats  # A rough position for each day, at which to judge the twilights' shapes.
    sky_bounds: tuple[float, float]

    def _elevations(self, day: int, side: int, places: Floats) -> Floats:
        return _degrees(places @ self.twilights.sun[day, side, self.twilights.seen[day, side]].T)

    def _climb(self, day: int, side: int, places: Floats) -> Floats:
        """Return how fast the sun rises at dawn, or sinks at dusk: at most 1, at the equator."""
        x, y, _ = self.twilights.sun[day, side, self.twilights.seen[day, side]].mean(axis=0)
        return places @ np.array([y, -x, 0.0]) * (-1 if side else 1)

    def _sides(self, day: int) -> list[int]:
        return [side for side in (0, 1) if self.twilights.seen[day, side].any()]

    def _log_sky(self, day: int, side: int, elevations: Floats) -> Floats:
        levels = self.twilights.levels[self.twilights.seen[day, side]]
        return np.log(sun_lux(elevations) / levels).mean(axis=-1)

    def log_sky_condition(self, day: int, places: Floats) -> Floats:
        """Return ln(light of a clear sky / light recorded) at each place, or NaN without light."""
        sides = [self._log_sky(day, s, self._elevations(day, s, places)) for s in self._sides(day)]
        return np.mean(sides, axis=0) if sides else np.full(places.shape[:-1], np.nan)

    def deviations(self, day: int, place: Floats, shade: float) -> Floats:
        """Return how many standard deviations each twilight is later than expected."""
        found = []
        for side in self._sides(day):
            seen = self.twilights.seen[day, side]
            off = self.response.split(self._elevations(day, side, place), seen)[0] - shade
            found.append(off / (self.response.early_sd if off < 0 else self.response.late_sd))
        return np.array(found)

    def _twilight(self, day: int, side: int, places: Floats, shades: Floats, blur: float) -> Floats:
        seen, response = self.twilights.seen[day, side], self.response
        _, usual_misfit = response.split(self._elevations(day, side, self.guess[day]), seen)
        widening = float(response.widening(usual_misfit, seen))
        early_sd, late_sd = np.hypot([response.early_sd * widening, response.late_sd * widening], blur)
        elevations = self._elevations(day, side, places)
        lateness, misfit = response.split(elevations, seen)

        # What was measured is time, and the sun's climb turns degrees into time.
        climb = self._climb(day, side, places)
        pace = np.maximum(climb, MIN_CLIMB) / max(self._climb(day, side, self.guess[day]), MIN_CLIMB)
        shape = (TAILS + misfit / pace**2) / (TAILS + usual_misfit)
        weight = np.minimum(shape ** (-SHAPE_POWER * (TAILS + seen.sum() - 1) / 2), 3.0)
        log_sky = self._log_sky(day, side, elevations)
        low, high = np.log(self.sky_bounds)
        weight *= np.maximum(climb, MIN_CLIMB) * (climb > -MIN_CLIMB) * (low <= log_sky) * (log_sky <= high)
        off = np.subtract(lateness[..., None], shades, dtype=np.float32)
        density = lateness_density(off, np.float32(early_sd), np.float32(late_sd))
        return (weight.astype(np.float32)[..., None] * density + FALSE_TWILIGHT) ** LATENESS_POWER

    def likelihood(self, day: int, places: Floats, shades: Floats, blur: float) -> Floats:
        """Return the likelihood of each place and lasting shade, for cells `blur` degrees in sd."""
        likelihood = np.ones((*places.shape[:-1], len(shades)), dtype=np.float32)
        for side in self._sides(day):
            likelihood *= self._twilight(day, side, places, shades, blur)
        if n_levels := self.twilights.lit_all_day[day]:
            z = sun_direction(self.twilights.noon[day])[2]
            lowest_sun = np.abs(_degrees(places[..., 2]) + _degrees(z)) - 90
            lit = (1 + np.tanh(lowest_sun - self.response.elevation[n_levels - 1])) / 2
            likelihood *= (LIT_NIGHT_ELSEWHERE + lit)[..., None]
        return likelihood
