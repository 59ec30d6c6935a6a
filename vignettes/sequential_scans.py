# %% [markdown]
# # Could this fix follow from the last good one?
#
# A sequential scan walks along the track. It scores each fix as the next step from the last one
# that it accepted, so a bad fix never serves as the measure of the next. We plant a block and
# some spikes in the fox's track.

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
# The block is the V. A far place grows more probable with the time since the last accepted fix, so
# both scans reject a whole block only if it is far away for its length.
#
# ## Three ways to scan

# %%
scans = {name: mc.Sequential(name) for name in ("forward-backward", "greedy", "random")}
scans["all at once"] = mc.JointProbability()
print(planted.move.compare(scans, "is_planted").table[["precision", "recall"]].round(2))

# %% [markdown]
# Each threshold rejects one good step in 200. The default scan flags a fix only if it is rejected
# from both directions, which is why it has the fewest false flags.
#
# ## Is a flag solid?
#
# `Vote` asks for two of three readings of the same probabilities. `persistence` counts the
# scales, of every first, second, fourth and eighth fix, at which a flagged fix stands out.

# %%
voted = planted.move.flag_outliers(mc.Vote())
print(voted.move.persistence().value_counts().sort_index().to_string())
