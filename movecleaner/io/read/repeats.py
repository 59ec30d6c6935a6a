"""Leave out a file that only repeats another in a different form, as in a vendor's download."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Floats, Ints
from movecleaner.errors import MovecleanerWarning
from movecleaner.io.read.sources import Make
from movecleaner.tables.columns import CIRCUMSTANCES, utc_times
from movecleaner.tables.positions import lon_lat
from movecleaner.tables.quality import quality_arrays

# One form may drop the seconds, or round a position to four decimals.
SAME_S, SAME_DEG = 60.0, 1e-4
N_PROBES = 4  # So many fixes of a piece are sought first. In most files, one is found nowhere.

Fetch: TypeAlias = Callable[[], Floats]  # Returns a piece's fixes, in units of those limits.
# Calls some functions, here or on a cluster, and returns their results.
Run: TypeAlias = Callable[[Sequence[Callable[[], Any]]], Sequence[Any]]


class Sketch(NamedTuple):
    """What the search must know of a piece of a file, and the way to all its fixes."""

    file: Path
    fetch: Fetch
    probes: Floats
    richness: tuple[int, int]  # How many columns of quality it has, and how many in all.

    @classmethod
    def of(cls, table: gpd.GeoDataFrame, file: Path, keep: Callable[[Floats], Fetch]) -> "Sketch":
        seconds = (utc_times(table) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
        fixes = np.column_stack([seconds / SAME_S, *(axis / SAME_DEG for axis in lon_lat(table))])
        fixes = fixes[np.isfinite(fixes.sum(axis=1))]
        spread = np.linspace(0, len(fixes) - 1, min(len(fixes), N_PROBES)).astype(int)
        richness = len(quality_arrays(table).keys() - CIRCUMSTANCES), table.shape[1]
        return cls(file, keep(fixes), fixes[spread], richness)


def run_here(tasks: Sequence[Callable[[], Any]]) -> list[Any]:
    """The `Run` of a study that is in memory."""
    return [task() for task in tasks]


def may_repeat(makes: Sequence[Make]) -> bool:
    """Say whether there is anything to search for. A file that the user named always stays."""
    are_named = all(source.by_name for make in makes for source, _ in make.members)
    return len(set(map(_form, makes))) > 1 and not are_named


def _form(make: Make) -> tuple[str, tuple[Hashable, ...]]:
    """Return the format and the columns. Files that share both are never taken for repeats."""
    return make.members[0][0].shown.suffix.lower(), tuple(make.sample.columns)


def without_repeats(read: Sequence[tuple[Make, gpd.GeoDataFrame]]) -> list[gpd.GeoDataFrame]:
    """Return each make's fixes, less the files that `find_repeats` finds."""
    makes, tables = [make for make, _ in read], [table for _, table in read]
    if not may_repeat(makes):
        return tables
    sketches, files = [], []
    for make, table in read:
        sizes = {source.shown: sum(source.sizes) for source, _ in make.members}
        files.append(pd.Series(list(sizes)).repeat(list(sizes.values())))
        for (file, size), stop in zip(sizes.items(), np.cumsum([*sizes.values()]), strict=True):
            sketches.append(Sketch.of(table[stop - size : stop], file, lambda fixes: lambda: fixes))
    repeats = find_repeats(makes, sketches, run_here)
    kept = [~own.isin(repeats).to_numpy() for own in files]
    return [
        t[rows].reset_index(drop=True) for t, rows in zip(tables, kept, strict=True) if rows.any()
    ]


def find_repeats(makes: Sequence[Make], sketches: Sequence[Sketch], run: Run) -> set[Path]:
    """Return the files whose every fix is in a richer file of another form, and warn of them."""
    form = {source.shown: _form(make) for make in makes for source, _ in make.members}
    named = {source.shown for make in makes for source, _ in make.members if source.by_name}
    richness = {form[s.file]: s.richness for s in sorted(sketches, key=lambda s: s.richness)}
    repeats: set[Path] = set()
    # The poorest goes first, so that of two forms with the same fixes the richer stays.
    for one in sorted(dict.fromkeys(form[s.file] for s in sketches), key=richness.__getitem__):
        own = [s for s in sketches if form[s.file] == one and s.file not in named and len(s.probes)]
        others = [s.fetch for s in sketches if form[s.file] != one and s.file not in repeats]
        repeats |= _held_files(own, others, run) if own and others else set()
    for file in sorted(repeats):
        message = f"Left out {file}: Each of its fixes is in another file."
        warnings.warn(message, MovecleanerWarning, stacklevel=4)
    return repeats


def _held_files(pieces: list[Sketch], others: list[Fetch], run: Run) -> set[Path]:
    """Return the files whose every fix is among `others`, and search in full for few of them."""
    probes = np.concatenate([piece.probes for piece in pieces])
    owner = np.repeat(range(len(pieces)), [len(piece.probes) for piece in pieces])
    held = run([partial(_held, probes, fetch) for fetch in others])
    holders = defaultdict(list)
    for fetch, own in zip(others, held, strict=True):
        for n in np.unique(owner[own]):
            holders[n].append(fetch)
    has_own_fix = {pieces[n].file for n in np.delete(owner, np.concatenate(held))}
    left = [n for n, piece in enumerate(pieces) if piece.file not in has_own_fix]
    for more in [], others:  # The pieces that hold its probes mostly hold all its fixes.
        is_held = run([partial(_holds_all, pieces[n].fetch, holders[n] + more) for n in left])
        left = list(compress(left, np.logical_not(is_held)))
    return {piece.file for piece in pieces} - has_own_fix - {pieces[n].file for n in left}


def _holds_all(own: Fetch, others: list[Fetch]) -> bool:
    left = own()
    for fetch in others:
        left = np.delete(left, _held(left, fetch), axis=0)
        if not len(left):
            return True
    return False


def _held(sought: Floats, fetch: Fetch) -> Ints:
    """Return the places of those `sought` fixes that are among the fetched ones."""
    from scipy.spatial import KDTree  # It is slow to import, and seldom needed.

    fixes = fetch()
    # The tree is what takes time, so it gets only the fixes that are near on every axis.
    for axis in range(fixes.shape[1]):
        near = np.add.outer(np.floor(sought[:, axis]), [-1, 0, 1]).astype(int)
        fixes = fixes[np.isin(np.floor(fixes[:, axis]).astype(int), near)]
    apart, _ = KDTree(fixes).query(sought, p=np.inf, distance_upper_bound=1)
    return np.flatnonzero(np.isfinite(apart))
