"""What a paper reports of the movement model: its parameters, and its residuals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from movecleaner.arrays import Ints
from movecleaner.statespace.judged import Judged
from movecleaner.statespace.methods import movement_methods
from movecleaner.statespace.smoothing.each import fit_each, tracks_to_smooth
from movecleaner.statespace.smoothing.path import ELLIPSE_PROBABILITY, TrackPath
from movecleaner.tracks.track import Track

GAUSSIAN_RADIUS = np.sqrt(-2 * np.log(1 - ELLIPSE_PROBABILITY))


@dataclass(frozen=True, eq=False)
class MovementFit:
    """What ``gdf.move.fit_movement()`` returns: the model behind ``smooth``.

    Attributes
    ----------
    tracks : DataFrame
        A row a track: ``fixes``, ``gross_errors`` (the outliers of a table that was not cleaned),
        ``persistence_s`` (how long a velocity lasts, 1 / beta), ``mean_speed_m_s`` (of the most
        likely path, at the fixes), ``widening`` (of the ellipses, over the model's own) and
        ``converged``.
    parameters : DataFrame
        Each track's ``estimate`` and ``se`` of each parameter, in metres and seconds. Axes 0
        and 1 are east and north, or an ellipse's long and short axis.
    residuals : DataFrame
        On the table's index: ``east`` and ``north``, the normal scores of each fix as forecast
        from those before it, and ``is_gross_error``.
    methods : str
        A paragraph for a paper, with its references.
    """

    tracks: pd.DataFrame
    parameters: pd.DataFrame
    residuals: pd.DataFrame
    methods: str = ""


def fit_movement(judged: Judged, errors: str, n_jobs: int | None) -> MovementFit:
    """Fit each track. See ``gdf.move.fit_movement``."""
    fits = fit_each(
        tracks_to_smooth(table := judged.table), judged, errors, _describe, n_jobs, None
    )
    residuals = pd.concat(fit.residuals for fit in fits).reindex(range(len(table)))
    residuals["is_gross_error"] = residuals["is_gross_error"].eq(True)
    return MovementFit(
        pd.concat(fit.tracks for fit in fits),
        pd.concat(fit.parameters for fit in fits),
        residuals.set_axis(table.index),
        movement_methods(len(fits), int(judged.left_out.sum()), errors),
    )


def _describe(track: Track, rows: Ints, path: TrackPath) -> MovementFit:
    fit = path.fit
    summary = {
        "fixes": len(track),
        "gross_errors": len(track) - len(path.track),
        "persistence_s": np.exp(-fit.log_beta),
        "mean_speed_m_s": path.speeds_m_s(fit.posterior(path.track.time_s).states).mean(),
        "widening": path.radius / GAUSSIAN_RADIUS,
        "converged": fit.converged,
    }
    parameters = fit.params.drop(["drift_0", "drift_1"])
    scores = fit.residuals(np.linalg.inv(path.plane.frames(fit.positions)).astype(float))
    residuals = pd.DataFrame(scores, rows[path.believed], ["east", "north"]).reindex(rows)
    return MovementFit(
        pd.DataFrame(summary, pd.Index([track.id], name="track_id")),
        pd.concat({track.id: parameters}, names=["track_id", "parameter"]),
        residuals.assign(is_gross_error=~path.believed),
    )
