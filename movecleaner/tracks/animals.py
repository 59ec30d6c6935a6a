"""Hold a guessed track column to the positions: an animal is not in two places at once."""

from collections.abc import Hashable

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.errors import InputError
from movecleaner.tracks import columns
from movecleaner.tracks.arrays import Floats, Ints
from movecleaner.tracks.geodesy import to_xyz
from movecleaner.tracks.positions import lon_lat
from movecleaner.tracks.verdicts import without_verdicts

# A column tells animals apart if its values take turns, and if following each value alone makes
# the path this many times shorter. If it makes the path as much longer, they share one animal.
PATH_RATIO = 5.0
SWITCH_SHARE = 0.1
SAMPLE_FIXES = 5000
NO_LABELS = ["geometry", "bool", "datetime", "datetimetz"]
IDENTIFIER_WORDS = {"id", "name", "bird", "animal", "individual", "ring", "band", "tag", "collar"}


def check_animals(table: gpd.GeoDataFrame, track: Hashable | None) -> None:
    """Raise if the guessed column `track` plainly joins several animals, or splits one."""
    if columns.matching([track], "individual_local_identifier"):  # Movebank's word is final.
        return
    names = without_verdicts(table.iloc[:1]).select_dtypes(exclude=NO_LABELS).columns
    others = [name for name in names if name != track and (track is None or _is_identifier(name))]
    if not others:
        return
    times = columns.utc_times(table).reset_index(drop=True).where(table.geometry.notna().array)
    sample = table.iloc[times.dropna().nsmallest(SAMPLE_FIXES).index]
    points = to_xyz(*lon_lat(sample))
    own = np.zeros(len(sample), dtype=int) if track is None else pd.factorize(sample[track])[0]
    rows = np.flatnonzero(np.isfinite(points[:, 0]) & (own >= 0))
    own, points = own[rows], points[rows]
    path_m = _path_m(points, own)
    for name in others:
        codes, distinct = pd.factorize(sample[name].iloc[rows].astype(str))
        if len(distinct) > len(rows) / 10:
            continue
        pairs = own * len(distinct) + codes
        switches = np.count_nonzero(np.diff(pairs[np.argsort(own, kind="stable")]))
        if (
            switches >= SWITCH_SHARE * len(rows)
            and path_m > PATH_RATIO * _path_m(points, pairs) > 0
        ):
            found = "No track column was recognised"
            found = found if track is None else f"{track!r} would put one animal in two places"
            raise _question(f"{found}, but {name!r} seems to tell several animals apart", name)
        is_vague = columns.plain_name(track) in columns.MAY_LABEL_ROWS
        if is_vague and path_m > PATH_RATIO * _path_m(points, codes) > 0:
            raise _question(f"The tracks in {track!r} take turns along one path", name)


def _is_identifier(name: Hashable) -> bool:
    words = set(columns.plain_name(name).split("_"))
    return bool(words & IDENTIFIER_WORDS or columns.matching([name], *columns.ALIASES["track"]))


def _path_m(points: Floats, labels: Ints) -> float:
    """Return the length of the paths that follow each label alone."""
    order = np.argsort(labels, kind="stable")
    steps_m = np.linalg.norm(np.diff(points[order], axis=0), axis=1)
    return float(steps_m[np.diff(labels[order]) == 0].sum())


def _question(doubt: str, name: Hashable) -> InputError:
    return InputError(
        f"{doubt}. Name the animals' column with track={name!r} in movecleaner.read (--track), "
        f"or with gdf.move.set_columns(track={name!r})."
    )
