"""`train`: teach the model with a user's own tests of tags, tracks and review choices."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.checks import check_count
from movecleaner.cleaning.cascade import Cascade
from movecleaner.cleaning.overrides.choices import UNTIL, checked_choices
from movecleaner.cleaning.overrides.matching import find_choices
from movecleaner.cleaning.run import judge_table
from movecleaner.cleaning.run_record import record_of_rows
from movecleaner.errors import InputError
from movecleaner.io.files import PathLike
from movecleaner.io.read.inputs import load_inputs
from movecleaner.io.read.load import read
from movecleaner.io.write.replacing import writing
from movecleaner.learning.calibration import tag_errors
from movecleaner.learning.simulator import SHORTEST_FIXES
from movecleaner.learning.tags import TagErrors
from movecleaner.learning.teaching import N_TRACKS, Lessons, Reviewed, teach
from movecleaner.tables.verdicts import Status, without_verdicts
from movecleaner.tracks.sensors import is_coarse
from movecleaner.tracks.splitting import split_tracks
from movecleaner.tracks.track import Track
from movecleaner.weighing.model import Model, shipped_model

Fixes: TypeAlias = gpd.GeoDataFrame | PathLike | Sequence[PathLike]

FEWEST_SIMULATED = 100
GAIN = 0.01  # In average precision. Another seed makes as much difference.

logger = logging.getLogger("movecleaner")


@dataclass(frozen=True, eq=False, repr=False)
class TaughtModel(Model):
    """What `train` returns. Give it, or its file, to ``clean_track(model=...)``.

    Attributes
    ----------
    scores : DataFrame
        Of the ``shipped`` and the ``taught`` model, on the third of the data that was held back.
    """

    scores: pd.DataFrame

    def save(self, path: PathLike, overwrite: bool = False) -> Path:
        """Write the weights, and return the path. The file holds none of your data."""
        with writing(path, overwrite) as draft:
            self.write(draft)
        return Path(path).expanduser()


def train(
    tracks: Fixes,
    calibration: Fixes | None = None,
    overrides: pd.DataFrame | PathLike | Sequence[PathLike] | None = None,
    deployments: pd.DataFrame | PathLike | None = None,
    deployment_options: Mapping[str, Any] | None = None,
    n_simulated: int = N_TRACKS,
    random_state: int = 0,
    n_jobs: int = 1,
) -> TaughtModel:
    """Go on fitting the shipped model to your GPS tags and animals. It takes about a minute.

    Parameters
    ----------
    tracks : GeoDataFrame or path
        Your animals' raw tracks, which show how they move.
    calibration : GeoDataFrame or path, optional
        Raw fixes of the same make of tag at rest, with their quality columns. The site is in
        ``true_lon`` and ``true_lat``, or else is the median of each tag and ``site``.
    overrides : path, list of paths or DataFrame, optional
        Your choices on `tracks`, from the review page. Those of single fixes teach.
    deployments : path or DataFrame, optional
        As in `clean_track`.
    deployment_options : dict, optional
        How to read that sheet, as in `clean_track`.
    n_simulated : int
        How many tracks to simulate from all that.
    random_state : int
        The same seed and data give the same model.
    n_jobs : int
        How many cores to use; -1 uses all.

    Returns
    -------
    TaughtModel
        With its ``scores`` beside those of the shipped model, and ``save``.

    Examples
    --------
    >>> lat = np.where(np.arange(400) % 50 == 7, 47.004, 47.0)
    >>> tests = gdf.set_geometry(gpd.points_from_xy([8.0] * 400, lat, crs=4326))
    >>> model = mc.train(gdf, calibration=tests, n_simulated=100)
    >>> model.scores.index.tolist()
    ['shipped', 'taught']
    >>> len(gdf.move.clean_track(model=model.save("our_tags.npz")))
    399
    """
    check_count("n_simulated", n_simulated, least=FEWEST_SIMULATED)
    check_count("random_state", random_state, least=0)
    errors = None if calibration is None else _errors(_table(calibration))
    good, reviewed = _study(_table(tracks), overrides, deployments, deployment_options, n_jobs)
    if good and errors is None and not any((one.keep | one.remove).any() for one in reviewed):
        raise InputError(
            "Tracks alone do not say which fixes are wrong. Give tests of the tags as calibration, "
            "or overrides with choices of single fixes."
        )
    reported = {name for track in good for name in track.quality}
    if good and errors and (lacking := sorted(errors.quality.keys() - reported)):
        logger.warning(
            f"The tests report {', '.join(lacking)}, which the tracks lack. The scores hold only "
            "for tracks that have those columns too."
        )
    lessons = Lessons(good, errors, reviewed)
    model, scores = teach(shipped_model(), lessons, n_simulated, random_state, n_jobs)
    shipped, taught = scores["average_precision"]
    if np.isnan(taught):
        logger.warning(
            "The part that was held back has no gross errors, so nothing shows that the taught "
            "model is better. Give tests with errors of over 200 m, or keep the shipped one."
        )
    elif taught <= shipped + GAIN:
        logger.warning(
            "On the part that was held back, the taught model ranks errors no better than the "
            "shipped one. Unless its other scores show a gain, keep to the shipped one."
        )
    return TaughtModel(
        model.screen, model.judge, model.radius, scores, taught_from=model.taught_from
    )


def _table(fixes: Fixes) -> gpd.GeoDataFrame:
    return fixes if isinstance(fixes, pd.DataFrame) else read(fixes)


def _errors(tests: gpd.GeoDataFrame) -> TagErrors:
    n_found = (record_of_rows(tests) or {}).get("counts", {}).get("outlier", 0)
    if n_found > np.sum(tests.get("is_outlier", 0)):
        raise InputError(
            "The tests have been cleaned, and so have lost the errors that teach. "
            "Give them as they came from the tags."
        )
    if "argos_class" in (errors := tag_errors(tests)).quality:
        raise InputError("The tests have Argos classes. Only the errors of GPS can be taught.")
    return errors


def _study(
    table: gpd.GeoDataFrame,
    overrides: object,
    deployments: object,
    deployment_options: Mapping[str, Any] | None = None,
    n_jobs: int = 1,
) -> tuple[list[Track], list[Reviewed]]:
    """Return the GPS fixes that cleaning keeps, and the tracks with choices of single fixes."""
    inputs = load_inputs(table, None, overrides, deployments, deployment_options)
    judged = judge_table(table, Cascade(), off_animal=True, quiet=True, n_jobs=n_jobs, **inputs)
    status = judged["fix_status"].cat.codes.to_numpy()
    keep = remove = by_period = np.zeros(len(judged), dtype=bool)
    if (choices := inputs["overrides"]) is not None:
        is_single = checked_choices(choices)[UNTIL].isna().to_numpy()
        keep, remove, *_ = find_choices(judged, choices[is_single], status)
        by_period = find_choices(judged, choices[~is_single], status).remove
    # A period may go for any reason, such as a trap or a journey by car, and so teaches nothing.
    set_aside = np.where(status > Status.outlier, status, by_period * Status.off_animal)
    study = split_tracks(without_verdicts(judged), set_aside=set_aside.astype(np.int8))
    good, reviewed = [], []
    for whole, rows in zip(study.tracks, study.rows, strict=True):
        track = replace(whole, own_columns=None)  # Workers need no more of the table.
        is_kept = status[rows] == Status.kept
        if np.count_nonzero(is_good := is_kept & ~is_coarse(track)) >= SHORTEST_FIXES:
            good.append(track.take(is_good))
            reviewed.append(Reviewed(track, remove[rows] & ~is_kept, keep[rows] & is_kept))
    return good, reviewed
