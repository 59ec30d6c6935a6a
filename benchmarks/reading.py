"""Time `movecleaner.read` on a million-row Movebank CSV, beside pandas and geopandas alone.

python benchmarks/reading.py [MOVEBANK_CSV]

The file, by default the example study, is repeated until it has a million rows.
"""

import gc
import gzip
import sys
import tempfile
import time
import warnings
from pathlib import Path

import geopandas as gpd
import pandas as pd

import movecleaner as mc

ROWS = 1_000_000
TARGET_RATIO = 2.0
EXAMPLE = Path(__file__).parents[1] / "data" / "example.csv"


def write_tiled(source: Path, target: Path) -> None:
    content = source.read_bytes()
    header, *rows = (gzip.decompress(content) if source.suffix == ".gz" else content).splitlines()
    target.write_bytes(b"\n".join([header, *(rows * (ROWS // len(rows) + 1))[:ROWS], b""]))


def plain(path: Path) -> None:
    table = pd.read_csv(path)
    gpd.points_from_xy(table["location-long"], table["location-lat"])


def main() -> int:
    warnings.simplefilter("ignore", pd.errors.DtypeWarning)
    source = Path(sys.argv[1]) if len(sys.argv) > 1 else EXAMPLE
    readers = {"read_csv + points_from_xy": plain, "movecleaner.read": mc.read}
    best_s = dict.fromkeys(readers, float("inf"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "million.csv"
        write_tiled(source, path)
        for _ in range(3):
            for name, reader in readers.items():
                gc.collect()  # Neither pays for the other's garbage.
                start_s = time.process_time()
                reader(path)
                best_s[name] = min(best_s[name], time.process_time() - start_s)
    for name, seconds in best_s.items():
        print(f"{name:<28}{seconds:6.2f} CPU seconds")
    plain_s, our_s = best_s.values()
    print(f"ratio {our_s / plain_s:.2f} (target: at most {TARGET_RATIO:g})")
    return int(our_s > TARGET_RATIO * plain_s)


if __name__ == "__main__":
    sys.exit(main())
