# %% [markdown]
# # Could this fix follow from the last good one?
#
# A sequential scan walks along the track. It asks how probable each fix is as the next step from
# the last fix that it accepted. So a bad fix is never used to judge the one after it. To try it,
# we plant single bad fixes and a [block](blocks.md) of them in the track of a simulated fox.

# %%
from matplotlib import pyplot

import movecleaner as mc

study = mc.read("data/example.csv")
fox = study[study.move.track_id == "Cleo"].move.clean_track()
planted = fox.move.plant_errors(bursts=0, size_m=(50_000, 100_000))
scanned = planted.move.sequential_outliers()

figure, ax = pyplot.subplots(figsize=(9, 3), layout="constrained")
for is_planted, rows in scanned.groupby("is_planted"):
    label = "planted" if is_planted else "true"
    ax.semilogy(rows.index, rows["seq_joint_prob"], ".", markersize=4, label=label)
ax.set(xlabel="Row", ylabel="Probability density")
legend = ax.legend()

# %% [markdown]
# The orange V is the block. A far place grows more probable with the time since the last accepted
# fix, because the fox could have walked there. So a scan finds the whole of a long block only if
# it is far away.
#
# ## Three ways to scan
#
# A scan can start from both ends (the default), from the most probable fix (`greedy`), or from
# several random fixes. For comparison, `JointProbability` judges each fix by its neighbours, good
# or bad.

# %%
scans = {name: mc.Sequential(name) for name in ("forward-backward", "greedy", "random")}
scans["all at once"] = mc.JointProbability()
print(planted.move.compare(scans, "is_planted").table[["precision", "recall"]].round(2))

# %% [markdown]
# *Precision* is the share of flagged fixes that are errors, and *recall* the share of errors that
# are flagged. Any one scan rejects a few good steps. The default flags a fix only if it fails from
# both directions, so it loses the fewest.
#
# ## How sure is a flag?
#
# `Vote` flags a fix if two of three tests agree: the scan, and two ways of setting a limit on
# `JointProbability`. `persistence` then asks whether the fix still stands out among every second,
# fourth and eighth fix. A gross error does, and scores four. A sharp but real turn scores less.

# %%
voted = planted.move.flag_outliers(mc.Vote())
print(voted.move.persistence().value_counts().sort_index().to_string())
