"""One track's path through the kept fixes, with ellipses that are checked on left-out fixes."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.statespace.ctcrw.widening import Widening
from movecleaner.statespace.smoothing import model
from movecleaner.statespace.smoothing.barriers import Barrier, keep_off
from movecleaner.statespace.smoothing.model import fit_track
from movecleaner.tracks.sensors import is_argos
from movecleaner.tracks.track import Track

ELLIPSE_PROBABILITY = 0.95
# Successive Argos fixes share part of their error, which no fix that is left out can show. On
# animals that also carried GPS, it widens the ellipses by at least this.
SHARED_ARGOS_ERROR = 1.25
# Argos fixes cannot tell a brief trip from an error, however many are averaged. So an ellipse is
# at least LEAST_ERRORS times the error of the better fixes within about NEARBY_FIXES.
LEAST_ERRORS, NEARBY_FIXES = 2.0, 3.0
# A time in a gap gets no position if its ellipse is longer than the track or than VAGUEST_M, and
# also VAGUE_PER_FIX times the usual ellipse at a fix.
VAGUEST_M, VAGUE_PER_FIX = 500_000.0, 3.0
BATCH_TIMES = 100_000  # A prediction needs about a kilobyte for each of its times.


class TrackPath:
    """The model of a track's `believed` fixes. Times are seconds on its clock, in order."""

    def __init__(self, track: Track, errors: str, believed: Mask, restored: Mask) -> None:
        self.believed, self.track = believed, track.take(believed)
        radii_m = model.learned_radii_m(self.track)
        self._errors = model.stated_errors(self.track, radii_m)
        self.plane, self.fit = fit_track(self.track, errors, radii_m)
        # With long-tailed errors the path would skip any brief trip. So it is held to each GPS
        # fix, and to each Argos fix that a reviewer restored.
        of_argos_m = np.where(restored[believed], self._errors.scales_m, np.nan)
        of_argos_m *= model.SCALES_PER_RADIUS
        self.fit.hold(np.where(is_argos(self.track), of_argos_m, radii_m))

    @cached_property
    def widening(self) -> Widening:
        """The factors on the model's own standard deviations."""
        widening, argos = self.fit.widening(), is_argos(self.track)
        # Fixes that agree better than is usual for their class share more of their error.
        shortfall = np.mean(np.log(self._errors.scales_m / self.fit.median_errors()) * argos)
        shared = SHARED_ARGOS_ERROR ** argos.mean() * np.exp(max(shortfall, 0))
        return widening._replace(factors=widening.factors * shared)

    @cached_property
    def radius(self) -> float:
        """The size of the ellipses, in the model's standard deviations."""
        return self.widening.radius(ELLIPSE_PROBABILITY)

    @cached_property
    def _least_radii_m(self) -> Floats:
        # Fixes that were cleaned, or filtered by Argos, agree better than with the truth.
        errors_m = np.maximum(self.fit.median_errors(), self._errors.scales_m)
        nearby_m = gaussian_filter1d(errors_m**-2, NEARBY_FIXES) ** -0.5
        return LEAST_ERRORS * nearby_m * is_argos(self.track)

    def _swelling(self, time_s: Floats, covariances: Floats) -> Floats:
        """Return the factor, at least 1, that brings each ellipse to its least size."""
        least_m = np.interp(time_s, self.track.time_s, self._least_radii_m)
        return np.maximum(least_m / (self.radius * np.linalg.det(covariances) ** 0.25), 1.0)

    def nearest_fix(self, time_s: Floats) -> tuple[Ints, Floats]:
        """Return the believed fix that is nearest to each time, and how many seconds away it is."""
        known_s = self.track.time_s
        fix = ((known_s[1:] + known_s[:-1]) / 2).searchsorted(time_s)
        return fix, np.abs(time_s - known_s[fix])

    def likeliest(self, time_s: Floats) -> tuple[Floats, Floats]:
        """Return the states on the map, and each ellipse's semi-axes in metres and bearing."""
        states, ellipses = [], []
        for batch in np.array_split(time_s, -(-len(time_s) // max(BATCH_TIMES, len(self.track)))):
            posterior = self.fit.posterior(batch)
            to_ground = np.linalg.inv(self.plane.frames(posterior.states[:, ::2]))
            covariances = to_ground @ posterior.covariances() @ to_ground.mT
            variances, axes = np.linalg.eigh(covariances)
            radii = self.radius * self._swelling(batch, covariances)[:, None]
            bearing_deg = np.degrees(np.arctan2(axes[:, 0, 1], axes[:, 1, 1])) % 180
            ellipses.append(np.c_[radii * np.sqrt(variances[:, ::-1]), bearing_deg])
            states.append(posterior.states)
        return np.concatenate(states), np.concatenate(ellipses)

    def drawn(self, time_s: Floats, n_draws: int, rng: np.random.Generator) -> Iterator[Floats]:
        """Yield the states of random paths."""
        posterior = self.fit.posterior(time_s)
        swelling = self._swelling(time_s, posterior.covariances())
        for _ in range(n_draws):
            factors = self.widening.draw(rng, len(self.track))
            factor = (swelling * np.interp(time_s, self.track.time_s, factors))[:, None]
            yield posterior.states + factor * posterior.departure(rng)

    def is_vague(self, time_s: Floats, semi_major_m: Floats) -> Mask:
        """Return the times in gaps at which the fixes say next to nothing."""
        at_fixes_m = np.maximum(self.radius * self.fit.sd.max(axis=1), self._least_radii_m)
        span_m = float(np.linalg.norm(np.ptp(self.fit.positions, axis=0)))
        limit_m = max(min(span_m, VAGUEST_M), VAGUE_PER_FIX * np.median(at_fixes_m))
        in_gap = self.nearest_fix(time_s)[1] > self.track.typical_lag_s
        return in_gap & (semi_major_m > limit_m)

    def speeds_m_s(self, states: Floats) -> Floats:
        """Return the speed over the ground."""
        return np.linalg.norm(states[:, 1::2], axis=1) / self.plane.stretch(states[:, ::2])

    def routed(self, time_s: Floats, points: Floats, sizes_m: Floats, barrier: Barrier) -> Floats:
        """Return the points of a path, off the barrier. The times must include the fixes'."""
        at_fix = np.isin(time_s, self.track.time_s)
        return keep_off(points, at_fix, sizes_m, lambda at: barrier(*self.plane.degrees(at)))
