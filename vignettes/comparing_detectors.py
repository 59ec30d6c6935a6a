# %% [markdown]
# # Which cleaning suits my species, and does the choice matter?
#
# A reviewer may ask both. We answer them for the simulated red deer of
# [an earlier lesson](whole_study.md), and end with a table, a figure and a paragraph for a paper.
#
# ## Start from the fixes that were made on the animals
#
# Apply the field sheet, and leave out the two periods that our review found to be off the deer.
# With `remove=False` the errors stay in the table, so every method will meet them.

# %%
from pathlib import Path

import movecleaner as mc

study = Path("data/deer")
fixes = mc.read(study / "collars", tz="Europe/Berlin")
sheet = mc.read_deployments(study / "field_sheet.csv", tz="Europe/Berlin")
choices = study / "review-overrides.csv"
judged = fixes.move.clean_track(deployments=sheet, overrides=choices, remove=False)
deer = judged[judged["error_class"] != "manual"]

# %% [markdown]
# ## Does the choice change the result?
#
# This needs no truth. `compare` runs the default cleaning, four detectors alone, and two rules
# that many studies use: the spike rule, and a limit on the dilution of precision (DOP).

# %%
plain = deer.move.compare()
print(plain.table[["flagged", "per_1000"]].round(1))
figure = plain.plot_effects()

# %% [markdown]
# Each dot is a deer, measured after one method and divided by its raw value. Where the rows differ,
# the choice matters. The farthest distance hangs on single fixes, and path length on all errors.
# The polygon hardly changes, as it leaves out the outermost fixes anyway. `plain.effects` has the
# values themselves.
#
# ## Which method is right?
#
# For that we need a truth. `plant_errors` takes the kept fixes for the deer's true path, and lays
# on them the errors of a collar under trees, with a DOP and a satellite count to match.

# %%
planted = deer.move.plant_errors(like="forest_collar")
result = planted.move.compare(truth="is_planted")
print(result.summary().to_string())
figure = result.plot_accuracy()

# %% [markdown]
# Read the first two columns together, since any method finds more errors if it may lose more good
# fixes. The last column moves each method's limit until all pay the same price. The brackets hold
# 95% intervals, from resampling the deer. With so few animals they are wide, and methods whose
# intervals overlap much may rank otherwise in another study.
#
# The small errors are the commonest, and the hardest to find. The maps show where each method
# goes wrong, and whether it cuts the stag's real trip to the north-east.

# %%
figure = result.plot("M02")

# %% [markdown]
# Now the effects can be held against the true values. Here is each method's bias in percent, in the
# median deer and in the worst. Paths stay too long after any cleaning, because the small errors
# remain. [Smoothing](../smoothing.md) is the tool for those.

# %%
print(result.effects_summary[["path", "farthest", "mcp95"]].round(1))

# %% [markdown]
# ## Try your own methods
#
# The spike rule's limits were set for moose. Give any detectors, under names of your own. A list is
# a cascade, in which the detectors must agree.

# %%
methods = {
    "default": mc.Cascade(),
    "slower spikes": mc.SpikeRule(speed_km_h=0.5, cosine=-0.9),
    "DOP over 10": mc.DopLimit(10),
    "shape only": [mc.Bridge(), mc.Detour()],
}
print(planted.move.compare(methods, truth="is_planted").summary().to_string())

# %% [markdown]
# ## Write it up
#
# Save any table with `to_csv`, and any figure with `savefig`. Read the notes before you conclude.

# %%
print(result.at_loss(1).methods, "", *result.notes, sep="\n")

# %% [markdown]
# The fair test is a truth of your own. If you left collars at known sites, give their file as
# `like="collar_tests.csv"`. [Your own labels, a review or a second tag](../comparing.md#any-truth)
# also serve.
#
# ## The same, without Python
#
# The second command writes all the tables, the figures and the paragraph into one folder.
#
# ```sh
# movecleaner clean data/deer/collars --tz Europe/Berlin \
#     --deployments data/deer/field_sheet.csv --deployments-tz Europe/Berlin \
#     --overrides data/deer/review-overrides.csv -o deer.gpkg
# movecleaner compare deer.gpkg --like forest_collar -o comparison
# ```
