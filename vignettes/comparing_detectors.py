# %% [markdown]
# # Which detector suits my species?
#
# On your own data nobody knows which fixes are wrong. So clean a track, plant errors at known rows,
# and see which methods find them. We take a stork, which perches for most of the day.

# %%
import movecleaner as mc

study = mc.read("data/example.csv")
ada = study[study.move.track_id == "Ada"].move.clean_track()
planted = ada.move.plant_errors()

result = planted.move.compare(truth="is_planted")
print(result.table.drop(columns="seconds").round(2))
figure = result.plot()

# %% [markdown]
# *Precision* is the share of flags that are errors, and *recall* the share of errors that are
# flagged. `Bridge`, `Detour` and `JointProbability` look at a fix's neighbours, so they cannot see
# inside a block, which holds most of these errors.
#
# ## How small an error is found?
#
# Plant only spikes, of the size that worries you. A list of detectors stands for their cascade.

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
# The default keeps a spike of a few kilometres from a perch. This bird flies that far between two
# fixes, so it could be a real trip. The rule `any` removes those spikes, and real trips with them.
#
# ## Without a truth
#
# On the raw study, see where the methods agree, and look at the fixes that they dispute.

# %%
result = study.move.compare(methods)
print(result.agreement.round(2))
print(len(result.disputed), "fixes in dispute")

# %% [markdown]
# `result.disputed` is a GeoDataFrame, ready for `.move.export()`. The command does all this with
# `movecleaner compare data/example.csv --plant --plot maps.png`.
