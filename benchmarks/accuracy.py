"""Score the default, each detector alone, and other lists and rules, on the scoreboard.

    python benchmarks/accuracy.py [FIRST_SEED]

Prints the table of docs/detectors.md. Seeds 1 to 200 were used to tune the simulator.
"""

import sys
import time
import warnings
from pathlib import Path

import geopandas as gpd
import pandas as pd
from reference_data import SHARED

import movecleaner as mc

ROOT = Path(__file__).resolve().parents[1]
SCOREBOARD = SHARED / "scoreboard"
N_SEEDS = 1
SHOWN = {
    "mean_f1": "mean F1",
    "f1_spikes": "spikes",
    "f1_faint": "faint",
    "f1_bursts": "bursts",
    "f1_shifted_block": "shifted block",
    "f1_ends": "ends",
    "clean_false_per_1000": "false: clean",
    "clean_short_false_per_1000": "false: short",
}


def methods():
    three = [mc.JointProbability(), mc.Sequential(), mc.Roams()]
    others = [mc.Sequential("greedy"), mc.Sequential("random"), mc.Vote(), mc.Bridge(), mc.Detour()]
    yield "**the default**", mc.Cascade()
    yield "the default without its last three", mc.Cascade(mc.default_detectors()[:-3])
    yield "those three as a list", mc.Cascade(three)
    for detector in [mc.SpeedCap(), mc.Excursion(), *three, *others]:
        yield f"`{detector!r}` alone", detector
    for rule in ("strict", "majority", "weighted_evidence", "any"):
        yield f"default, rule `{rule}`", mc.Cascade(consensus=rule)


def main(first_seed=801):
    sys.path.insert(0, str(SCOREBOARD))
    import score

    warnings.simplefilter("ignore")
    seeds = range(int(first_seed), int(first_seed) + N_SEEDS)
    cases = pd.concat(
        [score.make_cases(f, s) for f in score.TRACKS for s in seeds], ignore_index=True
    )
    table = gpd.GeoDataFrame(
        {"track_id": cases["id"], "timestamp": cases["time"]},
        geometry=gpd.points_from_xy(cases["lon"], cases["lat"], crs=4326),
    )
    print("| |", " | ".join(SHOWN.values()), "| CPU s |")
    print("|---" * (len(SHOWN) + 2) + "|")
    for name, method in methods():
        table.head(1000).move.flag_outliers(method)
        started = time.process_time()
        flags = (table.move.flag_outliers(method)["fix_status"] != "kept").to_numpy()
        seconds = time.process_time() - started
        figures = score.summarise(score.score_cases(cases, flags))
        cells = [f"{figures[key]:.{3 if 'f1' in key else 1}f}" for key in SHOWN]
        print(f"| {name} |", " | ".join(cells), f"| {seconds:.0f} |", flush=True)
    print(f"\n{len(cases):,} fixes in {cases['id'].nunique():,} tracks.")


if __name__ == "__main__":
    main(*sys.argv[1:])
