"""Files that hold the same fixes.

A *copy* only repeats another file in a different form, as in a vendor's download, and is left out.
*Downloads* of one tag each hold some of the other's fixes again, and become one track.
A few fixes of each file, its *probes*, are sought in the others.
"""

import logging
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, compress, pairwise
from typing import Any, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Mask
from movecleaner.deployments.file_names import NO_TAG, SOURCE_FILE, by_date, undated
from movecleaner.errors import MovecleanerWarning, TrackWarning
from movecleaner.io.cells import TEXT
from movecleaner.io.read.sources import Make
from movecleaner.tables.columns import CIRCUMSTANCES, FILE_TRACK, track_ids, utc_array
from movecleaner.tables.positions import lon_lat
from movecleaner.tables.quality import quality_arrays
from movecleaner.wording import say_names

Fetch: TypeAlias = Callable[[], pd.DataFrame]  # Returns the `bare_fixes` of a piece.
# Calls some functions, here or on a cluster, and returns their results.
Run: TypeAlias = Callable[[Sequence[Callable[[], Any]]], Sequence[Any]]
FIX = ["time", "lon", "lat"]
SAME = np.array([60e6, 1e-4, 1e-4])  # A copy may drop the seconds, or keep only four decimals.
END_PROBES, INNER_PROBES = 5, 10
# Two files are of one tag if they share so many of their probes, at so many places. Fewer can match
# by chance, as when tags write one position for every failed fix.
LEAST_SHARE, LEAST_PLACES = 0.9, 3
MOST_HOLDERS = 20  # Of the files that hold one fix, so many are enough to link them all.

logger = logging.getLogger("movecleaner")


def bare_fixes(fixes: gpd.GeoDataFrame, source: Any) -> pd.DataFrame:
    """Return the source, the track, the time in microseconds and the place of each fix."""
    (lon, lat), times = lon_lat(fixes), utc_array(fixes)
    fix = {"time": times.view(np.int64), "lon": lon, "lat": lat}
    bare = pd.DataFrame({"source": source, "file": pd.Categorical(track_ids(fixes))} | fix)
    return bare[~np.isnan(lon) & ~np.isnat(times)].astype({"source": "category"})


def may_overlap(makes: Sequence[Make]) -> bool:
    """Say whether there is anything to search for."""
    return _may_hold_copies(makes) or _may_hold_downloads(makes)


def _may_hold_copies(makes: Sequence[Make]) -> bool:
    are_named = all(source.by_name for make in makes for source in make.sources)
    return len(set(map(_form, makes))) > 1 and not are_named


def _may_hold_downloads(makes: Sequence[Make]) -> bool:
    return sum(len(make.sources) for make in makes if FILE_TRACK in make.sample.attrs) > 1


def _form(make: Make) -> tuple[Any, ...]:
    """Return the format and the columns. Files that share both are never taken for copies."""
    return make.sources[0].shown.suffix.lower(), *make.sample.columns


def find_overlaps(
    makes: Sequence[Make], heads: Sequence[pd.DataFrame], pieces: Sequence[list[Fetch]], run: Run
) -> tuple[set[str], dict[str, str]]:
    """Return the sources that are copies, and the track of each file that shares its tag.

    For each make, `heads` has parsed rows with a value of each column, and `pieces` its fixes.
    """
    copies: set[str] = set()

    def fetches(is_chosen: list[bool]) -> list[Fetch]:
        own = chain.from_iterable(compress(pieces, is_chosen))
        return [partial(_without, frozenset(copies), fetch) for fetch in own]

    if _may_hold_copies(makes):
        named = {str(source.shown) for make in makes for source in make.sources if source.by_name}
        richness = {
            _form(make): (len(quality_arrays(head).keys() - CIRCUMSTANCES), head.shape[1])
            for make, head in zip(makes, heads, strict=True)
        }
        # The poorest goes first, so that of two forms with the same fixes the richer stays.
        for form in sorted(richness, key=richness.__getitem__):
            own = fetches([_form(make) == form for make in makes])
            others = fetches([_form(make) != form for make in makes])
            copies |= _held_sources(own, others, run) - named
    for source in sorted(copies):
        message = f"Left out {source}: Each of its fixes is in another file."
        warnings.warn(message, MovecleanerWarning, stacklevel=4)
    by_file = fetches([FILE_TRACK in make.sample.attrs for make in makes])
    return copies, _find_tags(by_file, run) if _may_hold_downloads(makes) else {}


def _without(sources: frozenset[str], fetch: Fetch) -> pd.DataFrame:
    return (fixes := fetch())[~fixes["source"].isin(sources)]


def _probes(by: str, fetch: Fetch) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the probes of each source or file, and each one's first and last time and size."""
    times = (fixes := fetch()).groupby(by, observed=True)["time"]
    place, size = times.cumcount(), times.transform("size")
    is_end = (place < END_PROBES) | (place >= size - END_PROBES)
    probes = fixes.loc[is_end | (place % (size // INNER_PROBES + 1) == 0), [by, *FIX]]
    spans = times.agg(["min", "max", "size"])
    return probes.astype({by: TEXT}), spans.set_axis(spans.index.astype(TEXT))


def _held_sources(own: list[Fetch], others: list[Fetch], run: Run) -> set[str]:
    """Return the sources whose every fix is among `others`, and search in full for few of them."""
    found = [probes for probes, _ in run([partial(_probes, "source", fetch) for fetch in own])]
    probes = pd.concat(some.assign(piece=n) for n, some in enumerate(found)).reset_index(drop=True)
    holders, is_held = defaultdict(list), np.zeros(len(probes), dtype=bool)
    for fetch, held in zip(others, run([partial(_near, probes, f) for f in others]), strict=True):
        is_held |= held
        for piece in set(probes["piece"][held]):
            holders[piece].append(fetch)
    suspects = unproven = set(probes["source"]) - set(probes["source"][~is_held])
    for more in [], others:  # The pieces that hold a source's probes mostly hold all its fixes.
        pieces = set(probes["piece"][probes["source"].isin(unproven)])
        tasks = [partial(_with_own_fixes, unproven, own[n], holders[n] + more) for n in pieces]
        unproven = set().union(*run(tasks))
    return suspects - unproven


def _with_own_fixes(sources: set[str], own: Fetch, others: list[Fetch]) -> set[str]:
    """Return those of a piece's `sources` that have a fix which none of the `others` has."""
    left = (fixes := own())[fixes["source"].isin(sources)]
    for fetch in others:
        left = left[~_near(left, fetch)] if len(left) else left
    return set(left["source"])


def _near(sought: pd.DataFrame, fetch: Fetch) -> Mask:
    """Return which `sought` fixes are among the fetched ones, to within `SAME`."""
    from scipy.spatial import KDTree  # It is slow to import, and seldom needed.

    points, fixes = sought[FIX].to_numpy() / SAME, fetch()[FIX].to_numpy() / SAME
    # The tree is what takes time, so it gets only the fixes that are near on every axis.
    for axis in range(len(FIX)):
        near = np.add.outer(np.floor(points[:, axis]), [-1, 0, 1]).astype(int)
        fixes = fixes[np.isin(np.floor(fixes[:, axis]).astype(int), near)]
    return np.isfinite(KDTree(fixes).query(points, p=np.inf, distance_upper_bound=1)[0])


def with_tags(fixes: pd.DataFrame, tags: dict[str, str]) -> pd.DataFrame:
    """Return fixes with the tracks that `find_overlaps` gave their files, if those name them."""
    if not (tags and FILE_TRACK in fixes.attrs):
        return fixes
    files = fixes[name := fixes.attrs[FILE_TRACK]]
    tracks = files.map({file: tags.get(file, file) for file in files.unique()}).astype(files.dtype)
    return fixes.assign(**{name: tracks} | ({} if SOURCE_FILE in fixes else {SOURCE_FILE: files}))


def _find_tags(pieces: Sequence[Fetch], run: Run) -> dict[str, str]:
    """Return the track of each download. It is named for the first, so its name never changes."""
    found = run([partial(_probes, "file", fetch) for fetch in pieces])
    probes, spans = map(pd.concat, zip(*found, strict=True))
    spans = spans.groupby(level=0).agg({"min": "min", "max": "max", "size": "sum"})
    # Oldest first. After a tag stops, its downloads differ only by the dates in their names.
    dated = spans.assign(name=list(map(by_date, spans.index)))
    order = dated.sort_values(["max", "size", "name"]).index
    held = pd.concat(run([partial(_holders, probes[FIX], fetch) for fetch in pieces]))
    held = held.drop_duplicates().sort_values("holder").groupby(FIX).head(MOST_HOLDERS)
    group, twins = {file: [file] for file in order}, []
    for (file, other), n_places in _sharing(probes, held, spans).items():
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


def _holders(sought: pd.DataFrame, fetch: Fetch) -> pd.DataFrame:
    """Return the fetched fixes that are exactly among those `sought`, each with its file."""
    held = (fixes := fetch())[fixes["lat"].isin(sought["lat"])].merge(sought.drop_duplicates())
    return held[FIX].assign(holder=held["file"].astype(TEXT))


def _sharing(probes: pd.DataFrame, held: pd.DataFrame, spans: pd.DataFrame) -> pd.Series:
    """Return, for each file and each holder of its probes, at how many places they match.

    A pair counts only if nearly all the probes match that fall within the holder's time.
    """
    pair, found = ["file", "holder"], probes.merge(held, on=FIX).query("file != holder")
    sought = found[pair].drop_duplicates().merge(probes, on="file").join(spans, on="holder")
    sought = sought[sought["time"].between(sought["min"], sought["max"])]
    is_shared = found.groupby(pair).size() >= LEAST_SHARE * sought.groupby(pair).size()
    return found.drop_duplicates([*pair, "lon", "lat"]).groupby(pair).size()[is_shared]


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
        stacklevel=6,
    )
