"""Read an archive piece by piece, and settle all that `read` would settle from the whole."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner.archive.cluster import Cluster
from movecleaner.archive.scratch import Rows, fetch, stack_rows, store
from movecleaner.arrays import Ints, Mask
from movecleaner.deployments.file_names import SOURCE_FILE
from movecleaner.deployments.sheet import TAG
from movecleaner.io.cells import TEXT
from movecleaner.io.files import about
from movecleaner.io.read.autumn import RowOrder, find_rounds
from movecleaner.io.read.downloads import Fetch, find_tags, fingerprints, with_tags
from movecleaner.io.read.load import is_ready, join_makes
from movecleaner.io.read.options import Options
from movecleaner.io.read.parsing import Unread, conclude, parse, with_hidden_track
from movecleaner.io.read.repeats import Sketch, find_repeats, may_repeat
from movecleaner.io.read.schema import Schema, decide, unnamed_classes
from movecleaner.io.read.sources import Make, Naming, stack
from movecleaner.tables.columns import (
    CHOSEN,
    CLASS_COLUMN,
    FILE_TRACK,
    named,
    names_animals,
    track_ids,
    utc_times,
)
from movecleaner.tables.labels import track_codes
from movecleaner.tables.quality import class_columns
from movecleaner.tracks.animals import SAMPLE_FIXES

MARK_ROWS = 100  # A piece reports the time of every so many of its earliest rows.
MAX_GROUPS = 100  # Of one track in one piece. With more, `pool_by` will be refused in any case.


class Piece(NamedTuple):
    """A scratch file of `Rows`, and what the rest of the run must know of them."""

    path: Path
    schema: Schema | None  # A cleaned export needs none.
    track_rows: pd.Series  # By name, in order. The last, "", counts the rows without a track.
    row_bytes: float
    types: gpd.GeoDataFrame  # One row, with a value from each column that has any.
    animals: pd.DataFrame  # Each track and tag, once.
    groups: list[tuple[str, str]]  # Each track, with its values of `pool_by`.
    marks: pd.Series  # Every hundredth of its earliest times, to find the archive's earliest.
    unread: Sequence[Unread] = ()
    row_order: RowOrder | None = None  # For times on a local clock.
    sketch: Sketch | None = None  # If another file may repeat it.
    fingerprints: Fetch | None = None  # If its track is named for its file, one among several.


class Reader(NamedTuple):
    """How the pieces of one make are read."""

    schema: Schema | None
    columns: pd.Index
    pool_by: str | None
    may_repeat: bool
    has_files: bool  # Whether several tracks are named for their files.
    folder: Path

    def read(
        self, path: Path, naming: Naming, file: Path, first_row: int, rounds: Ints | None = None
    ) -> Piece:
        """Read a piece. `rounds` places its fixes in the hour that autumn repeats, if known."""
        fixes, unread, order = naming.apply(fetch(path)), list[Unread](), None

        def own_rounds(wall: pd.Series, is_repeated: Mask) -> Ints:
            nonlocal order
            order = RowOrder.of(wall, is_repeated, fixes[naming.track])
            return find_rounds([order]) if rounds is None else rounds

        # A column without a name is dropped from a piece in which it is blank.
        if len(lacking := self.columns.difference(fixes.columns)):
            blank = pd.Series("", fixes.index, TEXT)
            fixes = fixes.assign(**dict.fromkeys(lacking, blank))[self.columns]
        if self.schema:
            with about(self.schema.shown):
                fixes, unread = parse(fixes, self.schema, first_row, own_rounds)
        is_by_file = self.has_files and FILE_TRACK in fixes.attrs
        return self._piece(fixes)._replace(
            unread=unread,
            row_order=order,
            sketch=Sketch.of(fixes, file, self._keep) if self.may_repeat else None,
            fingerprints=self._keep(fingerprints(fixes)) if is_by_file else None,
        )

    def rename(self, piece: Piece, tags: dict[str, str]) -> Piece:
        """Return a piece with its track named for its tag."""
        fixes = stack_rows([fetch(piece.path)[0]], piece.types)
        return self._replace(schema=piece.schema)._piece(with_tags(fixes, tags))

    def _piece(self, fixes: gpd.GeoDataFrame) -> Piece:
        track, names = track_codes(ids := track_ids(fixes))
        track[track < 0] = len(names)
        rows = Rows.of(fixes)
        types = fixes.iloc[:1].copy()
        for name, values in rows.table.items():
            types[name] = values.array[[values.notna().argmax()]]
        animals = rows.table[list({ids.name, *named(fixes, *TAG, SOURCE_FILE)})].drop_duplicates()
        earliest = utc_times(fixes)[rows.is_located()].dropna().nsmallest(SAMPLE_FIXES)
        return Piece(
            path=store((rows, track), self.folder),
            schema=self.schema,
            track_rows=pd.Series(np.bincount(track, minlength=len(names) + 1), [*names, ""]),
            row_bytes=rows.table.memory_usage(index=False, deep=True).sum() / len(fixes),
            types=types,
            animals=animals.set_index(ids.name, drop=False),
            groups=_groups(track, names, fixes[self.pool_by]) if self.pool_by in fixes else [],
            marks=earliest.iloc[MARK_ROWS - 1 :: MARK_ROWS],
        )

    def _keep(self, item: object) -> Callable[[], Any]:
        return partial(fetch, store(item, self.folder))


def read_makes(
    every_make: list[Make], options: Options, pool_by: str | None, cluster: Cluster, folder: Path
) -> tuple[list[Piece], gpd.GeoDataFrame]:
    """Return the fixes, and an empty table with the columns of all."""
    tasks, settled = [], [_schema(make, options, cluster) for make in every_make]
    has_repeats = may_repeat(every_make := [make for make, _ in settled])
    n_files = sum(len(make.members) for make in every_make if FILE_TRACK in make.sample.attrs)
    for make, schema in settled:
        reader = Reader(schema, make.sample.columns, pool_by, has_repeats, n_files > 1, folder)
        starts = np.cumsum([0, *(size for source, _ in make.members for size in source.sizes)])
        places = zip(_places(make), starts.tolist(), strict=False)
        tasks.append([partial(reader.read, *place, first_row) for place, first_row in places])
    done = iter(cluster.run([task for own in tasks for task in own]))
    by_make = [_settle(list(islice(done, len(own))), own, options, cluster) for own in tasks]
    run = partial(cluster.run, is_step=False)
    if has_repeats:
        sketches = [piece.sketch for pieces in by_make for piece in pieces if piece.sketch]
        repeats = find_repeats(every_make, sketches, run)
        by_make = [[p for p in own if p.sketch and p.sketch.file not in repeats] for own in by_make]
    prints = [piece.fingerprints for pieces in by_make for piece in pieces if piece.fingerprints]
    tags, heads = find_tags(prints, run) if prints else {}, []
    for make, pieces in zip(every_make, by_make, strict=True):
        if tags and FILE_TRACK in make.sample.attrs:
            pieces[:] = run([partial(reader.rename, piece, tags) for piece in pieces])
        heads += [_head(pieces)] if pieces else []
        # Argos classes are known by their variety, which one batch alone may lack.
        if pieces and (classes := unnamed_classes(make.sample, class_columns(make.sample))):
            heads[-1].attrs[CLASS_COLUMN] = classes
    like = join_makes(heads)
    loose = like.columns[(like.dtypes == "object") | (like.dtypes == "category")]
    like[loose] = like[loose].astype(object).convert_dtypes()  # Or the parts' types would differ.
    return [piece for pieces in by_make for piece in pieces], like.iloc[:0]


def gather(
    pieces: Sequence[Piece],
    choose: Callable[[Rows], Ints],
    like: gpd.GeoDataFrame,
    cluster: Cluster,
) -> gpd.GeoDataFrame:
    """Return the rows that a function chooses in each piece, as a table with the form of `like`."""
    tasks = [partial(_chosen, piece.path, choose, like) for piece in pieces]
    return stack_rows(cluster.run(tasks, is_step=False), like)


def _chosen(path: Path, choose: Callable[[Rows], Ints], like: gpd.GeoDataFrame) -> Rows:
    rows = fetch(path)[0].like(like)
    return rows.take(choose(rows))


def all_animals(pieces: Sequence[Piece], like: gpd.GeoDataFrame) -> pd.DataFrame:
    """Return each track and tag, which is all that a deployment sheet is matched to."""
    animals = pd.concat([piece.animals for piece in pieces])
    animals[like.attrs[CHOSEN["track"]]] = animals.index
    # A sheet's own columns must not replace any of the archive's.
    animals = animals.reindex(columns=like.columns)
    animals.attrs = {
        key: like.attrs[key] for key in (CHOSEN["track"], FILE_TRACK) if key in like.attrs
    }
    return animals.reset_index(drop=True)


def _places(make: Make) -> list[tuple[Path, Naming, Path]]:
    return [
        (path, naming, source.shown) for source, naming in make.members for path in source.pieces
    ]


def _schema(make: Make, options: Options, cluster: Cluster) -> tuple[Make, Schema | None]:
    def each_piece(survey: Callable[[pd.DataFrame], Any]) -> Sequence[Any]:
        tasks = [partial(_survey, survey, path, naming) for path, naming, _ in _places(make)]
        return cluster.run(tasks, is_step=False)

    if is_ready(make.sample, options):
        return make, None
    with about(make.shown):
        schema = decide(make.shown, make.sample, each_piece, options)
        return with_hidden_track(make, schema, options)


def _survey(survey: Callable[[pd.DataFrame], Any], path: Path, naming: Naming) -> Any:
    return survey(naming.apply(fetch(path)))


def _groups(track: Ints, names: list[str], values: pd.Series) -> list[tuple[str, str]]:
    group, labels = track_codes(values)
    pairs = pd.DataFrame({"track": track, "group": group})[(group >= 0) & (track < len(names))]
    pairs = pairs.drop_duplicates().groupby("track").head(MAX_GROUPS)
    return [(names[one], labels[other]) for one, other in pairs.to_numpy()]


def _settle(
    pieces: list[Piece], tasks: Sequence[Callable[..., Piece]], options: Options, cluster: Cluster
) -> list[Piece]:
    """Do for the pieces of a make what none can do alone, and say how they were read."""
    if (schema := pieces[0].schema) is None:
        return pieces
    # The hour that autumn repeats may span two pieces. Those that placed it wrongly are read again.
    if orders := {n: piece.row_order for n, piece in enumerate(pieces) if piece.row_order}:
        stops = np.cumsum([len(order.repeated) for order in orders.values()])
        rounds = dict(zip(orders, np.split(find_rounds([*orders.values()]), stops), strict=False))
        wrong = [
            n for n, own in rounds.items() if len(own) and any(own != find_rounds([orders[n]]))
        ]
        again = cluster.run([partial(tasks[n], rounds[n]) for n in wrong], is_step=False)
        for n, piece in zip(wrong, again, strict=True):
            pieces[n] = piece
    earliest = None
    if options.track is None and names_animals(head := _head(pieces)):
        marks = pd.concat([piece.marks for piece in pieces]).sort_values(ignore_index=True)
        until = marks.get(SAMPLE_FIXES // MARK_ROWS - 1)
        choose = partial(_earliest, time=head.attrs[CHOSEN["time"]], until=until)
        earliest = gather(pieces, choose, head, cluster)
    n_rows = sum(piece.track_rows.sum() for piece in pieces)
    conclude(schema, n_rows, [fault for piece in pieces for fault in piece.unread], earliest)
    return pieces


def _earliest(rows: Rows, time: str, until: pd.Timestamp | None) -> Ints:
    """Return those of a piece's rows that may be among the fixes that `check_animals` looks at."""
    times = rows.table[time].reset_index(drop=True)[rows.is_located()].dropna()
    times = times if until is None else times[times <= until]
    return np.sort(times.nsmallest(SAMPLE_FIXES).index)


def _head(pieces: Sequence[Piece]) -> gpd.GeoDataFrame:
    """Return a row of each piece. That with the most columns comes first, and gives their order."""
    return stack(sorted((piece.types for piece in pieces), key=lambda types: -types.shape[1]))
