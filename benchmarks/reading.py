"""Time `movecleaner.read` on several kinds of input, each beside a reader that checks nothing.

python benchmarks/reading.py [--source MOVEBANK_CSV] [--before FOLDER]

The source, by default the example study, is repeated until it has a million rows. FOLDER is a
checkout of an earlier release, which is then timed in the same run.
"""

import argparse
import gc
import gzip
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import reduce
from operator import xor
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio

import movecleaner as mc

ROWS, SENTENCES, POINTS, FILES, FILE_ROWS = 1_000_000, 50_000, 50_000, 500, 200
TARGET_RATIO = 2.0  # For the million rows, and for KML and GPX.
EXAMPLE = Path(__file__).parents[1] / "data" / "example.csv"


def walk(n: int, seed: int = 0) -> pd.DataFrame:
    lon, lat = np.random.default_rng(seed).normal(0, 1e-4, (2, n)).cumsum(axis=1)
    times = pd.date_range("2024-03-13", periods=n, freq="min", tz="UTC")
    return pd.DataFrame({"time": times, "lon": (9.5 + lon).round(6), "lat": (47.5 + lat).round(6)})


def write_inputs(source: Path, folder: Path) -> None:
    content = source.read_bytes()
    header, *rows = (gzip.decompress(content) if source.suffix == ".gz" else content).splitlines()
    tiled = (rows * (ROWS // len(rows) + 1))[:ROWS]
    (folder / "million.csv").write_bytes(b"\n".join([header, *tiled, b""]))
    (folder / "small files").mkdir()
    for n in range(FILES):
        table = walk(FILE_ROWS, n).assign(hdop=1.5, satellites=7, volts=3.9)
        table.to_csv(folder / "small files" / f"tag{n}.csv", index=False)
    with (folder / "log.nmea").open("w") as log:
        for when, lon, lat in walk(SENTENCES // 2).itertuples(index=False):
            place = f"47{(lat - 47) * 60:07.4f},N,009{(lon - 9) * 60:07.4f},E"
            for body in (
                f"GPGGA,{when:%H%M%S},{place},1,07,1.1,400.0,M,47.0,M,,",
                f"GPRMC,{when:%H%M%S},A,{place},0.1,10.0,{when:%d%m%y},,,A",
            ):
                log.write(f"${body}*{reduce(xor, body.encode()):02X}\n")
    fixes = [(f"{when:%FT%TZ}", *xy) for when, *xy in walk(POINTS).itertuples(index=False)]
    points = "".join(f'<trkpt lat="{y}" lon="{x}"><time>{t}</time></trkpt>\n' for t, x, y in fixes)
    (folder / "track.gpx").write_text(
        '<gpx version="1.1" creator="" xmlns="http://www.topografix.com/GPX/1/1">'
        f"<trk><name>Ada</name><trkseg>{points}</trkseg></trk></gpx>"
    )
    points = "".join(
        f"<Placemark><TimeStamp><when>{t}</when></TimeStamp>"
        f"<Point><coordinates>{x},{y}</coordinates></Point></Placemark>\n"
        for t, x, y in fixes
    )
    (folder / "track.kml").write_text(
        f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{points}</Document></kml>'
    )
    judged = mc.read(walk(POINTS // 2)).move.clean_track(remove=False)
    for name in "export.gpx", "export.kml":
        judged.move.export(folder / name)


def plain_csv(path: Path) -> None:
    table = pd.read_csv(path)
    gpd.points_from_xy(table["location-long"], table["location-lat"])


def plain_files(folder: Path) -> None:
    table = pd.concat(map(pd.read_csv, folder.iterdir()))
    gpd.points_from_xy(table["lon"], table["lat"])


PLAIN: dict[str, Callable[[Path], object]] = {
    "million.csv": plain_csv,
    "small files": plain_files,
    "log.nmea": lambda path: pd.read_csv(path, header=None, names=range(15)),
    "track.gpx": lambda path: pyogrio.read_dataframe(path, layer="track_points"),
    "track.kml": pyogrio.read_dataframe,
    "export.gpx": lambda path: pyogrio.read_dataframe(path, layer="track_points"),
    "export.kml": lambda path: pyogrio.read_dataframe(path, layer=0),
}


def best_s(reader: Callable[[Path], object], path: Path) -> float:
    """Return the least CPU time of three runs."""
    found = []
    for _ in range(3):
        gc.collect()  # None pays for another's garbage.
        start_s = time.process_time()
        reader(path)
        found.append(time.process_time() - start_s)
    return min(found)


def main() -> int:
    warnings.simplefilter("ignore", pd.errors.DtypeWarning)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, default=EXAMPLE)
    parser.add_argument("--before", type=Path)
    parser.add_argument("--only-time", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.only_time:
        print(best_s(mc.read, given.only_time))
        return 0
    is_slow = False
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(given.source, Path(folder))
        for name, plain in PLAIN.items():
            plain_s, our_s = (best_s(reader, Path(folder, name)) for reader in (plain, mc.read))
            line = (
                f"{name:<14}{our_s:6.2f} CPU seconds, {our_s / plain_s:5.2f} of the plain reader's"
            )
            if given.before:
                command = [sys.executable, __file__, "--only-time", str(Path(folder, name))]
                earlier = os.environ | {"PYTHONPATH": str(given.before)}
                before_s = float(subprocess.check_output(command, env=earlier))
                line += f", {our_s / before_s:.2f} of the earlier release's {before_s:.2f}"
            print(line, flush=True)
            is_slow |= name.endswith(("csv", "gpx", "kml")) and our_s > TARGET_RATIO * plain_s
    return int(is_slow)


if __name__ == "__main__":
    sys.exit(main())
