"""Join what is known of each animal to its fixes, and keep what the table remembers."""

import warnings
from collections.abc import Hashable

import geopandas as gpd
import pandas as pd

from movecleaner.errors import InputError, TrackWarning
from movecleaner.io.cells import typed_cells
from movecleaner.io.files import PathLike
from movecleaner.io.read.formats import read_text_table
from movecleaner.io.read.frames import plain_frame
from movecleaner.io.spreadsheet import match_names
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes, track_name
from movecleaner.wording import say_names


def join_metadata(
    table: gpd.GeoDataFrame, metadata: pd.DataFrame | PathLike, on: Hashable | None
) -> gpd.GeoDataFrame:
    """Return the table with the columns of `metadata`, which has a row for each track."""
    is_file = not isinstance(metadata, pd.DataFrame)
    about = read_text_table(metadata) if is_file else plain_frame(metadata)
    track, names = track_codes(columns.track_ids(table))
    on, keys = _keys(about, on, names)
    if len(repeated := keys[keys.duplicated() & keys.isin(names)]):
        raise InputError(
            f"{on!r} has {repeated.iloc[0]!r} more than once, which would repeat its fixes. "
            "Keep one row for each animal."
        )
    about = about.drop(columns=on)
    if clashes := [name for name in about if name in table.columns]:
        raise InputError(f"Both tables have a column {clashes[0]!r}. Rename or drop one of them.")
    if absent := [name for name in names if name not in set(keys)]:
        some = say_names(absent)
        warnings.warn(f"The metadata have no row for {some}.", TrackWarning, stacklevel=3)
    about = about.apply(typed_cells) if is_file else about
    rows = about.set_axis(keys)[keys.isin(names).to_numpy(bool)].reindex([*names, None]).iloc[track]
    joined = table.copy(deep=False)
    # A new column called "animal" or "timestamp" must not take over a role.
    for role, name in ("time", columns.time_column(table)), ("track", columns.track_column(table)):
        joined.attrs |= {} if name is None else {columns.CHOSEN[role]: name}
    for name, values in rows.items():
        joined[name] = values.array
    return joined


def _keys(about: pd.DataFrame, on: Hashable | None, names: list[str]) -> tuple[Hashable, pd.Series]:
    """Return the column that names the most tracks, and its names as the tracks spell them."""
    if on is not None and on not in about.columns:
        raise InputError(f"on is {on!r}, but the metadata have {columns.describe_columns(about)}.")
    keys = {
        name: match_names(about[name].astype(object).map(track_name).astype(str), names)
        for name in (columns.track_names(about) or about if on is None else [on])
    }
    found = {name: len(set(own) & set(names)) for name, own in keys.items()}
    if not any(found.values()):
        raise InputError(
            f"No track, such as {names[0]!r}, is named in {', '.join(map(repr, keys))}. "
            "Give the metadata's column of names with on=."
        )
    best = max(found, key=found.__getitem__)
    return best, keys[best]
