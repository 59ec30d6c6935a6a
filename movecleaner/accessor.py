"""``gdf.move``: signatures and documentation. Each body forwards to the layer that does the work.

Those layers are imported when called, which keeps ``import movecleaner`` quick.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import pandas as pd

from movecleaner.errors import InputError
from movecleaner.tables import columns, verdicts

if TYPE_CHECKING:
    from datetime import timedelta
    from os import PathLike
    from pathlib import Path

    from geopandas import GeoDataFrame
    from matplotlib.figure import Figure
    from numpy.typing import ArrayLike

    from movecleaner.behaviour.track_model import TrackHmm
    from movecleaner.cleaning.consensus import Rule
    from movecleaner.detectors.base import Detector
    from movecleaner.evaluation.comparison import Comparison, Method
    from movecleaner.statespace.smoothing.report import MovementFit
    from movecleaner.statespace.track_roams import TrackRoams
    from movecleaner.tracks.track import Track
    from movecleaner.weighing.model import Model

    FilePath: TypeAlias = str | PathLike[str]


@pd.api.extensions.register_dataframe_accessor("move")
class MoveAccessor:
    """Tracks in an ordinary GeoDataFrame of points, one fix a row.

    The table may hold many animals, in any order and any CRS. No method changes it.
    """

    def __init__(self, table: GeoDataFrame) -> None:
        self._table = table

    def __repr__(self) -> str:
        from movecleaner.study.overview import overview_text

        return overview_text(self._table)

    def _repr_html_(self) -> str:
        from movecleaner.study.overview import overview_html

        return overview_html(self._table)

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
        """The version, settings, learned limits, counts and remarks of the run, for these rows."""
        from movecleaner.cleaning.run_record import record_of_rows

        if (record := record_of_rows(self._table)) is None:
            raise InputError(
                "This table has no record of a run. It is on the result of clean_track, "
                "and some pandas operations, such as a merge, drop it. Use gdf.move.join()."
            )
        return record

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

    def join(self, metadata: pd.DataFrame | FilePath, on: Hashable | None = None) -> GeoDataFrame:
        """Add what you know of each animal to its fixes. Unlike a merge, it keeps the provenance.

        Parameters
        ----------
        metadata : DataFrame or path
            A row for each animal.
        on : str, optional
            Its column of the animals' names. By default, the one that names the most tracks.

        Returns
        -------
        GeoDataFrame
            The same rows, in the same order, with the new columns.

        Examples
        --------
        >>> import pandas as pd
        >>> birds = pd.DataFrame({"animal": ["ada", "bo"], "sex": ["f", "m"]})
        >>> gdf.move.join(birds)["sex"].value_counts().to_dict()
        {'f': 200, 'm': 200}
        """
        from movecleaner.io.read.metadata import join_metadata

        return join_metadata(self._table, metadata, on)

    def to_movingpandas(self) -> Any:
        """Return the usable, kept fixes as MovingPandas' trajectories, with their times in UTC.

        It needs the extra ``movecleaner[movingpandas]``.

        Returns
        -------
        movingpandas.TrajectoryCollection
            A trajectory for each animal with two fixes or more.

        Examples
        --------
        >>> len(gdf.move.to_movingpandas())
        2
        """
        from movecleaner.io.write.layouts import to_movingpandas

        return to_movingpandas(self._table)

    def tracks(self) -> list[Track]:
        """Return each animal's usable, kept fixes as a `Track`: what a detector is given.

        Examples
        --------
        >>> gdf.move.tracks()
        [<Track 'ada': 200 fixes>, <Track 'bo': 200 fixes>]
        """
        from movecleaner.tracks.splitting import split_tracks

        return split_tracks(self._table).tracks

    def _one_path_each(self) -> GeoDataFrame:
        """Return the table, unless it holds several draws, which would pass for repeated fixes."""
        table = self._table
        if {"draw", "nearest_fix_s"} <= set(table.columns) and table["draw"].nunique() > 1:
            raise InputError(
                "This table holds several draws of each path. Take them one at a time, with "
                'table.groupby("draw").'
            )
        return table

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
        from movecleaner.tracks.steps import steps

        return steps(self._one_path_each())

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
        from movecleaner.study.summary import summary

        return summary(self._one_path_each())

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
        from movecleaner.study.lines import to_lines

        return to_lines(self._one_path_each())

    def clean_track(
        self,
        detectors: Sequence[Detector] | None = None,
        consensus: str | Rule = "class_aware",
        v_max: float | Mapping[Any, float] | None = None,
        mass: float | Mapping[Any, float] | None = None,
        mode: str | Mapping[Any, str] | None = None,
        state: Hashable | ArrayLike | None = None,
        reference: GeoDataFrame | FilePath | None = None,
        overrides: pd.DataFrame | FilePath | Sequence[FilePath] | None = None,
        remove: bool = True,
        n_jobs: int | None = None,
        deployments: pd.DataFrame | FilePath | None = None,
        deployment_options: Mapping[str, Any] | None = None,
        off_animal: bool = True,
        max_p_error: float = 0.6,
        pool_by: Hashable | None = None,
        model: Model | FilePath | None = None,
    ) -> GeoDataFrame:
        """Remove the outliers and the unusable rows of every track.

        Parameters
        ----------
        detectors : sequence of Detector, optional
            By default, `default_detectors()`. Add `Limit` and `Area` to it for a study's protocol.
        consensus : str or callable
            How flags become verdicts: ``"class_aware"``, ``"strict"``, ``"majority"``, ``"any"``,
            ``"weighted_evidence"``, or a function from `Evidence` to a boolean array.
        v_max : float or mapping of track to float, optional
            A top speed in metres a second. It only adds to what is removed without it.
        mass : float or mapping of track to float, optional
            Body mass in kilograms, from which a top speed is derived.
        mode : {"flying", "running", "swimming"} or mapping of track to these, optional
            How the animal moves. Needed with `mass`.
        state : str or array-like, optional
            Each row's behavioural state, or its column. Thresholds are learned for each state.
            With a `reference`, a column of both tables.
        reference : GeoDataFrame or path, optional
            Tracks to learn from, in place of each track itself.
        overrides : path, list of paths or DataFrame, optional
            A reviewer's choices, which outrank everything else, as the review page saves them:
            the columns ``track_id``, ``timestamp``, ``lon``, ``lat`` and ``action`` (``keep`` or
            ``remove``). A period has no position, and ends at ``until``. ``deploy-on`` and
            ``deploy-off`` set a deployment's dates. Later choices win.
        remove : bool
            If false, return every row, with the verdict columns.
        n_jobs : int, optional
            How many tracks to clean at once; -1 uses every core. The result is the same.
        deployments : path or DataFrame, optional
            Movebank's reference data, a field team's sheet, or the result of `find_deployments`.
            Fixes outside its times get the status ``outside_deployment``, and its other columns
            are added to the fixes. A tag that was on two animals becomes two tracks.
        deployment_options : mapping, optional
            Arguments of `read_deployments` for that sheet, such as ``{"tz": "Europe/Berlin"}``.
        off_animal : bool
            Set aside the fixes that were clearly made before release, or after the tag came off,
            with the status ``off_animal``. Tracks that `deployments` lists are not searched.
        max_p_error : float
            A fix goes if its ``p_error``, the probability of a gross error, is above this.
        pool_by : str, optional
            A column such as the species. The animals of each group are learned from together.
        model : path or the result of `train`, optional
            A model that was taught with your own tags, in place of the shipped one.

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
        '...56 km...'
        """
        from movecleaner.cleaning.cascade import Cascade
        from movecleaner.cleaning.run import judge_table
        from movecleaner.io.read.inputs import load_inputs
        from movecleaner.weighing.model import open_model

        cascade = Cascade(detectors, consensus, v_max, mass, mode, max_p_error, open_model(model))
        inputs = load_inputs(self._table, reference, overrides, deployments, deployment_options)
        inputs |= {"off_animal": bool(off_animal), "pool_by": pool_by}
        return judge_table(
            self._table, cascade, state=state, remove=remove, n_jobs=n_jobs, **inputs
        )

    def find_deployments(self) -> pd.DataFrame:
        """Propose when each tag was on its animal. Edit the table, and give it as ``deployments=``.

        Returns
        -------
        DataFrame
            A row a track: ``track_id``, and the first and last fix on the animal as ``start`` and
            ``end``, blank where nothing shows one. Each has a ``_kind`` (``transport``, ``still``
            or ``silent``), a ``_reason``, and ``_is_clear``: whether `clean_track` acts on it
            by default.

        Examples
        --------
        >>> proposed = gdf.move.find_deployments()
        >>> proposed["track_id"].tolist(), bool(proposed["end"].isna().all())
        (['ada', 'bo'], True)
        """
        from movecleaner.deployments.proposals import find_deployments

        return find_deployments(self._table)

    def quality(self) -> pd.DataFrame:
        """Say how good each animal's data are, and what cleaning did to them.

        The table must hold verdicts, from ``clean_track(remove=False)``.

        Returns
        -------
        DataFrame
            A row an animal: ``days_tracked``, ``schedule_s``, ``fix_success``, ``longest_gap_s``,
            ``typical_error_m``, the shares removed, ``doubtful`` fixes, and ``path_km`` and
            ``area_km2`` before and after cleaning. Sort by ``concern``, from 0 to 1, for the
            animals that most need a look; ``look_at`` says why, and ``remarks`` holds all remarks.

        Examples
        --------
        >>> quality = gdf.move.clean_track(remove=False).move.quality()
        >>> quality["outliers"].to_dict(), quality["concern"].idxmax()
        ({'ada': 1, 'bo': 0}, 'ada')
        """
        from movecleaner.study.quality import quality

        return quality(self._table)

    def status(
        self, as_of: Any = None, waypoints: FilePath | None = None, overwrite: bool = False
    ) -> pd.DataFrame:
        """Say what each tag of a running study is doing. The table must hold verdicts.

        Parameters
        ----------
        as_of : str or datetime, optional
            The time to report on, such as ``"2024-05-17"`` (UTC) or ``"now"``. By default, that of
            the study's latest fix.
        waypoints : path, optional
            A GPX file in which to write the places, for a handheld GPS.
        overwrite : bool
            Replace that file if it exists.

        Returns
        -------
        DataFrame
            A row an animal, those that need a visit first: ``status`` (``stationary``, ``silent``,
            ``moving`` or ``ended``), ``since``, ``last_fix``, the place as ``lon``, ``lat`` and
            ``error_m``, ``fix_success``, any ``battery`` and ``mortality``, and the ``evidence``.

        Examples
        --------
        >>> gdf.move.clean_track(remove=False).move.status()["status"].to_dict()
        {'ada': 'moving', 'bo': 'moving'}
        """
        from movecleaner.io.write.xml import write_waypoints
        from movecleaner.study.status import status

        found = status(self._table, as_of)
        if waypoints is not None:
            write_waypoints(found, waypoints, overwrite)
        return found

    def changes(self, earlier: GeoDataFrame | FilePath) -> GeoDataFrame:
        """List what differs from an earlier cleaning. Both must hold verdicts.

        Parameters
        ----------
        earlier : GeoDataFrame or path
            The earlier result, or its export.

        Returns
        -------
        GeoDataFrame
            A row a fix: its ``change`` (``now_removed``, ``now_kept``, ``gone`` or ``new``),
            ``track_id``, ``timestamp``, ``fix_status``, ``earlier_status`` and ``outlier_reason``.

        Examples
        --------
        >>> earlier = gdf[:-3].move.clean_track(remove=False)
        >>> gdf.move.clean_track(remove=False).move.changes(earlier)["change"].tolist()
        ['new', 'new', 'new']
        """
        from movecleaner.io.read.load import read_whole
        from movecleaner.study.changes import changes

        table = earlier if isinstance(earlier, pd.DataFrame) else read_whole([earlier])
        return changes(self._table, table)

    def plot_quality(self) -> Figure:
        """Draw the study: a line for each animal over time, with gaps, removals and deployment.

        The table must hold verdicts. Of over 60 animals, those that most need a look are drawn.

        Examples
        --------
        >>> gdf.move.clean_track(remove=False).move.plot_quality().savefig("study.png")
        """
        from movecleaner.study.figure import plot_quality

        return plot_quality(self._table)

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
        from movecleaner.cleaning.run import judge_table
        from movecleaner.detectors.joint_probability import JointProbability

        detector = JointProbability() if detector is None else detector
        return judge_table(self._table, detector, reference=reference)

    def sequential_outliers(
        self,
        reference: GeoDataFrame | None = None,
        scan: Literal["forward-backward", "greedy", "random"] = "forward-backward",
        n_random: int = 10,
        autodiff_alpha: float = 0.5,
        threshold: float | None = None,
        max_skip: int = 100,
        time_normalize: bool = True,
        anchor_corruption_threshold: float | None = 0.3,
        random_state: int = 0,
    ) -> GeoDataFrame:
        """Scan each track from a good anchor: `flag_outliers` with a `Sequential` detector.

        The parameters are those of `Sequential`, and the `reference` of `flag_outliers`.

        Returns
        -------
        GeoDataFrame
            Every row, with the verdict columns and ``seq_joint_prob``, the probability density of
            the step to each fix.

        Examples
        --------
        >>> int(gdf.move.sequential_outliers()["seq_joint_prob"].idxmin())
        50
        """
        from movecleaner.detectors.sequential import Sequential

        detector = Sequential(
            scan,
            n_random,
            autodiff_alpha,
            threshold,
            max_skip,
            time_normalize,
            anchor_corruption_threshold,
            random_state,
        )
        return self.flag_outliers(detector, reference)

    def persistence(self, scales: Sequence[int] = (2, 4, 8)) -> pd.Series:
        """Count the scales at which each outlier stands out. The table must hold verdicts.

        At scale k a fix is judged from the k-th fixes before and after it. A gross error is
        improbable at every scale, while a sharp but real turn fades.

        Parameters
        ----------
        scales : sequence of int
            Each 2 or more.

        Returns
        -------
        Series
            For outliers, 1 plus the number of `scales` at which they are improbable.

        Examples
        --------
        >>> gdf.move.flag_outliers().move.persistence().dropna().to_dict()
        {50: 4}
        """
        from movecleaner.evaluation.persistence import persistence

        return persistence(self._table, scales)

    def compare(
        self,
        methods: Mapping[str, Method] | None = None,
        truth: Hashable | ArrayLike | pd.DataFrame | FilePath | None = None,
        n_jobs: int | None = None,
    ) -> Comparison:
        """Run detectors and cascades side by side.

        Parameters
        ----------
        methods : mapping of str to Detector, Cascade or list of Detector, optional
            A list stands for the cascade of its detectors. By default, the default cascade,
            `JointProbability`, `Sequential`, `Roams`, `SpeedCap`, `SpikeRule` and, if the table
            has a DOP, `DopLimit`.
        truth : str, array-like of bool, table or path, optional
            The rows that are errors, or their column, in which a blank is not scored. Or
            ``"is_planted"``, Movebank's ``"manually-marked-outlier"``, ``"true_lon"``, a review's
            choices, or the fixes of a second tag on the same animals.
        n_jobs : int, optional
            How many tracks to judge at once; -1 uses every core.

        Returns
        -------
        Comparison
            With tables, figures and a methods paragraph.

        Examples
        --------
        >>> result = gdf.move.compare({"default": mc.Cascade(), "bridge": mc.Bridge()})
        >>> result.table["flagged"].to_dict()
        {'default': 1, 'bridge': 1}
        """
        from movecleaner.evaluation.comparison import compare
        from movecleaner.io.read.inputs import load_truth

        return compare(self._table, methods, load_truth(truth, self._table), n_jobs)

    def plant_errors(
        self,
        spikes: float | None = None,
        bursts: int | None = None,
        blocks: int | None = None,
        ends: bool | None = None,
        size: tuple[float, float] | None = None,
        size_m: tuple[float, float] | None = None,
        random_state: int = 0,
        *,
        like: str | GeoDataFrame | FilePath | None = None,
    ) -> GeoDataFrame:
        """Plant errors in clean tracks, to measure detectors on your own species.

        By default they are those of a tag, with its quality columns in place of the table's. Any
        of the first six parameters asks for ``like="gross"``: far errors alone, in runs of no more
        than an eighth of a track. A track under ten fixes (gross: eight) gets none.

        Parameters
        ----------
        spikes : float, default 0.01
            The share of fixes to move one by one.
        bursts, blocks : int, default 1
            Runs in each track: of 3 to 15 fixes each moved its own way, and of 10 to 100 together.
        ends : bool, default True
            Move up to five fixes at each end.
        size : pair of float, default (5, 100)
            The smallest and largest error, in multiples of the track's long steps (their 99th
            percentile), and more beside a gap. Sizes are log-uniform, and at least 100 m.
        size_m : pair of float, optional
            The smallest and largest error in metres, in place of `size`.
        random_state : int
            Seeds the errors.
        like : str, GeoDataFrame or path, optional
            ``"gps"``, ``"open_sky"``, ``"forest_collar"``, ``"faulty_gps"``, ``"argos"``,
            ``"gross"``, or the fixes of your own tags at known sites. By default, ``"gps"`` or
            ``"argos"``, as each track is.

        Returns
        -------
        GeoDataFrame
            A copy with ``is_planted`` for the gross errors, ``planted_class``, ``true_lon`` and
            ``true_lat``. Of a table with verdicts, only the kept rows, without their verdicts.

        Examples
        --------
        >>> planted = gdf.move.clean_track().move.plant_errors(bursts=0, blocks=0, ends=False)
        >>> int(planted["is_planted"].sum())
        4
        """
        from movecleaner.evaluation.planting import plant_errors
        from movecleaner.io.read.inputs import is_file
        from movecleaner.io.read.load import read

        gross: dict[str, Any] = {"spikes": spikes, "bursts": bursts, "blocks": blocks}
        gross |= {"ends": ends, "size": size, "size_m": size_m}
        return plant_errors(self._table, read(like) if is_file(like) else like, gross, random_state)

    def kept(self) -> GeoDataFrame:
        """Return the kept rows of a table with verdicts, with all their columns.

        Examples
        --------
        >>> len(gdf.move.clean_track(remove=False).move.kept())
        399
        """
        verdicts.require_verdicts(self._table, "kept()")
        return self._table.take(verdicts.is_kept(self._table).nonzero()[0])

    def regularize(self, step: str | timedelta, keep: str = "first") -> GeoDataFrame:
        """Put each track on a regular grid of times, with gaps.

        Times are rounded to the nearest multiple of `step` in UTC. A track whose fixes fall
        midway between multiples, such as odd hours at ``"2h"``, gets its grid there instead.
        No position is moved or made up; `smooth` estimates positions at regular times.

        Parameters
        ----------
        step : str or timedelta
            The time between rows, such as ``"10min"``, ``"6h"`` or ``"1D"``.
        keep : {"first", "last", "nearest"}
            Which of the fixes that share a slot to keep. The others are left out, as are
            unusable rows and outliers.

        Returns
        -------
        GeoDataFrame
            A row for each track and step, sorted, on a new index. The time column holds the
            slot's time, and ``original_time`` the fix's own. Where ``is_gap`` is true, all but
            the track and the time is missing.

        Examples
        --------
        >>> grid = gdf.drop(index=[3, 4]).move.regularize("10min")
        >>> len(grid), int(grid["is_gap"].sum())
        (400, 2)
        """
        from movecleaner.tracks.regularize import regularize

        return regularize(self._one_path_each(), step, keep)

    @property
    def methods(self) -> str:
        """A paragraph on the model or cleaning that made this table, with its references."""
        from movecleaner.citations import METHODS
        from movecleaner.review.methods import methods_text

        attrs = self._table.attrs
        if (of_model := attrs.get(METHODS)) and verdicts.PROVENANCE not in attrs:
            return of_model
        return "\n\n".join(filter(None, [of_model, methods_text(self.provenance)]))

    def plot(self, tracks: Hashable | Sequence[Hashable] | None = None) -> Figure:
        """Draw the map and speed against time, with any removed fixes marked by class.

        Up to six tracks get a row each, and more share one. Fixes far from the rest are pointed
        to from the map's edge. Error ellipses are drawn where the table has them.

        Parameters
        ----------
        tracks : name or list of names, optional
            The tracks to draw. By default, all.

        Examples
        --------
        >>> figure = gdf.move.clean_track(remove=False).move.plot("ada")
        >>> figure.savefig("ada.png")
        """
        from movecleaner.plotting.track_plot import plot_tracks

        return plot_tracks(self._one_path_each(), tracks)

    def report(
        self,
        path: FilePath,
        overwrite: bool = False,
        *,
        tiles: str | None = None,
        tiles_credit: str | None = None,
    ) -> Path:
        """Write the review page, one file that works offline and can be mailed. Return its path.

        A reviewer can restore and remove fixes on it, and save the choices for ``overrides=``.
        The table must hold verdicts, from ``clean_track(remove=False)``.

        Parameters
        ----------
        path : str or path
            The file to write, ending in ``.html``.
        overwrite : bool
            Replace the file if it exists.
        tiles, tiles_credit : str, optional
            A base map that the reader can switch on, as an address such as
            ``https://tiles.example.org/{z}/{x}/{y}.png``, and the credit that its terms ask for.

        Examples
        --------
        >>> gdf.move.clean_track(remove=False).move.report("review.html").name
        'review.html'
        """
        from movecleaner.review.report import write_report

        return write_report(self._table, path, overwrite, tiles, tiles_credit)

    def export(self, path: FilePath, overwrite: bool = False, layout: str | None = None) -> Path:
        """Write the track for a GIS, with the kept rows apart from any others. Return the path.

        GeoPackage, KML and GPX hold both. The other formats hold the kept rows, and the rest go
        to ``NAME_removed``. `movecleaner.read` gives any of them back as it was.

        Parameters
        ----------
        path : str or path
            Ending in ``.gpkg``, ``.parquet``, ``.geojson``, ``.fgb``, ``.shp``, ``.gpx``,
            ``.kml`` or ``.csv``.
        overwrite : bool
            Replace the file if it exists. A file that the data were read from is never replaced.
        layout : {"movebank", "animotum"}, optional
            Write only the kept fixes, sorted, as a CSV for move2, ctmm and amt, or for aniMotum.

        Examples
        --------
        >>> path = gdf.move.clean_track(remove=False).move.export("cleaned.gpkg")
        >>> len(mc.read(path)), len(mc.read(path).move.kept())
        (400, 399)
        """
        from movecleaner.io.write.export import export

        return export(self._table, path, overwrite, layout)

    def fit_hmm(
        self,
        n_states: int = 2,
        transition: str = "~ 1",
        *,
        formulas: Mapping[str, str] | None = None,
        distributions: Mapping[str, str | None] | None = None,
        interval: str | timedelta | None = None,
        start: Mapping[str, ArrayLike] | None = None,
        max_iter: int = 500,
        random_state: int = 0,
        fixed: Mapping[str, ArrayLike] | None = None,
        forbidden: Sequence[tuple[int, int]] = (),
        known_states: Hashable | None = None,
    ) -> TrackHmm:
        """Find behavioural states in the steps and turns, with a hidden Markov model.

        One false step can take a state for itself. So a table that has not been cleaned is
        cleaned first, with a warning. Given ``smooth(draws=20)``,
        it pools a fit to each draw, so the intervals include location error.

        Parameters
        ----------
        n_states : int
            States are numbered from 1, by increasing mean step.
        transition : str
            What the switches between states depend on, in mgcv's syntax, such as
            ``'~ s(hour, bs="cc", period=24) + s(ID, bs="re")'``. ``ID`` is the animal.
        formulas : mapping of str to str, optional
            Formulas for observation parameters, such as ``{"step.mean": "~ wind"}``.
        distributions : mapping of str to str or None, optional
            Changes to ``{"step": "gamma", "angle": "von_mises"}``: ``"weibull"``,
            ``"wrapped_cauchy"``, ``"normal"`` for a column of your own, or None to leave one out.
        interval : str or timedelta, optional
            The time that one step lasts. By default, the usual time between fixes.
        start : mapping of str to sequence, optional
            Starting values for each state, such as ``{"step.mean": [20, 500]}`` (metres).
        max_iter : int
            The most iterations of any one search.
        random_state : int
            Seeds the draws behind intervals.
        fixed : mapping of str to value or sequence, optional
            Parameters to hold: ``{"angle.mean": 0}``, or by state ``{"step.mean": [20, None]}``.
        forbidden : sequence of pairs, optional
            Switches that never happen, such as ``[(1, 3), (3, 1)]``.
        known_states : str, optional
            A column with the state of some rows, from 1. The states then keep those numbers.

        Returns
        -------
        TrackHmm
            The fitted model. ``predict()`` gives the state of each of the table's rows; see also
            ``summary()``, ``plot()``, ``plot_effect()``, ``predict_parameters()`` and ``methods``.

        Examples
        --------
        >>> model = gdf.move.clean_track().move.fit_hmm(n_states=2)
        >>> states = model.predict(gdf)
        >>> states.index.equals(gdf.index)
        True
        """
        from movecleaner.behaviour.track_model import TrackHmm
        from movecleaner.cleaning.for_models import judged_for_model

        return TrackHmm(
            n_states,
            transition,
            formulas=formulas,
            distributions=distributions,
            interval=interval,
            start=start,
            max_iter=max_iter,
            random_state=random_state,
            fixed=fixed,
            forbidden=forbidden,
            known_states=known_states,
        ).fit_judged(judged_for_model(self._table))

    def to_movebank(
        self,
        path: FilePath,
        source: FilePath | Sequence[FilePath] | None = None,
        overwrite: bool = False,
    ) -> Path:
        """Write your table with ``import-marked-outlier`` set and ``visible`` recomputed.

        The table must hold verdicts, from ``clean_track(remove=False)``. The path is returned.

        Parameters
        ----------
        path : str or path
            The CSV file to write.
        source : path or list of paths, optional
            What the table was read from. Every other cell is then copied from it letter for
            letter. Without it, the table's values are written.
        overwrite : bool
            Replace the file if it exists. A file that the data were read from is never replaced.

        Examples
        --------
        >>> path = gdf.move.clean_track(remove=False).move.to_movebank("marked.csv")
        >>> int(mc.read(path).move.summary()["kept"].sum())
        399
        """
        from movecleaner.io.write.movebank import hand_back

        return hand_back(self._table, path, source, overwrite)

    def smooth(
        self,
        times: str | timedelta | ArrayLike | pd.DataFrame | None = None,
        errors: str = "t",
        n_jobs: int | None = None,
        *,
        avoid: Any = None,
        draws: int | None = None,
        carry: Hashable | Sequence[Hashable] = (),
        random_state: int = 0,
        move_persistence: bool = False,
    ) -> GeoDataFrame:
        """Estimate each animal's most likely path, and how uncertain it is.

        A continuous-time correlated random walk is fitted to each track. It weighs each fix by
        its Argos class or ellipse, or by ``sd_east_m`` and ``sd_north_m``. A table that was not
        cleaned is cleaned first, and a track that cannot be fitted is left out, with a warning.

        Parameters
        ----------
        times : str, array of times or DataFrame, optional
            A step such as ``"6h"``; times for all the animals; or a table of tracks and times.
            By default, the times of the fixes. Times outside a track's span are left out.
        errors : {"t", "gaussian"}
            The distribution of the errors. Gaussian ones let wild fixes drag the path.
        n_jobs : int, optional
            How many tracks to fit at once; -1 uses every core.
        avoid : "land" or polygons, optional
            What the path must go around: a GeoDataFrame, shapely geometry in degrees, or a file.
        draws : int, optional
            Return this many random paths that the fixes allow, numbered in the column ``draw``.
        carry : str or list of str, optional
            Columns to bring along. Each row takes the value of the fix nearest in time.
        random_state : int
            Seeds the draws.
        move_persistence : bool
            Add ``move_persistence``, from 0 (search or rest) to 1 (travel), and its 95% interval,
            ``move_persistence_low`` and ``move_persistence_high``.

        Returns
        -------
        GeoDataFrame
            The track, the time and the position, in the table's CRS, with the ellipse that holds
            the animal about 95% of the time: ``semi_major_m``, ``semi_minor_m``
            and ``ellipse_deg`` (clockwise from north), which draws lack. Also ``speed_m_s``, and
            ``nearest_fix_s``, the time to the nearest fix. Deep in a long gap, the point is empty.
            At the fixes, it has their index.

        Examples
        --------
        >>> gdf.move.smooth("6h").groupby("track_id").size().to_dict()
        {'ada': 6, 'bo': 6}
        """
        from movecleaner.cleaning.for_models import judged_for_model
        from movecleaner.statespace.smoothing.table import smooth

        return smooth(
            judged_for_model(self._table, n_jobs),
            times,
            errors,
            n_jobs,
            avoid=avoid,
            draws=draws,
            carry=carry,
            random_state=random_state,
            move_persistence=move_persistence,
        )

    def fit_movement(self, errors: str = "t", n_jobs: int | None = None) -> MovementFit:
        """Fit the model behind `smooth`, for its parameters and its one-step residuals.

        The parameters are those of `smooth`.

        Returns
        -------
        MovementFit
            With the tables ``tracks``, ``parameters`` and ``residuals``, and ``methods``.

        Examples
        --------
        >>> gdf.move.fit_movement().tracks["gross_errors"].to_dict()
        {'ada': 1, 'bo': 0}
        """
        from movecleaner.cleaning.for_models import judged_for_model
        from movecleaner.statespace.smoothing.report import fit_movement

        return fit_movement(judged_for_model(self._table, n_jobs), errors, n_jobs)

    def fit_roams(
        self,
        step: str | timedelta | None = None,
        n_lambdas: int = 20,
        target_share: float | None = None,
    ) -> TrackRoams:
        """Fit a correlated random walk to one animal, and find its outliers in the same fit.

        The animal's size and the table's CRS do not matter. A table that was not cleaned is cleaned
        first, and travel that the published rule takes for errors is kept, each with a warning.

        Parameters
        ----------
        step : str or timedelta, optional
            The model's time step. By default, the median time between fixes.
        n_lambdas : int
            How many penalties to try.
        target_share : float, optional
            Choose the fit that flags about this share, not the one with the lowest BIC.

        Returns
        -------
        TrackRoams
            With ``parameters``, ``flagged``, ``path``, ``methods`` and ``plot()``.

        Examples
        --------
        >>> bool(gdf[gdf["track_id"] == "ada"].move.fit_roams().flagged[50])
        True
        """
        from movecleaner.cleaning.for_models import judged_for_model
        from movecleaner.statespace.track_roams import TrackRoams

        return TrackRoams(judged_for_model(self._table), step, n_lambdas, target_share)
