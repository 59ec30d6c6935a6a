# %% [markdown]
# # What if many fixes in a row are wrong?
#
# A spoofed GPS signal parks a bird at an airport for hours. Inside such a block each fix agrees
# with its neighbours, so only the jumps at its two ends give it away.

# %%
import movecleaner as mc

study = mc.read("data/example.csv")
bo = study[study.move.track_id == "Bo"]
judged = bo.move.clean_track(remove=False)
for number, block in judged.groupby("block_id"):
    print(number, f"{block['timestamp'].min():%d %b %H:%M}", block["outlier_reason"].iloc[0])
figure = judged.move.plot()

# %% [markdown]
# A run is a block when both its jumps are beyond the animal's reach and the second undoes the
# first. A detector that looks only at neighbours finds none of the 40 spoofed fixes:

# %%
spoofed = bo["comments"].eq("spoofed block").fillna(False)
for detector in (mc.Bridge(), mc.JointProbability(), mc.SpeedCap()):
    print(detector.name, bo.move.flag_outliers(detector)["is_outlier"][spoofed].sum())

# %% [markdown]
# ## A translocation is not a block
#
# Suppose that the fox was trapped, and released 75 km to the east. That is one jump, with no way
# back. Nothing is removed for it, and you are told.

# %%
cleo = study[study.move.track_id == "Cleo"].move.clean_track()
later = cleo["timestamp"] > "2024-08-18"
cleo.loc[later, "geometry"] = cleo.geometry[later].translate(xoff=1.0)
print(len(cleo), "fixes,", len(cleo.move.clean_track()), "kept")

# %% [markdown]
# An animal that is carried away *and brought back* does look like a block. Restore it on the
# [review page](review_and_export.md), or give the deployment times.
