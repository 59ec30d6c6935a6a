"""Hold `compare` against the scoreboard, and time it beside one pass of `Geod.inv`.

    python benchmarks/comparison.py [speed] [ranks]

`speed` gives each default method's whole comparison, with its tables, on 100,000 fixes. `ranks`
lays real tags' errors on a species twice, by `plant_errors(like=...)` and by the scoreboard's own
grafts. It ranks the methods by the errors found, the good fixes lost, and the errors found at a
loss of 1 in 1,000.
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from reference_data import SHARED
from speed import cpu_seconds, geod_pass, vultures

import movecleaner as mc
from movecleaner.evaluation.accuracy import flags_at_loss
from movecleaner.evaluation.comparison import usual_methods

sys.path.insert(0, str(SHARED / "scoreboard"))
import field

SPECIES = ("fisher", "wildebeest", "jaguar", "masked_booby")
TAGS = ("dropped_collars", "forest_tags", "tapir_collars")
GRAFTS, PLANTINGS = 40, 3
CLEAR = {"found": 0.05, "lost": 1.0, "found at 1": 0.05}  # Closer methods are tied.


def whole_comparison(table, methods):
    result = table.move.compare(methods, "is_planted")
    return result.table, result.accuracy, result.by_size, result.by_class, result.effects


def speed():
    usual = usual_methods()
    jobs = {name: {name: method} for name, method in usual.items()}
    jobs["all but roams"] = {name: method for name, method in usual.items() if name != "roams"}
    for n_tracks in 10, 1000:
        planted = vultures(100_000, n_tracks).move.plant_errors()
        calls = [partial(whole_comparison, planted, methods) for methods in jobs.values()]
        geod_s, *seconds = cpu_seconds(geod_pass(planted), *calls, repeats=3)
        print(f"\n100,000 fixes in {n_tracks:,} tracks")
        for (name, methods), taken_s in zip(jobs.items(), seconds, strict=True):
            print(f"{name:<20}{taken_s / geod_s / len(methods):>6.1f} passes a method")


class OneSpecies(field.Run):
    species = None

    def hosts(self):
        fixes = field.read(SHARED / "scoreboard" / "tracks" / f"{self.species}.csv.gz")
        yield self.species, [one for _, one in fixes[["id", "time", "lon", "lat"]].groupby("id")]


def by_grafts(fixes, methods):
    """Score the scoreboard's grafts by its own labels, with no part of `compare` but the limit."""
    table, is_bad = field.as_tracks(fixes), fixes["bad"].to_numpy()
    is_good, rows = (fixes["off_m"] <= field.GOOD_M).to_numpy(), {}
    for name, method in methods.items():
        if name == "default":
            judged = table.move.clean_track(remove=False, off_animal=False)
        else:
            judged = table.move.flag_outliers(method)
        flag = judged["is_outlier"].to_numpy(bool)
        equal = flags_at_loss(flag, judged["outlier_score"].to_numpy(float), is_good, 1)
        rows[name] = flag[is_bad].mean(), 1000 * flag[is_good].mean(), equal[is_bad].mean()
    return pd.DataFrame(rows, index=["found", "lost", "found at 1"]).T


def by_planting(tracks, tests):
    planted = pd.concat(
        tracks.move.plant_errors(like=tests, random_state=seed).assign(
            track_id=tracks["track_id"] + f" {seed}"
        )
        for seed in range(PLANTINGS)
    )
    result = planted.move.compare(truth="is_planted")
    scores = result.accuracy[["recall", "lost_per_1000"]].set_axis(["found", "lost"], axis=1)
    return scores.assign(**{"found at 1": result.at_loss(1).accuracy["recall"]})


def ranks():
    agreement, pairs = {}, []
    for species in SPECIES:
        run = OneSpecies(seed=7001, repeats=GRAFTS)
        run.species = species
        grafts, tracks = field.grafted(run), field.as_tracks(pd.concat(next(run.hosts())[1]))
        for tag in TAGS:
            ours = by_planting(tracks, mc.read(run.field / f"fixed_{tag}.csv.gz"))
            theirs = by_grafts(grafts[grafts["donor"] == tag], usual_methods("dop_limit" in ours.T))
            both = pd.concat({"compare": ours, "grafts": theirs}, axis="columns")
            print(f"\n{species}, like {tag}\n{both.round(2)}", flush=True)
            agreement[species, tag] = ours.corrwith(theirs, method="spearman")
            for name, clear in CLEAR.items():
                gaps = [np.subtract.outer(*[t[name].to_numpy()] * 2) for t in (ours, theirs)]
                pairs += [(name, gap > 0) for gap in gaps[0][gaps[1] > clear]]
    print(f"\nSpearman's correlation of the ranks\n{pd.DataFrame(agreement).T.round(2)}")
    alike = pd.DataFrame(pairs, columns=["by", "alike"]).groupby("by")["alike"].agg(["sum", "size"])
    print(f"\nPairs in the same order, of those that the grafts tell apart\n{alike}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or ["speed", "ranks"]:
        {"speed": speed, "ranks": ranks}[part]()
