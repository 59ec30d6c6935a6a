"""Make the shipped model again, or score models on tags and species that they have not met.

    python benchmarks/fit_model.py             # writes movecleaner/weighing/model.npz
    python benchmarks/fit_model.py --left-out  # five smaller fits; it writes nothing

Needs ../shared or MOVECLEANER_REFERENCE_DATA. Only the weights are kept, and none of the data.
"""

import argparse
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from reference_data import SHARED
from threadpoolctl import threadpool_limits

import movecleaner as mc
from movecleaner.cleaning.run import judge_table
from movecleaner.learning.examples import judge_example, radius_example, screen_example
from movecleaner.learning.fitting import examples, fit_judge, fit_model, fit_radius, fit_screen
from movecleaner.learning.simulator import Sources, simulate
from movecleaner.learning.tags import TagErrors
from movecleaner.learning.teaching import Lessons, teach
from movecleaner.tables.quality import quality_arrays
from movecleaner.weighing.model import SHIPPED, Model

sys.path.append(str(SHARED / "scoreboard"))
import field

N_TRACKS = 200_000


def real_tracks():
    """Return the tracks of each data set."""

    def as_track(fixes):
        time_s = (fixes["time"] - fixes["time"].iloc[0]).dt.total_seconds()
        return mc.Track.from_degrees(time_s, fixes["lon"], fixes["lat"])

    return {name: list(map(as_track, tracks)) for name, tracks in field.Run().hosts()}


def real_errors():
    """Return the errors of each set of tags that lay at known sites."""
    errors = {}
    for name, fixes in field.Run().sets("fixed").items():
        fixes = field.with_errors(fixes)
        if field.HEIGHT in fixes:
            fixes[field.HEIGHT] -= fixes.groupby("id")[field.HEIGHT].transform("median")
        offsets_m = fixes["off_m"] * np.exp(1j * np.radians(90 - fixes["bearing"]))
        reports = quality_arrays(fixes.filter([*field.QUALITY, field.HEIGHT]))
        errors[name] = TagErrors(offsets_m.to_numpy(), reports)
    return errors


class Halves(field.Run):
    """The scoreboard, with only the second half of each set of tags."""

    def sets(self, kind):
        return {name: fixes[len(fixes) // 2 :] for name, fixes in super().sets(kind).items()}


def figures(model, fixes):
    """Score a model on some grafts."""
    cascade = mc.Cascade(model=model)
    run = field.Run(clean=lambda some: judge_table(field.as_tracks(some), cascade))
    return field.graft_figures(run.judge(fixes))


def left_out(n_tracks, seed, n_jobs):
    """Score each set of tags, on a third of the species, with a model that met neither.

    The five models share one simulation, from which each drops the tracks that have its tags'
    errors. They also share the first look and the error radius, which meet no real tag at all.
    Each is then taught with the first half of its tags' tests and a raw study of those species,
    and scored on other stretches of their tracks, with the errors of the second half.
    """
    tracks, errors = real_tracks(), real_errors()
    unmet = sorted(tracks)[seed % 3 :: 3]
    met = [own for name, own in tracks.items() if name not in unmet]
    invented = partial(examples, partial(simulate, Sources(met, [])), n_jobs=n_jobs)
    screen = fit_screen(invented(screen_example, n_tracks // 4, (0, 0)), seed=0)
    radius = fit_radius(invented(radius_example, n_tracks // 10, (0, 2)), seed=0)
    make = partial(simulate, Sources(met, list(errors.values())))
    simulated = examples(make, partial(judge_example, screen=screen), n_tracks, (0, 1), n_jobs)
    runs = field.Run(seed=seed, repeats=9), Halves(seed=seed, repeats=9), Halves(seed=seed + 9)
    grafts, halves, studies = (
        dict(list(fixes[fixes["host"].isin(unmet)].groupby("donor")))
        for fixes in map(field.grafted, runs)
    )
    rows, teaching = {}, {}
    for donor, fixes in grafts.items():
        others = [one for one in simulated if one.receiver != list(errors).index(donor)]
        model = Model(screen, fit_judge(others, seed=0), radius)
        rows[donor] = figures(model, fixes)
        print(donor, rows[donor].round(3).to_dict(), flush=True)
        if donor in halves:
            half = errors[donor].take(np.arange(len(errors[donor].offsets_m) // 2))
            study = field.as_tracks(studies[donor])
            kept = judge_table(study, mc.Cascade(model=model), remove=True).move.tracks()
            taught, _ = teach(model, Lessons(kept, half, []), n_jobs=n_jobs)
            for name, one in ("left out", model), ("taught", taught):
                teaching[donor, name] = figures(one, halves[donor])
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(f"Left out: {', '.join(unmet)}", table.round(3).to_string(), sep="\n")
    print(pd.DataFrame(teaching).T.round(3).to_string())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--left-out", action="store_true")
    parser.add_argument("--tracks", type=int, help="how many to simulate")
    parser.add_argument(
        "--seed", type=int, default=1, help="of the scoring, and which third is left out"
    )
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    warnings.simplefilter("ignore", mc.TrackWarning)
    if options.left_out:
        with threadpool_limits(1):
            left_out(options.tracks or N_TRACKS // 2, options.seed, options.jobs)
        return
    sources = Sources(list(real_tracks().values()), list(real_errors().values()))
    model = fit_model(sources, options.tracks or N_TRACKS, n_jobs=options.jobs)
    model.write(SHIPPED)
    print(f"Wrote {model.name} to {SHIPPED}")


if __name__ == "__main__":
    main()
