"""ROAMS for a table of fixes: the grid, the map and the unit are chosen here."""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Floats, Ints, Mask, runs
from movecleaner.checks import step_microseconds
from movecleaner.citations import PACKAGE, counted, left_out, with_references
from movecleaner.errors import ConvergenceWarning, InputError, TrackWarning
from movecleaner.statespace import figures
from movecleaner.statespace.fits import Fit, minimise
from movecleaner.statespace.judged import Judged
from movecleaner.statespace.roams import fit_roams, warn_if_unsettled
from movecleaner.statespace.smoothing.model import Plane
from movecleaner.tables import columns
from movecleaner.tracks.regularize import regularize
from movecleaner.tracks.splitting import split_tracks
from movecleaner.tracks.track import Track
from movecleaner.wording import say_duration

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The published rule depends on the unit. In its case studies, in degrees, a long step measures
# about this much, so every track is measured in the unit that makes it so.
LONG_STEP, LONG_QUANTILE = 0.4, 0.75
MAX_SLOTS = 200_000  # More would take minutes, and mean a mistaken step.
# The published rule predicts from the last fix that it kept, so it flags a whole flight. A run of
# flags is travel unless, like a block, it begins and ends with a jump this many times its steps.
TRAVEL_FIXES, JUMP_RATIO = 3, 3.0
FEWEST_TRAVEL, TRAVEL_SHARE = 5, 0.01  # Fewer flags on travel than this are no cause to warn.


class TrackRoams:
    """What ``gdf.move.fit_roams()`` returns.

    Attributes
    ----------
    step : Timedelta
    flagged : Series of bool
        On the table's index: the outliers. A fix that lost its slot to a nearer one is not judged.
    converged : bool
    methods : str
        A paragraph for a paper, with its references.
    fits : RoamsPath
        The published method's fit at each penalty, on a map whose unit is `unit_m` metres.
        `flagged` has the best one's flags, without travel, and with those of any first cleaning.
    """

    def __init__(
        self, judged: Judged, step: Any, n_lambdas: int, target_share: float | None
    ) -> None:
        track, rows = _only_track(table := judged.table)
        usual = pd.Timedelta(seconds=max(round(track.typical_lag_s), 1))
        self.step = usual if step is None else pd.Timedelta(step_microseconds(step), "us")
        self._plane, self._crs = Plane(track), table.crs
        # The model starts on its first row, so that one must be no gross error.
        first = int(judged.left_out[rows].argmin())
        self._times, fixes, points_m = self._on_grid(track.take(np.arange(first, len(track))))
        steps_m = np.linalg.norm(np.diff(points_m, axis=0), axis=1)
        if not len(steps_m := steps_m[steps_m > 0]):
            raise InputError(f"No two fixes are {self.step} apart and differ. Give a longer step.")
        self.unit_m = float(np.quantile(steps_m, LONG_QUANTILE)) / LONG_STEP
        # It may be refitted.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.fits = fit_roams(
                points_m / self.unit_m, None, n_lambdas, target_share=target_share
            )
        known, restored = (
            (fixes >= 0) & mask[rows[first + fixes]] for mask in (judged.left_out, judged.restored)
        )
        flagged = self.fits.best.flagged | known
        travel = _travel(points_m, flagged) & ~known & (target_share is None)
        flagged &= ~travel
        n_travel = int(travel.sum())
        on_travel = f"We kept {counted(n_travel, 'fix')} of travel that the published rule flagged."
        if n_travel >= max(FEWEST_TRAVEL, TRAVEL_SHARE * len(track)):
            if n_travel > flagged.sum():  # The rule has fitted rest alone, so trust no flag of it.
                flagged, on_travel = known, f"{on_travel} We lifted its other flags too."
            warnings.warn(
                f"{track.id}: one random walk does not suit an animal that both rests and travels. "
                f"{on_travel} The parameters average the two; fit_hmm() tells them apart.",
                TrackWarning,
                stacklevel=3,
            )
        flagged = flagged & ~restored
        self._fit: Fit = self.fits.best
        if np.array_equal(flagged, self._fit.flagged):
            warn_if_unsettled(self.fits.best)
        else:
            self._fit = replace(minimise(self._fit.y, self._fit.model, flagged), filter="fut")
        self.converged, self._name = self._fit.converged, track.id
        outliers = np.r_[np.flatnonzero(judged.left_out[rows]), first + fixes[flagged]]
        self.flagged = pd.Series(np.isin(np.arange(len(table)), rows[outliers]), table.index)
        choice = "by BIC" if target_share is None else f"to flag about {target_share:.1%} of them"
        lasting, n_flagged = say_duration(self.step.total_seconds()), int(self.flagged.sum())
        sentences = [
            f"With {PACKAGE}, we fitted a first-difference correlated random walk (Jonsen et al. "
            f"2005) to the fixes nearest to each step of {lasting}, by robust outlier-adjusted "
            f"mean-shift estimation (ROAMS; Shankar et al. 2025). Its penalty was chosen {choice}.",
            left_out(int(judged.left_out.sum())),
            n_travel and on_travel,
            f"The parameters were estimated without {counted(n_flagged, 'outlier')} in all.",
        ]
        self.methods = with_references(sentences)

    def __repr__(self) -> str:
        return f"<TrackRoams {self._name!r}: {self.flagged.sum():,} flagged, step {self.step}>"

    @property
    def parameters(self) -> pd.DataFrame:
        """The classical and the robust estimates. Variances are in square metres; x is east."""
        fits = {"classical": self.fits.classical, "roams": self._fit}
        table = pd.DataFrame({name: fit.named_params for name, fit in fits.items()})
        return table.mul(np.where(table.index == "phi", 1.0, self.unit_m**2), axis="index")

    @property
    def path(self) -> gpd.GeoDataFrame:
        """The robust path at each step, in the table's CRS. ``is_gap`` marks steps with no fix."""
        fit = self._fit
        return gpd.GeoDataFrame(
            {"track_id": self._name, "timestamp": self._times, "is_gap": np.isnan(fit.y[:, 0])},
            geometry=gpd.points_from_xy(*self._degrees(fit.smooth().path).T, crs=4326),
        ).to_crs(self._crs)

    def plot(self) -> "Figure":
        """Draw the fixes, the outliers, and the classical and the robust path on one map."""
        fits = {"classical": self.fits.classical, "robust": self._fit}
        paths = {name: self._degrees(fit.smooth().path) for name, fit in fits.items()}
        return figures.plot_fit(self._degrees(self._fit.y), paths, self._fit.flagged, degrees=True)

    def plot_forecast(self, later: gpd.GeoDataFrame) -> "Figure":
        """Draw new fixes of the animal, and each one's forecast from the new fixes before it."""
        times, _, points_m = self._on_grid(_only_track(later)[0])
        forecast = self._fit.forecast(points_m / self.unit_m)
        labels = ["East (km)", "North (km)"]
        return figures.plot_forecast(forecast, self.unit_m / 1000, labels=labels, times=times.array)

    def _degrees(self, points: Floats) -> Floats:
        return np.column_stack(self._plane.degrees(points * self.unit_m))

    def _on_grid(self, track: Track) -> tuple[pd.Series, Ints, Floats]:
        """Return each slot's time, its fix (or -1), and that fix's place on the map (or NaN)."""
        if (n_slots := np.ptp(track.time_s) / self.step.total_seconds()) > MAX_SLOTS:
            raise InputError(
                f"A step of {self.step} makes {n_slots:,.0f} slots, and the limit is "
                f"{MAX_SLOTS:,}. Give a longer step, or use the detector movecleaner.Roams."
            )
        times = pd.to_datetime(track.time_us, unit="us", utc=True)
        fixes = gpd.GeoDataFrame(
            {"track_id": track.id, "timestamp": times, "row": np.arange(len(track))},
            geometry=gpd.points_from_xy(track.lon, track.lat, crs=4326),
        )
        grid = regularize(fixes, self.step, keep="nearest")
        fix = grid["row"].fillna(-1).to_numpy(int)
        points_m = self._plane.project(track.lon, track.lat)[fix]
        return columns.utc_times(grid), fix, np.where(fix[:, None] < 0, np.nan, points_m)


def _travel(points: Floats, flagged: Mask) -> Mask:
    """Return the flagged rows that the track goes on from, or that it reached step by step."""
    seen, travel = np.flatnonzero(~np.isnan(points[:, 0])), np.zeros_like(flagged)
    # Beyond the ends all is NaN, which shows no travel.
    places = np.pad(points[seen], ((1, 1), (0, 0)), constant_values=np.nan)
    for start, stop in zip(*runs(flagged[seen]), strict=True):
        way = places[start : stop + 2]
        arrival, *within, departure = np.linalg.norm(np.diff(way, axis=0), axis=1)
        if stop - start >= TRAVEL_FIXES:
            is_travel = np.fmin(arrival, departure) < JUMP_RATIO * max(within)
        else:
            is_travel = np.linalg.norm(way[-1] - way[0]) > np.minimum(arrival, departure)
        travel[seen[start:stop]] = is_travel
    return travel


def _only_track(table: gpd.GeoDataFrame) -> tuple[Track, Ints]:
    study = split_tracks(table)
    if len(study.tracks) != 1:
        raise InputError(
            f"ROAMS fits one animal, and the table has usable fixes of {len(study.tracks)}. "
            "Select one, as in gdf[gdf.move.track_id == name]."
        )
    if len(study.tracks[0]) < 2:
        raise InputError("The track has one fix, so there is no movement to fit.")
    return study.tracks[0], study.rows[0]
