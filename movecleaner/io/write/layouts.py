"""The kept fixes as other packages take them: R's CSV files, and MovingPandas' trajectories."""

import re
import warnings
from collections.abc import Callable, Hashable
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Floats
from movecleaner.errors import InputError, TrackWarning
from movecleaner.io.extras import optional
from movecleaner.io.field_names import free_name
from movecleaner.io.files import PathLike
from movecleaner.io.spreadsheet import csv_blocks, escape_table, movebank_times
from movecleaner.io.write.replacing import writing
from movecleaner.tables import columns
from movecleaner.tables.quality import GPS_CLASS, LIGHT_CLASS, quality_columns
from movecleaner.tables.verdicts import verdict_columns
from movecleaner.tracks.screening import MOVEBANK_MARKS
from movecleaner.tracks.sensors import classes_of, has_ellipse, is_argos, stated
from movecleaner.tracks.splitting import split_tracks
from movecleaner.tracks.track import Track

LEARNED_ERROR = "error_95_m"
# For a round normal error, the radius that holds 95% in standard deviations of one axis.
RADIUS_95_IN_SD = float(np.sqrt(2 * np.log(20)))
ELLIPSE = {"semi_major_m": "smaj", "semi_minor_m": "smin", "ellipse_deg": "eor"}
ERROR_ROLES = ("error_m", "dop", "sd_east_m", "sd_north_m")
NOT_FOR_R = ("visible", *MOVEBANK_MARKS, *columns.ALIASES["lon"], *columns.ALIASES["lat"])
# ctmm takes a column of such a name before ours, or for an Argos fix's class or ellipse. It looks
# at neither case nor punctuation, and each release knows more names of errors.
TAKEN_BY_CTMM = re.compile(
    r"animalid|aid|location(longi|lati)tude|(argos)?(lc|lq|quality|(location|loc)(class|quality))"
    r"|argosgdop|(argos)?orientation|semim(aj|in)or(axis)?|(3d|location)?error.*"
    r"|(eobs|gps)?horizontalaccuracy.*|argoserrorradius"
)


class Kept(NamedTuple):
    """The kept fixes, by animal and time: their rows, and their tracks."""

    rows: pd.DataFrame
    tracks: list[Track]

    def each(self, values: Callable[[Track], Any]) -> np.ndarray:
        """Return something of each track, fix by fix."""
        return np.concatenate([np.broadcast_to(values(t), len(t)) for t in self.tracks])

    def fixes(self, *names: str) -> dict[str, Any]:
        """Return the animal, the time, the longitude and the latitude, under these names."""
        animal, lon, lat = (self.each(attrgetter(name)) for name in ("id", "lon", "lat"))
        times = movebank_times(columns.utc_times(self.rows)).array
        return dict(zip(names, (animal, times, lon, lat), strict=True))

    def stated(self, role: str) -> Floats:
        """Return one of the tag's numbers, or NaN."""
        return self.each(lambda track: stated(track, role))

    @property
    def sd_m(self) -> Floats:
        """The learned error along one axis, or NaN."""
        radius_m = self.rows.get(LEARNED_ERROR, pd.Series(np.nan, self.rows.index))
        return radius_m.to_numpy(float, na_value=np.nan) / RADIUS_95_IN_SD


def write_layout(table: gpd.GeoDataFrame, path: PathLike, layout: str, overwrite: bool) -> Path:
    """Write the kept fixes for the packages that `layout` names, and return the path."""
    path = Path(path).expanduser()
    if (arrange := LAYOUTS.get(str(layout).lower())) is None:
        raise InputError(f"layout is {layout!r}. Give {' or '.join(map(repr, LAYOUTS))}.")
    if path.suffix.lower() != ".csv":
        raise InputError(f"A layout is a CSV file. End {path.name!r} in .csv.")
    study = split_tracks(table)
    if not study.tracks:
        raise InputError("No fix was kept, so there is nothing to write.")
    cells = arrange(Kept(table.iloc[np.concatenate(study.rows)], study.tracks))
    with writing(path, overwrite) as draft, draft.open("wb") as file:
        # No byte order mark, which R may take into a name.
        file.writelines(csv_blocks(escape_table(cells), line_end="\n"))
    return path


def _movebank(kept: Kept) -> pd.DataFrame:
    argos = kept.each(is_argos)
    cells = kept.fixes("individual-local-identifier", "timestamp", "location-long", "location-lat")
    if argos.any() and not argos.all():  # Without it, ctmm looks for an Argos error on every row.
        cells["sensor-type"] = np.where(argos, "argos-doppler-shift", "gps")
    has_learned = np.isfinite(kept.sd_m).any()
    # ctmm's error is the root mean square of the distance, and so has both axes in it.
    error_m = np.sqrt(2) * kept.sd_m if has_learned else kept.stated("error_m")
    errors = {
        "location.error.m": error_m.round(3),
        "VAR.x": (kept.sd_m**2).round(6),
        "VAR.y": (kept.sd_m**2).round(6),
        "argos:lc": pd.Series(kept.each(classes_of)).where(argos).replace("", np.nan),
        "argos:semi-major": kept.stated("semi_major_m"),
        "argos:semi-minor": kept.stated("semi_minor_m"),
        "argos:orientation": np.where(argos, kept.stated("ellipse_deg"), np.nan),
    }
    standard = pd.DataFrame(cells | {n: v for n, v in errors.items() if pd.notna(v).any()})
    rivals = [n for role in ERROR_ROLES if has_learned for n in quality_columns(kept.rows, role)]
    return _with_own_columns(standard, kept.rows, rivals)


def _with_own_columns(
    standard: pd.DataFrame, rows: gpd.GeoDataFrame, rivals: list[Hashable]
) -> pd.DataFrame:
    """Add the user's other columns. One that R could take for ours gets another name."""
    replaced = {rows.geometry.name, columns.time_column(rows), columns.track_column(rows)}
    replaced |= {LEARNED_ERROR, *verdict_columns(rows), *columns.named(rows, *NOT_FOR_R)}
    replaced |= {*columns.named(rows, *(name for name in standard if name.startswith("argos")))}
    rivals = [*rivals, *columns.named(rows, *standard)]
    rivals += [n for n in rows if TAKEN_BY_CTMM.fullmatch(columns.plain_name(n).replace("_", ""))]
    for name, values in rows.items():
        if name not in replaced:
            field = f"original_{name}" if name in rivals else str(name)
            standard[free_name(field, list(standard))] = values.array
    return standard


def _animotum(kept: Kept) -> pd.DataFrame:
    classes, argos = kept.each(classes_of), kept.each(is_argos)
    is_light = ~argos & np.isfinite(kept.stated("sd_east_m") + kept.stated("sd_north_m"))
    is_light |= classes == LIGHT_CLASS
    cells = pd.DataFrame(kept.fixes("id", "date", "lon", "lat"))
    lc = np.select([argos & (classes != ""), is_light], [classes, LIGHT_CLASS], GPS_CLASS)
    cells.insert(2, "lc", lc)
    # An ellipse is the one error whose unit aniMotum's manual and code agree on. Its axes are
    # Argos's: the root of two times a standard deviation.
    radius_m = np.where(argos | is_light, np.nan, np.sqrt(2) * kept.sd_m).round(3)
    circle = radius_m, radius_m, 0 * radius_m
    for (role, name), learned in zip(ELLIPSE.items(), circle, strict=True):
        cells[name] = np.where(kept.each(has_ellipse), kept.stated(role), learned)
    for role, name in ("sd_east_m", "x.sd"), ("sd_north_m", "y.sd"):
        cells[name] = np.where(is_light, kept.stated(role), np.nan).round(3)
    return cells.dropna(axis="columns", how="all")


LAYOUTS = {"movebank": _movebank, "animotum": _animotum}


def to_movingpandas(table: gpd.GeoDataFrame) -> Any:
    """Return a TrajectoryCollection of the usable, kept fixes, with their times in UTC."""
    movingpandas = optional("movingpandas", "movingpandas", "to_movingpandas")
    study = split_tracks(table)
    if lone := [track.id for track in study.tracks if len(track) == 1]:
        message = f"A trajectory needs two fixes, so {', '.join(map(repr, lone))} is left out."
        warnings.warn(message, TrackWarning, stacklevel=3)
    if len(lone) == len(study.tracks):
        raise InputError("No track has the two usable fixes that a trajectory needs.")
    fixes = table.iloc[np.concatenate(study.rows)]
    time, track = columns.time_layout(table)[0], columns.track_ids(fixes)
    # An animal that is spelled both 7 and 7.0 gets its first label throughout.
    sizes = [len(rows) for rows in study.rows]
    labels = track.array.take(np.cumsum(sizes) - sizes)
    # It would drop the zone and keep the clock's time, so it is given UTC.
    times = columns.utc_times(fixes).dt.tz_localize(None)
    fixes = fixes.reset_index(drop=True)
    fixes[track.name], fixes[time] = labels.repeat(sizes), times.array
    return movingpandas.TrajectoryCollection(fixes.set_index(time), track.name)
