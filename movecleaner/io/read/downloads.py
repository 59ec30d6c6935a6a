"""Find the files that are downloads of one tag: each holds some of the other's fixes again."""

import logging
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.deployments.file_names import NO_TAG, SOURCE_FILE, by_date, undated
from movecleaner.errors import TrackWarning
from movecleaner.io.cells import TEXT
from movecleaner.io.read.repeats import Run
from movecleaner.tables.columns import FILE_TRACK, utc_times
from movecleaner.tables.positions import lon_lat
from movecleaner.wording import say_names

Fetch: TypeAlias = Callable[[], pd.DataFrame]  # Returns the `fingerprints` of a piece.
# Only so many of a file's fixes are sought in the others: at each end, and along it.
END_PROBES, INNER_PROBES = 5, 10
# Two files are of one tag if they share so many of these fixes, at so many places. Fewer can match
# by chance, as when tags write one position for every failed fix.
LEAST_SHARE, LEAST_PLACES = 0.9, 3
MOST_HOLDERS = 20  # Of the files that hold one fix, so many are enough to link them all.

logger = logging.getLogger("movecleaner")


def fingerprints(fixes: gpd.GeoDataFrame) -> pd.DataFrame:
    """Return the file and time of each fix, and a number each for its place and for the fix."""
    lon, lat = lon_lat(fixes)
    times = utc_times(fixes).dt.tz_localize(None).to_numpy("datetime64[us]")
    place = pd.util.hash_array(pd.util.hash_array(lon) ^ lat.view(np.uint64))
    found = {"file": pd.Categorical(fixes[fixes.attrs[FILE_TRACK]]), "time": times, "place": place}
    return pd.DataFrame(found | {"fix": place ^ times.view(np.uint64)})[
        ~np.isnan(lon) & ~np.isnat(times)
    ]


def with_tags(fixes: pd.DataFrame, tags: dict[str, str]) -> pd.DataFrame:
    """Return rows whose tracks are named for their files with the names that `find_tags` gave."""
    files = fixes[name := fixes.attrs[FILE_TRACK]]
    tracks = files.map({file: tags.get(file, file) for file in files.unique()}).astype(files.dtype)
    return fixes.assign(**{name: tracks} | ({} if SOURCE_FILE in fixes else {SOURCE_FILE: files}))


def find_tags(pieces: Sequence[Fetch], run: Run) -> dict[str, str]:
    """Return the track of each file that shares its tag with another, and tell of any doubt.

    A tag is named for its first download, so that the next does not change its name.
    """
    probes, spans = map(
        pd.concat, zip(*run([partial(_survey, one) for one in pieces]), strict=True)
    )
    spans = spans.groupby(level=0).agg({"min": "min", "max": "max", "size": "sum"})
    # Oldest first. After a tag stops, its downloads differ only by the dates in their names.
    order = (
        spans.assign(name=list(map(by_date, spans.index)))
        .sort_values(["max", "size", "name"])
        .index
    )
    held = pd.concat(run([partial(_held, probes["fix"].to_numpy(), one) for one in pieces]))
    held = held.drop_duplicates().sort_values("holder").groupby("fix").head(MOST_HOLDERS)
    group, twins = {file: [file] for file in order}, []
    for file, other, n_places in _sharing(probes, held, spans):
        if _tag(file) != _tag(other) or (NO_TAG.fullmatch(_tag(file)) and "/" in file):
            if n_places < LEAST_PLACES:
                continue
            if spans.loc[file].equals(spans.loc[other]):  # One file, saved under two names.
                twins.append((file, other))
                continue
        if group[file] is not group[other]:
            group |= dict.fromkeys(joined := group[file] + group[other], joined)
    firsts = {id(group[file]): file for file in order[::-1]}
    if twins := [pair for pair in twins if group[pair[0]] is not group[pair[1]]]:
        _doubt(sorted({file for pair in twins for file in pair}), "repeat one another exactly")
    first_of = {file: firsts[id(group[file])] for file in order}
    _doubt_names(spans.groupby(first_of).agg({"min": "min", "max": "max"}))
    # A track's name needs its folder only if another track's file has the same name.
    uses = Counter(first.rpartition("/")[2] for first in firsts.values())
    tags: dict[str, str] = {}
    for first in (first for first in reversed(firsts.values()) if len(group[first]) > 1):
        track = own if uses[own := first.rpartition("/")[2]] == 1 else first
        tags |= dict.fromkeys(group[first], track)
        logger.info(f"{len(group[first])} files share fixes, and are one track: {track!r}.")
    return tags


def _tag(file: str) -> str:
    return undated(file.rpartition("/")[2])


def _survey(fetch: Fetch) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a few fixes of each file, and each file's first and last time and its size."""
    times = (fixes := fetch()).groupby("file", observed=True)["time"]
    place, size = times.cumcount(), times.transform("size")
    is_end = (place < END_PROBES) | (place >= size - END_PROBES)
    probes = fixes[is_end | (place % (size // INNER_PROBES + 1) == 0)].astype({"file": TEXT})
    spans = times.agg(["min", "max", "size"])
    return probes, spans.set_axis(spans.index.astype(TEXT))


def _held(sought: np.ndarray, fetch: Fetch) -> pd.DataFrame:
    fixes = fetch()
    held = fixes.loc[fixes["fix"].isin(sought), ["fix", "file"]]
    return held.astype({"file": TEXT}).rename(columns={"file": "holder"})


def _sharing(
    probes: pd.DataFrame, held: pd.DataFrame, spans: pd.DataFrame
) -> list[tuple[str, str, int]]:
    """Return each file, another that has its fixes while both ran, and at how many places."""
    found = probes.merge(held, on="fix").query("file != holder")
    pairs = found.groupby(["file", "holder"])["place"].agg(["size", "nunique"])
    sought = pairs.reset_index().merge(probes, on="file").join(spans[["min", "max"]], on="holder")
    sought = sought[sought["time"].between(sought["min"], sought["max"])]
    pairs = pairs[pairs["size"] >= LEAST_SHARE * sought.groupby(["file", "holder"]).size()]
    return [(file, holder, n_places) for (file, holder), n_places in pairs["nunique"].items()]


def _doubt_names(spans: pd.DataFrame) -> None:
    """Warn of tracks that follow one another, and whose names differ only by a date."""
    alike = defaultdict(list)
    for own in spans.sort_values("min").itertuples():
        alike[_tag(own.Index)].append(own)
    series = [own for own in alike.values() if len(own) > 1]
    if series := [own for own in series if all(a.max < b.min for a, b in pairwise(own))]:
        _doubt(
            [one.Index for own in series for one in own],
            "are named as downloads of one tag are, but share no fixes",
        )


def _doubt(files: list[str], sign: str) -> None:
    warnings.warn(
        f"The files {say_names(files)} {sign}. They are separate tracks, unless a deployment "
        "sheet gives them to one animal.",
        TrackWarning,
        stacklevel=5,
    )
