"""Time each sequential scan on a million real fixes, beside one pass of `Geod.inv`.

python benchmarks/scans.py
"""

import warnings
from functools import partial

from speed import MILLION, cpu_seconds, geod_pass, vultures

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    table = vultures(MILLION, 1)
    for scan in ("forward-backward", "greedy", "random"):
        run = partial(table.move.sequential_outliers, scan=scan)
        geod_s, seconds = cpu_seconds(geod_pass(table), run, repeats=3)
        print(f"{scan}: {seconds:.2f} s, {seconds / geod_s:.1f} times Geod.inv")
