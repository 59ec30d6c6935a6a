# %% [markdown]
# # What if many fixes in a row are wrong?
#
# A false (spoofed) GPS signal puts a bird at an airport for hours. We call such a stretch a
# *block*. Inside it each fix agrees with its neighbours, so only the jumps at its two ends give it
# away.

# %%
import movecleaner as mc

study = mc.read("data/example.csv")
bo = study[study.move.track_id == "Bo"]
judged = bo.move.clean_track(remove=False)
for _, block in judged.groupby("block_id"):
    print(f"{block['timestamp'].min():%d %B}", block["outlier_reason"].iloc[0], sep="\n")
figure = judged.move.plot()

# %% [markdown]
# A block goes when its jumps are much farther than this animal travels in the time, and the second
# brings it back. `SpeedCap`, which is part of the default cleaning, looks for that. Detectors that
# only compare a fix with its neighbours miss the spoofed fixes:

# %%
spoofed = bo["comments"].eq("spoofed block").fillna(False)
for detector in (mc.Bridge(), mc.JointProbability(), mc.SpeedCap()):
    found = bo.move.flag_outliers(detector)["is_outlier"][spoofed]
    print(f"{detector.name} finds {found.sum()} of {len(found)}")

# %% [markdown]
# ## A translocation is not a block
#
# Suppose that the fox was trapped, and released far to the east. That is one jump, with no way
# back. Nothing is removed for it, and a warning tells you.

# %%
cleo = study[study.move.track_id == "Cleo"].move.clean_track()
later = cleo["timestamp"] > "2024-08-18"
cleo.loc[later, "geometry"] = cleo.geometry[later].translate(xoff=1.0)
print(len(cleo), "fixes,", len(cleo.move.clean_track()), "kept")

# %% [markdown]
# An animal that is carried away *and brought back* does look like a block. Restore it on the
# [review page](review_and_export.md), or give the deployment times.
