"""What one day's light says about each place."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from movecleaner.arrays import Floats, Mask
from movecleaner.light.response import TAILS, Response, lateness_density
from movecleaner.light.sky import sun_direction, sun_lux
from movecleaner.light.twilights import Twilights

# The density, per degree, of a twilight that has nothing to do with the sun: one in fifty,
# anywhere in forty degrees.
FALSE_TWILIGHT = 0.02 / 40
SHAPE_POWER = 0.25  # A habitat distorts the shape alike for months, so each day counts little.
WEATHER_SD = 0.2  # Degrees of lateness that one day's cloud gives both dawn and dusk.
MIN_TRUSTED = 3  # Fewer levels have no shape by which to judge them.
WORTH_DROPPING = 1.3  # Levels are left out only if that narrows the lateness by this factor.
MIN_CLIMB = 0.05  # Of the sun's climb at the equator. Below this, it only grazes the horizon.
LIT_NIGHT_ELSEWHERE = 0.3  # The likelihood of a night that stays light, where the sun did set.


def _degrees(sine: Floats) -> Floats:
    return np.degrees(np.arcsin(np.clip(sine, -1, 1)))


@dataclass(frozen=True)
class Evidence:
    """The twilights, seen through a response. Places are unit vectors, as `sky.zenith` gives."""

    twilights: Twilights
    response: Response
    guess: Floats  # A rough position for each day, at which to judge the twilights' shapes.
    sky_bounds: tuple[float, float]

    @cached_property
    def shared_sd(self) -> Floats:
        """The lateness that each day's dawn and dusk share, in degrees.

        Weather is one cause. The other is travel: flying east shortens the day, and west
        lengthens it. Neither moves noon, so they blur latitude and spare longitude.
        """
        east_per_day = np.degrees(np.cross(self.guess, np.gradient(self.guess, axis=0))[:, 2])
        return np.hypot(WEATHER_SD, east_per_day / 4)

    def _sides(self, day: int) -> list[int]:
        return [side for side in (0, 1) if self.twilights.seen[day, side].any()]

    def _trusted(self, day: int, side: int) -> tuple[Mask, float]:
        """Return the levels that give the surest lateness, and their misfit at the guess.

        Shade often falls late in a dawn, and spares the low levels.
        """
        seen = self.twilights.seen[day, side]
        elevation = _degrees(self.twilights.sun[day, side] @ self.guess[day])
        options = [seen & (seen.cumsum() <= n) for n in range(MIN_TRUSTED, seen.sum())] + [seen]
        judged = [(used, float(self.response.split(elevation[used], used)[1])) for used in options]
        widths = np.array([self.response.widening(misfit, used) for used, misfit in judged])
        widths[:-1] *= WORTH_DROPPING
        return judged[widths.argmin()]

    def _log_sky(self, day: int, side: int, places: Floats) -> Floats:
        seen = self.twilights.seen[day, side]
        clear_lux = sun_lux(_degrees(places @ self.twilights.sun[day, side, seen].T))
        return np.log(clear_lux / self.twilights.levels[seen]).mean(axis=-1)

    def log_sky_condition(self, day: int, places: Floats) -> Floats:
        """Return ln(light of a clear sky / light recorded) at each place, or NaN without light."""
        sides = [self._log_sky(day, side, places) for side in self._sides(day)]
        return np.mean(sides, axis=0) if sides else np.full(places.shape[:-1], np.nan)

    def misfit(self, day: int, place: Floats, shade: float) -> float:
        """Return the twilights' lateness at a place, as a root mean square of their scales."""
        squares = []
        for side in self._sides(day):
            used, _ = self._trusted(day, side)
            elevation = _degrees(self.twilights.sun[day, side, used] @ place)
            off = self.response.split(elevation, used)[0] - shade
            sd = self.response.early_sd if off < 0 else self.response.late_sd
            squares.append((off / sd) ** 2)
        return float(np.sqrt(np.mean(squares))) if squares else np.nan

    def _twilight(self, day: int, side: int, places: Floats, shades: Floats, blur: float) -> Floats:
        used, usual_misfit = self._trusted(day, side)
        sun, response = self.twilights.sun[day, side, used], self.response
        lateness, misfit = response.split(_degrees(places @ sun.T), used)

        # What was measured is time, and the sun's climb (1 at the equator) turns degrees into time.
        x, y, _ = sun.mean(axis=0)
        rising = np.array([y, -x, 0.0]) * (-1 if side else 1)
        climb = np.maximum(places @ rising, MIN_CLIMB)
        pace = climb / max(self.guess[day] @ rising, MIN_CLIMB)
        shape = (TAILS + usual_misfit) / (TAILS + misfit / pace**2)
        weight = climb * shape ** (SHAPE_POWER * (TAILS + used.sum() - 1) / 2)

        log_sky, (low, high) = self._log_sky(day, side, places), np.log(self.sky_bounds)
        weight *= (places @ rising > -MIN_CLIMB) & (low <= log_sky) & (log_sky <= high)
        sds = response.widening(usual_misfit, used) * np.array(
            [response.early_sd, response.late_sd]
        )
        off = np.subtract(lateness[..., None], shades, dtype=np.float32)
        density = lateness_density(off, *np.hypot(sds, blur).astype(np.float32))
        return weight.astype(np.float32)[..., None] * density + FALSE_TWILIGHT

    def likelihood(self, day: int, places: Floats, shades: Floats, blur: float) -> Floats:
        """Return the likelihood of each place and lasting shade, for cells `blur` degrees in sd."""
        likelihood = np.ones((*places.shape[:-1], len(shades)), dtype=np.float32)
        for side in self._sides(day):
            likelihood *= self._twilight(day, side, places, shades, blur)
        shared = np.exp(-0.5 * ((shades[:, None] - shades) / self.shared_sd[day]) ** 2)
        likelihood = likelihood @ (shared / shared.sum(axis=0)).astype(np.float32)
        if n_levels := self.twilights.lit_all_day[day]:
            z = sun_direction(self.twilights.noon[day])[2]
            lowest_sun = np.abs(_degrees(places[..., 2]) + _degrees(z)) - 90
            lit = (1 + np.tanh(lowest_sun - self.response.elevation[n_levels - 1])) / 2
            likelihood *= (LIT_NIGHT_ELSEWHERE + lit)[..., None]
        return likelihood
