"""Time each sequential scan on a million real fixes, beside one pass of `Geod.inv`.

python benchmarks/scans.py
"""

import warnings
from functools import partial

from pyproj import Geod
from speed import MILLION, cpu_seconds, real_fixes

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    table = real_fixes(MILLION, 1)
    lon, lat = table.geometry.x.to_numpy(), table.geometry.y.to_numpy()
    geod_s = cpu_seconds(partial(Geod(ellps="WGS84").inv, lon[:-1], lat[:-1], lon[1:], lat[1:]))
    for scan in ("forward-backward", "greedy", "random"):
        seconds = cpu_seconds(partial(table.move.sequential_outliers, scan=scan))
        print(f"{scan}: {seconds:.2f} s, {seconds / geod_s:.1f} times Geod.inv")
