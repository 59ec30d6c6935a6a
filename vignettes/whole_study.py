# %% [markdown]
# # From a folder of collar files to the paper
#
# Five red deer wore four collars, of two makes, for one autumn. We have the downloads and a field
# sheet, and we want clean tracks in QGIS and a paragraph for the methods. The study is simulated,
# so at the end we can check the result against the truth.
#
# ## Read the folder
#
# One make writes commas and UTC. The other writes semicolons, decimal commas, and local time with
# the day first. One collar was downloaded twice, and the two files overlap.

# %%
from pathlib import Path

import geopandas as gpd
import pandas as pd

import movecleaner as mc

study = Path("data/deer")
for file in sorted((study / "collars").glob("*.csv")):
    lines = file.read_text(encoding="cp1252").splitlines()
    print(file.name, *lines[:2], sep="\n    ")

# %% [markdown]
# Give `mc.read` the whole folder. If you leave out `tz`, it stops and asks for the zone of the
# local times. The files that say GMT stay in GMT.

# %%
fixes = mc.read(study / "collars", tz="Europe/Berlin")
print(fixes.move)

# %% [markdown]
# Check that it found the satellites and the DOP of both makes, as they help to find small errors.
# The rows without a readable time fell in the hour that came twice, when the clocks went back.
#
# ## Add the field sheet
#
# The collars ran in the office and in the car, and one was used on a second deer. Only the field
# sheet can say who wore what, and when. It needs no tidying.

# %%
print((study / "field_sheet.csv").read_text(encoding="utf-8"))

# %% [markdown]
# **Give the sheet its own time zone**, or its times are taken for UTC. Then clean. With
# `remove=False` every row comes back, and `fix_status` says what became of it.

# %%
sheet = mc.read_deployments(study / "field_sheet.csv", tz="Europe/Berlin")
judged = fixes.move.clean_track(deployments=sheet, remove=False)
print(pd.crosstab(judged["fix_status"], judged.move.track_id.rename("track")))

# %% [markdown]
# The tracks now bear the animals' names. The reused collar is two tracks, `M04` and `F05`, and its
# time in the office stays under its own number. The duplicates are the overlap of two downloads.
#
# ## Look at every animal

# %%
figure = judged.move.plot()

# %% [markdown]
# The far spikes are gone, and so is a run of poor fixes that `F01` made under the canopy. The
# stag `M02` keeps his night at a rutting ground. But two of the sheet's dates are wrong:
#
# - `F03` stops moving in late October. The collar fell off, and the sheet only says when it was
#   found. The warning above told of it, but **where the sheet has a row for an animal, its dates
#   decide**, so nothing was removed.
# - `M04` ends in the office. The sheet gives a day but no hour, so that whole day counts. Those
#   fixes went as outliers, since they are few and far. A longer stay would have been kept.
#
# ## Review
#
# Write the review page, and open it in a browser.

# %%
results = Path("results")
results.mkdir(exist_ok=True)
page = judged.move.report(results / "deer.html", overwrite=True)

# %% [markdown]
# Choose each of the two animals. Press **Select a period or area**, drag over the chart from its
# last real move, type `end` under **Until**, and press **Remove**. For `M04` the page also proposes
# an end, which you can **Accept** instead.
#
# ![Selecting the days on which the collar lay on the ground](dropped_collar.png)
#
# **Save choices** then gives a small file. Keep it with your data, and give it to every later run.
# It may name a track by its animal or by its collar.

# %%
choices = study / "review-overrides.csv"
print(choices.read_text(encoding="utf-8"))

reviewed = fixes.move.clean_track(deployments=sheet, overrides=choices, remove=False)
quality = reviewed.move.quality().round(2)
print(quality[["kept", "days_tracked", "fix_success", "area_km2_after"]])

# %% [markdown]
# The last column is the minimum convex polygon of the kept fixes.
#
# ## Open it in QGIS
#
# Drag the GeoPackage into QGIS. It has a layer of the kept fixes, one of all other rows with the
# reason for each, and one of lines. The fixes have gained the sheet's columns, such as `Sex`, and
# the animal's name as `track_id_2`, while `track_id` is still the collar.

# %%
geopackage = reviewed.move.export(results / "deer.gpkg", overwrite=True)
for layer in ("fixes", "removed", "tracks"):
    print(layer, len(gpd.read_file(geopackage, layer=layer)))

# %% [markdown]
# For ctmm, amt or move2, see [export to R](../export.md).
#
# ## Write the methods

# %%
print(reviewed.move.methods)

# %% [markdown]
# The paragraph counts the two periods that we removed among the outliers. To have them counted as
# outside a deployment, correct the sheet instead: change the date, and add a column
# `Time retrieved`.
#
# ## The same, without Python
#
# ```sh
# movecleaner clean data/deer/collars --tz Europe/Berlin \
#     --deployments data/deer/field_sheet.csv --deployments-tz Europe/Berlin \
#     --overrides data/deer/review-overrides.csv \
#     -o deer.gpkg --report deer.html
# ```
#
# Leave out `--overrides` on the first run. The methods paragraph is at the foot of the review page.
#
# ## How well did it do?
#
# The simulation recorded what each fix really was. Here is how many of each kind were kept, before
# and after our review. A fix that is in two files counts once.

# %%
truth = pd.read_csv(study / "truth.csv", dtype={"collar": str}, parse_dates=["time"])
outcome = pd.DataFrame({"collar": fixes.move.track_id, "time": fixes.move.time, "fixes": 1})
outcome["kept at first"] = judged["fix_status"] == "kept"
outcome["kept after review"] = reviewed["fix_status"] == "kept"
outcome = outcome.groupby(["collar", "time"], dropna=False).max().reset_index()
outcome = outcome.merge(truth, how="left").fillna({"truth": "good"})
print(outcome.groupby("truth")[["fixes", "kept at first", "kept after review"]].sum())

missed = outcome[outcome["kept after review"] & (outcome["error_m"] > 0)]
print("\nErrors that stayed, in metres:", missed["error_m"].astype(int).tolist())

# %% [markdown]
# The only good fixes lost are those whose time was unreadable. One spike stayed: the collar
# reported good reception, and the stag could easily have walked that far. The dropped collar's one
# kept fix marks where it fell. Simulated errors are tidier than real ones, so see also
# [the accuracy on real tags](../accuracy.md).
