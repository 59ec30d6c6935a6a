"""Draw study.png from three simulated collars: python docs/make_study_picture.py"""

import sys
from pathlib import Path

import pandas as pd

import movecleaner  # noqa: F401  (registers gdf.move)

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent / "tests"))

from life_samples import lie, life, roam  # noqa: E402
from samples import displace  # noqa: E402

STATION = (30_000, 0)
ada, bo = roam(50, seed=1), roam(70, seed=2)
collars = [
    life(lie(6, STATION), ada, lie(12, ada[-1]), lie(3, STATION), name="Ada"),
    life(lie(4, STATION), bo[:700], 8, bo[700:], name="Bo"),
    life(20, roam(65, seed=3), name="Cleo"),
]
study = displace(pd.concat(collars, ignore_index=True), [400, 900, 2500, 3300, 4500], 40_000)
study.move.clean_track(remove=False).move.plot_quality().savefig(DOCS / "study.png", dpi=110)
