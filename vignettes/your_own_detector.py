# %% [markdown]
# # How do I write my own detector?
#
# You know things that movecleaner does not, such as how high a stork can fly. A detector puts that
# knowledge into a small class. Its `detect` gives each fix a score and a flag. If its `kind` is
# `decisive`, every fix that it flags is removed.

# %%
import numpy as np

import movecleaner as mc


class TooHigh(mc.Detector):
    kind = "decisive"

    def detect(self, track):
        score = track.column("height") / 6000
        return score, score > 1

    def explain(self, track, detection, fixes):
        return f"{detection.score[fixes.start] * 6000:,.0f} m up"


study = mc.read("data/example.csv")
study["height"] = np.where(study.index == 200, 9500, 600)  # The example has none of its own.
judged = study.move.clean_track([*mc.default_detectors(), TooHigh()], remove=False)
print(judged.loc[judged["flagged_by_too_high"], ["error_class", "outlier_reason"]])

# %% [markdown]
# For a plain limit like this, `mc.Limit("height", max=6000)` does the same.
#
# ## A detector that needs a second opinion
#
# This fox seldom leaves its territory, but it might. The next detector learns in `fit` where home
# is. Its kind is `geometric`, so a fix that it flags goes only if other evidence agrees.


# %%
class FarFromHome(mc.Detector):
    kind = "geometric"

    def __init__(self, radius_m=5000):
        self.radius_m = radius_m

    def fit(self, tracks):
        self.home_ = np.median(np.concatenate([track.xyz for track in tracks]), axis=0)
        return self

    def detect(self, track):
        score = np.linalg.norm(track.xyz - self.home_, axis=1) / self.radius_m
        return score, score > 1

    def explain(self, track, detection, fixes):
        return f"{detection.score[fixes.start] * self.radius_m / 1000:.0f} km from home"


# %% [markdown]
# A `Track` holds one animal's usable fixes in time order, as NumPy arrays: `time_s`, `lon`, `lat`,
# `xyz` in metres, `steps_m`, `lags_s`, `turns_rad` and the tag's `quality`. Its `column` gives any
# column of your table. Get some to try with `study.move.tracks()`. Scale your score so that `1` is
# the limit. `explain` words the reason, and is optional.
#
# ## Check it
#
# This raises an error if the detector changes its input or fails on tiny tracks. It also checks
# that the order of the rows, the CRS and the other animals make no difference.

# %%
mc.check_conformance(TooHigh())
mc.check_conformance(FarFromHome())

# %% [markdown]
# ## Use it
#
# Here a fix goes if it is far from home and `Detour` finds that it lies well off the way between
# its neighbours.

# %%
fox = study[study.move.track_id == "Cleo"]
judged = fox.move.clean_track([FarFromHome(), mc.Detour()], remove=False)
print(judged.loc[judged["is_outlier"], ["error_class", "outlier_reason"]])
figure = judged.move.plot()

# %% [markdown]
# ## Or write the rule
#
# A rule takes each detector's flags, by name, and returns the fixes to remove.


# %%
def far_or_doubtful(flags):
    return flags["far_from_home"] | (flags["detour"] & flags["gps_quality"])


detectors = [FarFromHome(), mc.Detour(), mc.GpsQuality()]
judged = fox.move.clean_track(detectors, consensus=far_or_doubtful, remove=False)
print(judged.loc[judged["is_outlier"], "comments"].tolist())
