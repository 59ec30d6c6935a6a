"""``gdf.move``: signatures and documentation. Each body forwards to the layer that does the work.

Those layers are imported when called, which keeps ``import movecleaner`` quick.
"""

from __future__ import annotations

import json
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from movecleaner.errors import InputError
from movecleaner.tracks import columns, verdicts

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from numpy.typing import ArrayLike

    from movecleaner.cascade.consensus import Rule
    from movecleaner.detectors.base import Detector


@pd.api.extensions.register_dataframe_accessor("move")
class MoveAccessor:
    """Tracks in an ordinary GeoDataFrame of points, one fix a row.

    The table may hold many animals, in any order and any CRS. No method changes it.
    """

    def __init__(self, table: GeoDataFrame) -> None:
        self._table = table

    @property
    def time(self) -> pd.Series:
        """Each row's time in UTC. Times without a zone are taken to be in UTC."""
        return columns.utc_times(self._table)

    @property
    def track_id(self) -> pd.Series:
        """Each row's track. A table without a track column holds one track."""
        return columns.track_ids(self._table)

    @property
    def provenance(self) -> dict[str, Any]:
        """The version, settings, learned limits, counts and remarks of this table's run."""
        if verdicts.PROVENANCE not in self._table.attrs:
            raise InputError(
                "This table has no record of a run. It is on the result of clean_track, "
                "and some pandas operations, such as a merge, drop it."
            )
        return json.loads(self._table.attrs[verdicts.PROVENANCE])

    def set_columns(
        self, time: Hashable | None = None, track: Hashable | None = None
    ) -> GeoDataFrame:
        """Name the time and track columns, where they are not recognised.

        Parameters
        ----------
        time, track : str, optional
            The names of the columns.

        Returns
        -------
        GeoDataFrame
            The same table, remembering the names.

        Examples
        --------
        >>> birds = gdf.rename(columns={"track_id": "ring"}).move.set_columns(track="ring")
        >>> birds.move.track_id.name
        'ring'
        """
        return columns.with_roles(self._table, time=time, track=track)

    def steps(self) -> pd.DataFrame:
        """Measure the step from each fix to the next.

        Returns
        -------
        DataFrame
            On the table's index: ``distance`` (m), ``time_lag`` (s), ``speed`` (m/s), ``azimuth``
            (radians clockwise from north) and ``turn_angle`` (radians, positive to the right).
            Rows that are unusable, or were not kept, are skipped and hold NaN.

        Examples
        --------
        >>> float(gdf.move.steps()["time_lag"].median())
        600.0
        """
        from movecleaner.tracks.describe import steps

        return steps(self._table)

    def summary(self) -> pd.DataFrame:
        """Describe each track.

        Returns
        -------
        DataFrame
            A row a track: counts of rows (with the outliers by class, if the table holds
            verdicts), then the start, end, median lag, distance and speeds of the kept fixes.

        Examples
        --------
        >>> gdf.move.summary()["rows"].to_dict()
        {'ada': 200, 'bo': 200}
        """
        from movecleaner.tracks.describe import summary

        return summary(self._table)

    def to_lines(self) -> GeoDataFrame:
        """Join each track's usable, kept fixes into a line, split at the antimeridian.

        Returns
        -------
        GeoDataFrame
            A row for each track of two or more fixes, in the table's CRS.

        Examples
        --------
        >>> gdf.move.to_lines()["track_id"].tolist()
        ['ada', 'bo']
        """
        from movecleaner.tracks.lines import to_lines

        return to_lines(self._table)

    def clean_track(
        self,
        detectors: Sequence[Detector] | None = None,
        consensus: str | Rule = "class_aware",
        v_max: float | Mapping[Any, float] | None = None,
        mass: float | Mapping[Any, float] | None = None,
        mode: str | Mapping[Any, str] | None = None,
        state: Hashable | ArrayLike | None = None,
        reference: GeoDataFrame | None = None,
        overrides: pd.DataFrame | None = None,
        remove: bool = True,
        n_jobs: int | None = None,
    ) -> GeoDataFrame:
        """Remove the outliers and the unusable rows of every track.

        Parameters
        ----------
        detectors : sequence of Detector, optional
            By default `SpeedCap`, `Bridge`, `Detour`, `JointProbability` and `GpsQuality`.
        consensus : str or callable
            How flags become verdicts: ``"class_aware"``, ``"strict"``, ``"majority"``, ``"any"``,
            ``"weighted_evidence"``, or a function from `Evidence` to a boolean array.
        v_max : float or mapping of track to float, optional
            A top speed in metres a second. It tightens the learned reach, and never loosens it.
        mass : float or mapping of track to float, optional
            Body mass in kilograms, from which a top speed is derived.
        mode : {"flying", "running", "swimming"} or mapping of track to these, optional
            How the animal moves. Needed with `mass`.
        state : str or array-like, optional
            Each row's behavioural state, or its column. Thresholds are learned for each state.
        reference : GeoDataFrame, optional
            Tracks to learn from, in place of each track itself.
        overrides : DataFrame, optional
            A reviewer's choices, which outrank everything else: the columns ``track_id``,
            ``timestamp``, ``lon``, ``lat`` and ``action`` (``keep`` or ``remove``).
        remove : bool
            If false, return every row, with the verdict columns.
        n_jobs : int, optional
            How many tracks to clean at once; -1 uses every core. The result is the same.

        Returns
        -------
        GeoDataFrame
            The kept rows, in their own order, with their own index and columns.

        Examples
        --------
        >>> len(gdf), len(gdf.move.clean_track())
        (400, 399)
        >>> judged = gdf.move.clean_track(remove=False)
        >>> judged.loc[judged["is_outlier"], "outlier_reason"].item()
        "56 km in 10 min; this track's limit is ..."
        """
        from movecleaner.cascade.cascade import Cascade
        from movecleaner.cascade.run import judge_table

        return judge_table(
            self._table,
            Cascade(detectors, consensus, v_max, mass, mode),
            state=state,
            reference=reference,
            overrides=overrides,
            remove=remove,
            n_jobs=n_jobs,
        )

    def flag_outliers(
        self, detector: Detector | None = None, reference: GeoDataFrame | None = None
    ) -> GeoDataFrame:
        """Run one detector, once, and remove nothing.

        Parameters
        ----------
        detector : Detector, optional
            By default `JointProbability`.
        reference : GeoDataFrame, optional
            Tracks to learn from, in place of each track itself.

        Returns
        -------
        GeoDataFrame
            Every row, with the verdict columns. ``outlier_score`` is the detector's own score.

        Examples
        --------
        >>> int(gdf.move.flag_outliers(mc.Bridge())["is_outlier"].sum())
        1
        """
        from movecleaner.cascade.run import judge_table
        from movecleaner.detectors.joint_probability import JointProbability

        detector = JointProbability() if detector is None else detector
        return judge_table(self._table, detector, reference=reference)

    def kept(self) -> GeoDataFrame:
        """Select the kept rows of a table with verdicts.

        Returns
        -------
        GeoDataFrame
            Those rows, with all their columns.

        Examples
        --------
        >>> len(gdf.move.clean_track(remove=False).move.kept())
        399
        """
        verdicts.require_verdicts(self._table, "kept()")
        return self._table[verdicts.is_kept(self._table)]
