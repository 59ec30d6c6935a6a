"""Time `gdf.move.export` beside the bare library call that writes the same rows and columns.

python benchmarks/export.py [ROWS]

Two Movebank downloads of fishers are repeated under new names until each has 284,000 rows. The
"sparse" one has 25 columns, 13 of them empty, and no position in three rows of ten. The "filled"
one has about 30, nearly all with values, and is short, so that it gives hundreds of tracks. The
"narrow" table is the names, times and points of the first. Each is written as judged, with every
row and the verdicts, and as its kept rows.

The baselines take their libraries' defaults, and write one layer or file:

GeoPackage  `pyogrio.write_dataframe(table, path, use_arrow=True)`, which makes a spatial index too.
CSV         `pyarrow.csv.write_csv(arrow, path)`. The Arrow table is made before the clock starts:
            every column but the geometry, in its own type (so times keep their zone, which
            Arrow is slow to write), and degrees if the table has none.
Shapefile   `pyogrio.write_dataframe(table, path)`.

Ours also parts the kept rows from the others, writes the record, and waits for the disk. Its
GeoPackage has the lines and the styles. Each figure is the least CPU time of three turns.
"""

import gc
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyogrio
from reference_data import SHARED

import movecleaner as mc

ROWS = 284_000
TURNS = 3
TARGET_RATIOS = {".gpkg": 1.5, ".csv": 2.5, ".shp": 1.5}
TARGET_GROWTH = 12  # For ten times the rows, or ten times the rows and the tracks.
SHORT_TRACK_ROWS = 70
ANIMAL = "individual-local-identifier"
Writer = Callable[[Path], object]


def tiled(name: str, n_rows: int) -> gpd.GeoDataFrame:
    study = mc.read(SHARED / "files" / name)
    study = study.rename(columns={ANIMAL.replace("-", "."): ANIMAL}).move.set_columns(track=ANIMAL)
    copy, rows = np.divmod(np.arange(n_rows), len(study))
    table = study.iloc[rows].reset_index(drop=True)
    table[ANIMAL] += "-" + pd.Series(copy).astype(str)
    # Copied points would share their memory, which those of a real study do not.
    return table.set_geometry(table.geometry.translate(0, 0))


def in_short_tracks(table: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    piece = pd.Series(np.arange(len(table)) // SHORT_TRACK_ROWS).astype(str)
    return table.assign(**{ANIMAL: table[ANIMAL] + "-" + piece})


def baseline(table: gpd.GeoDataFrame, suffix: str) -> Writer:
    if suffix != ".csv":
        return partial(pyogrio.write_dataframe, table, use_arrow=suffix == ".gpkg")
    cells = pd.DataFrame(table.drop(columns="geometry"))
    if not any(name.startswith("location") for name in cells):
        cells = cells.assign(lon=table.geometry.x, lat=table.geometry.y)
    return partial(pyarrow.csv.write_csv, pa.Table.from_pandas(cells, preserve_index=False))


def cpu_seconds(suffix: str, *writers: Writer) -> list[float]:
    """Time the writers in turns, so that a busy spell falls on all of them."""
    best_s = [float("inf")] * len(writers)
    for _ in range(TURNS):
        for place, write in enumerate(writers):
            with tempfile.TemporaryDirectory() as folder:
                gc.collect()
                start_s = time.process_time()
                write(Path(folder, f"out{suffix}"))
                best_s[place] = min(best_s[place], time.process_time() - start_s)
    return best_s


def main() -> int:
    warnings.simplefilter("ignore")  # The plain writer warns of each name that it cuts.
    n_rows = int(sys.argv[1]) if len(sys.argv) > 1 else ROWS
    wide, filled = tiled("movebank_fishers.csv.gz", n_rows), tiled("movebank_dots.csv", n_rows)
    narrow = wide[[ANIMAL, "timestamp", "geometry"]]
    tables = {}
    for name, table in {"sparse": wide, "filled": filled, "narrow": narrow}.items():
        tables[f"{name}, judged"] = table.move.clean_track(remove=False)
        tables[f"{name}, kept"] = tables[f"{name}, judged"].move.kept()
    holds = True
    print(f"{'table':<18}{'rows':>8}{'columns':>8}{'':7}{'ours, s':>8}{'bare, s':>8}  ratio  asked")
    for name, table in tables.items():
        for suffix, target in TARGET_RATIOS.items():
            our_s, bare_s = cpu_seconds(suffix, table.move.export, baseline(table, suffix))
            holds &= our_s <= target * bare_s
            print(
                f"{name:<18}{len(table):8,}{table.shape[1]:8}{suffix:>7}"
                f"{our_s:8.2f}{bare_s:8.2f}{our_s / bare_s:7.2f}{target:7}"
            )
    print(f"\nTime for ten times the rows (asked: at most {TARGET_GROWTH})")
    for whole in wide, in_short_tracks(wide):
        small, large = (t.move.clean_track(remove=False) for t in (whole[: len(wide) // 10], whole))
        for suffix in TARGET_RATIOS:
            small_s, large_s = cpu_seconds(suffix, small.move.export, large.move.export)
            holds &= large_s <= TARGET_GROWTH * small_s
            tracks = f"{small[ANIMAL].nunique():,} to {large[ANIMAL].nunique():,} tracks"
            print(f"{tracks:<22}{suffix:>7}{small_s:8.2f}{large_s:8.2f}{large_s / small_s:7.1f}")
    return int(not holds)


if __name__ == "__main__":
    sys.exit(main())
