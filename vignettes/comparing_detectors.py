# %% [markdown]
# # Which detector suits my species?
#
# A *detector* is one test for bad fixes. To see which works on your animals, clean a track, plant
# errors in it, and count how many each detector finds. We take a simulated stork.

# %%
import movecleaner as mc

study = mc.read("data/example.csv")
ada = study[study.move.track_id == "Ada"].move.clean_track()
planted = ada.move.plant_errors()

result = planted.move.compare(truth="is_planted")
print(result.table.drop(columns="seconds").round(2))
figure = result.plot()

# %% [markdown]
# *Precision* is the share of flagged fixes that are errors, and *recall* the share of errors that
# are flagged. `f1` combines the two. Most of these errors lie in one long [block](blocks.md).
# `Bridge`, `Detour` and `JointProbability` compare a fix with its neighbours, so they miss those.
#
# ## How small an error is found?
#
# Plant only single bad fixes (spikes), of the sizes that worry you. We compare the default
# cleaning with two detectors of shape. In a plain list they must agree; with `consensus="any"`,
# either is enough. Each line gives the sizes in metres, and the share found.

# %%
methods = {
    "default": mc.Cascade(),
    "shape only": [mc.Bridge(), mc.Detour()],
    "any flag": mc.Cascade([mc.Bridge(), mc.Detour()], consensus="any"),
}
for size_m in [(1_000, 3_000), (10_000, 30_000), (30_000, 100_000)]:
    spiked = ada.move.plant_errors(0.02, bursts=0, blocks=0, ends=False, size_m=size_m)
    print(size_m, spiked.move.compare(methods, "is_planted").table["recall"].round(2).to_dict())

# %% [markdown]
# The default keeps most of the small spikes. This bird can easily fly that far
# between two fixes, so they could be real trips. The rule `any` removes them, and real trips with
# them.
#
# ## Without planted errors
#
# On the raw study, see how far the methods agree, and look at the fixes on which they differ.

# %%
result = study.move.compare(methods)
print(result.agreement.round(2))
print(len(result.disputed), "fixes in dispute")

# %% [markdown]
# `result.disputed` is a GeoDataFrame, ready for `.move.export()`. The command does all this with
# `movecleaner compare data/example.csv --plant --plot maps.png`.
