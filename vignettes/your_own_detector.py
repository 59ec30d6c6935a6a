# %% [markdown]
# # How do I write my own detector?
#
# You know things that movecleaner does not: that this fox, say, never leaves its territory. A
# detector is a class with a `kind` and a `detect`, and a `fit` if it has something to learn.

# %%
import numpy as np

import movecleaner as mc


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
# `xyz` in metres, `steps_m`, `lags_s`, `turns_rad` and the tag's `quality`. Scale the score so that
# 1 is your limit. `explain` is optional.
#
# ## Check it
#
# This raises an error if the detector alters its input, fails on tiny tracks, or depends on the
# order of rows, the CRS or the other animals.

# %%
mc.check_conformance(FarFromHome())

# %% [markdown]
# ## Use it
#
# The rules speak of kinds of evidence, so it can take the seat of any geometric detector. Here it
# convicts when `Detour` agrees.

# %%
study = mc.read("data/example.csv")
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
