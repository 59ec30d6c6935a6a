"""The cache of compiled loops only saves time: no fault of it stops a run."""

import os
import subprocess
import sys

CODE = (
    "import numpy as np; from movecleaner.tracks.geodesy import step_lengths_m; "
    "print(*step_lengths_m(np.array([[0.0, 0, 0], [3, 4, 0]])))"
)
FULL_DISK = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (600, 600)); "


def output(code, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=environment, capture_output=True, text=True).stdout


def test_a_full_disk_or_a_file_cut_short_only_costs_a_compilation(tmp_path):
    assert output(FULL_DISK + CODE, tmp_path) == "5.0\n"
    assert output(CODE, tmp_path) == "5.0\n"
    [machine_code] = tmp_path.rglob("*.nbc")
    machine_code.write_bytes(machine_code.read_bytes()[:900])
    assert output(CODE, tmp_path) == "5.0\n"
    assert output(CODE, tmp_path) == "5.0\n"
    assert machine_code.stat().st_size > 900
