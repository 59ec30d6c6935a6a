"""Clean 30 million fixes on one worker and on two, each held to 2 GB.

    pip install ".[dask]"
    python benchmarks/archive.py [FIXES] [--csv]

The animals are simulated, with a fix each second and a spike in every 10,000. Each file holds a
stretch of time, so every track is spread over all the files. One track is as long as a worker can
hold. Times are on the wall clock, so leave the machine alone. It needs Linux, and 8 GB of disk.
"""

import os
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from distributed import Client
from scipy.signal import lfilter

import movecleaner as mc
from movecleaner.archive import clean_archive
from movecleaner.archive.cluster import local_cluster
from movecleaner.archive.dealing import longest_track

WORKER_BYTES = 2_000_000_000
TRACK_FIXES = 250_000
FILE_FIXES = 1_000_000
ROW_BYTES = 64  # Of the seven columns below, in memory.
SPIKE_EVERY = 10_000
DEGREE_M = 111_000


def track(number, n_fixes):
    rng = np.random.default_rng(number)
    velocity_m_s = lfilter([0.2], [1, -0.99], rng.normal(size=(2, n_fixes)))
    metres = velocity_m_s.cumsum(axis=1) + rng.normal(0, 2, (2, n_fixes))
    metres[:, SPIKE_EVERY // 2 :: SPIKE_EVERY] += 5000
    return pd.DataFrame(
        {
            "track_id": f"bird{number:03}",
            "timestamp": pd.date_range("2024-05-01", periods=n_fixes, freq="s", tz="UTC"),
            "lon": (10 + metres[0] / DEGREE_M).round(7),
            "lat": (10 + metres[1] / DEGREE_M).round(7),
            "height": rng.normal(300, 20, n_fixes).round(1),
            "satellites": rng.integers(6, 14, n_fixes),
            "hdop": rng.uniform(0.6, 2, n_fixes).round(1),
        }
    )


def write_archive(folder, n_fixes, longest, as_csv):
    """Write the files, and return the number of spikes."""
    starts = [0, *range(longest, n_fixes, TRACK_FIXES), n_fixes]
    tracks = [track(number, size) for number, size in enumerate(np.diff(starts))]
    n_files = max(n_fixes // FILE_FIXES, 2)
    for number in range(n_files):
        rows = [t[len(t) * number // n_files : len(t) * (number + 1) // n_files] for t in tracks]
        table = pd.concat(rows).sort_values("timestamp")
        if as_csv:
            table.to_csv(folder / f"{number:03}.csv", index=False)
        else:
            table.to_parquet(folder / f"{number:03}.parquet", index=False)
    return sum(len(t[SPIKE_EVERY // 2 :: SPIKE_EVERY]) for t in tracks)


def peak_gb():
    """Return this process's own peak: `ru_maxrss` would start from its parent's."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9


def timed_run(source, output, n_workers):
    with local_cluster(n_workers, WORKER_BYTES) as cluster, Client(cluster) as client:
        workers = client.run(os.getpid)
        started = time.perf_counter()
        counts = clean_archive(source, output, scheduler=client, overwrite=True).sum()
        seconds = time.perf_counter() - started
        cpu_s = sum(client.run(time.process_time).values())
        print(
            f"{n_workers} worker(s): {seconds:.0f} s, {cpu_s:.0f} s of CPU, "
            f"{counts['outliers']:,} outliers, a worker's peak "
            f"{max(client.run(peak_gb).values()):.2f} GB, "
            f"{len(workers.items() - client.run(os.getpid).items())} restarted"
        )
    return seconds


def main():
    warnings.simplefilter("ignore")
    n_fixes = next((int(word) for word in sys.argv[1:] if word.isdigit()), 30_000_000)
    longest = min(longest_track(WORKER_BYTES, ROW_BYTES), n_fixes // 2)
    with tempfile.TemporaryDirectory() as name:
        source, output = Path(name, "raw"), Path(name, "cleaned")
        source.mkdir()
        n_spikes = write_archive(source, n_fixes, longest, "--csv" in sys.argv)
        print(f"{n_fixes:,} fixes, {n_spikes:,} spikes, the longest track {longest:,}")
        first = next(source.iterdir())
        mc.read(first).iloc[:50_000].move.clean_track(remove=False)  # Compile.
        one_s, two_s = (timed_run(source, output, n_workers) for n_workers in (1, 2))
    print(f"Speed-up from one worker to two: {one_s / two_s:.2f}")


if __name__ == "__main__":
    main()
