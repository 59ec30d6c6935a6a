"""Leave out a file that only repeats another in a different form, as in a vendor's download."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import compress
from typing import Any, NamedTuple, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.errors import MovecleanerWarning
from movecleaner.io.read.sources import Make
from movecleaner.tables.columns import CIRCUMSTANCES, utc_times
from movecleaner.tables.positions import lon_lat
from movecleaner.tables.quality import quality_arrays

# One form may drop the seconds, or round a position to four decimals.
SAME_S, SAME_DEG = 60.0, 1e-4
N_PROBES = 4  # So few fixes of each piece clear nearly every file that is no repeat.

Fetch: TypeAlias = Callable[[], Floats]  # Returns a piece's fixes, in units of those limits.
# Calls some functions, here or on a cluster, and returns their results.
Run: TypeAlias = Callable[[Sequence[Callable[[], Any]]], Sequence[Any]]


class Sketch(NamedTuple):
    """What the search must know of a piece of a file, and the way to all its fixes."""

    fetch: Fetch
    probes: Floats
    quality: set[str]

    @classmethod
    def of(cls, table: gpd.GeoDataFrame, keep: Callable[[Floats], Fetch]) -> "Sketch":
        seconds = (utc_times(table) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
        fixes = np.column_stack([seconds / SAME_S, *(axis / SAME_DEG for axis in lon_lat(table))])
        fixes = fixes[np.isfinite(fixes.sum(axis=1))]
        spread = np.linspace(0, len(fixes) - 1, min(len(fixes), N_PROBES)).astype(int)
        return cls(keep(fixes), fixes[spread], quality_arrays(table).keys() - CIRCUMSTANCES)


def may_repeat(makes: Sequence[Make]) -> bool:
    """Say whether there is anything to search for. A file that the user named always stays."""
    are_named = all(source.by_name for make in makes for source, _ in make.members)
    return len(set(map(_form, makes))) > 1 and not are_named


def _form(make: Make) -> tuple[str, tuple[Hashable, ...]]:
    """The parts of a cleaned archive are each a make, for their records, but all of one form."""
    return make.members[0][0].shown.suffix.lower(), tuple(make.sample.columns)


def without_repeats(read: Sequence[tuple[Make, gpd.GeoDataFrame]]) -> list[gpd.GeoDataFrame]:
    """Return each make's fixes, less the files that `find_repeats` finds."""
    makes, tables = [make for make, _ in read], [table for _, table in read]
    if not may_repeat(makes):
        return tables
    sizes = [[sum(source.sizes) for source, _ in make.members] for make in makes]
    sketches = [
        [
            [Sketch.of(table.iloc[stop - size : stop], lambda fixes: lambda: fixes)]
            for size, stop in zip(own, np.cumsum(own), strict=True)
        ]
        for table, own in zip(tables, sizes, strict=True)
    ]
    widths = [table.shape[1] for table in tables]
    repeats = find_repeats(makes, sketches, widths, lambda tasks: [task() for task in tasks])
    return [
        table[~is_repeat.repeat(own)].reset_index(drop=True) if is_repeat.any() else table
        for table, own, is_repeat in zip(tables, sizes, repeats, strict=True)
        if not is_repeat.all()
    ]


def find_repeats(
    makes: Sequence[Make], sketches: list[list[list[Sketch]]], widths: Sequence[int], run: Run
) -> list[Mask]:
    """Say which files of each make have every fix in a make that says more, and warn of them.

    `sketches` are by make, file and piece. `widths` count each make's columns.
    """
    qualities = [{q for file in make for s in file for q in s.quality} for make in sketches]
    is_repeat = [np.zeros(len(make), dtype=bool) for make in sketches]
    forms = list(map(_form, makes))
    # The poorest goes first, so that of two equal forms the richer stays.
    order = sorted(range(len(makes)), key=lambda n: (len(qualities[n]), widths[n]))
    for place in order:
        others = [
            sketch.fetch
            for n in order
            for file, is_gone in zip(sketches[n], is_repeat[n], strict=True)
            for sketch in file
            if forms[n] != forms[place] and not is_gone
        ]
        sources = [source for source, _ in makes[place].members]
        files = {n: own for n, own in enumerate(sketches[place]) if not sources[n].by_name}
        for n in _held_files(files, others, run) if others else ():
            is_repeat[place][n] = True
            message = f"Left out {sources[n].shown}: Each of its fixes is in another file."
            warnings.warn(message, MovecleanerWarning, stacklevel=4)
    return is_repeat


def _held_files(files: dict[int, list[Sketch]], others: list[Fetch], run: Run) -> list[int]:
    """Return the files whose every fix is among `others`, and search in full for few of them."""
    pieces = [(n, sketch) for n, own in files.items() for sketch in own if len(sketch.probes)]
    if not pieces:
        return []
    probes = np.concatenate([sketch.probes for _, sketch in pieces])
    owner = np.repeat(range(len(pieces)), [len(sketch.probes) for _, sketch in pieces])
    held = run([partial(_held, probes, fetch) for fetch in others])
    holders = defaultdict(list)
    for fetch, own in zip(others, held, strict=True):
        for piece in np.unique(owner[own]):
            holders[piece].append(fetch)
    cleared = {pieces[piece][0] for piece in np.delete(owner, np.concatenate(held))}
    left = [piece for piece, (n, _) in enumerate(pieces) if n not in cleared]
    for more in [], others:  # The pieces that hold its probes mostly hold all its fixes.
        is_held = run([partial(_holds_all, pieces[p][1].fetch, holders[p] + more) for p in left])
        left = list(compress(left, np.logical_not(is_held)))
    return sorted({n for n, _ in pieces} - cleared - {pieces[piece][0] for piece in left})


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
