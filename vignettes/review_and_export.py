# %% [markdown]
# # How do I check what was removed, and hand the result on?
#
# You know your animals better than any filter does. Here we look at what was removed from a small
# simulated study, and put one fix back. Then we write the result for QGIS, for Movebank and for
# the paper.

# %%
from pathlib import Path

import geopandas as gpd
import pandas as pd

import movecleaner as mc

source = "data/example.csv"
folder = Path("results")
folder.mkdir(exist_ok=True)

gdf = mc.read(source)
judged = gdf.move.clean_track(remove=False)  # Every row, with what became of it.
figure = judged.move.plot()

# %% [markdown]
# Each map is framed on the track. An arrow at its edge stands for a fix far beyond it.
#
# ## Review
#
# The review page is one file that works offline, so you can mail it to a colleague. Open it in
# a browser. A click on a row zooms to the fix and its neighbours, and a button restores it.

# %%
page = judged.move.report(folder / "review.html", overwrite=True)

# %% [markdown]
# ![The review page](../review.png)
#
# Suppose that you saw the fox, Cleo, at the place of this removed fix.

# %%
cleo = judged[judged["is_outlier"] & (judged.move.track_id == "Cleo")]
seen = cleo.nsmallest(1, "error_95_m")  # The one nearest to her track.
print(seen["timestamp"].item(), seen["outlier_reason"].item(), sep="\n")

# %% [markdown]
# You would press *Restore* and then *Save*, and your browser would save `review-overrides.csv`.
# A script cannot press buttons, so we write the same file ourselves.

# %%
choices = folder / "review-overrides.csv"
pd.DataFrame(
    {
        "track_id": "Cleo",
        "timestamp": seen["timestamp"],
        "lon": seen.geometry.x,
        "lat": seen.geometry.y,
        "action": "keep",
    }
).to_csv(choices, index=False)

reviewed = gdf.move.clean_track(overrides=choices, remove=False)
print(judged["is_outlier"].sum(), "outliers before,", reviewed["is_outlier"].sum(), "after")

# %% [markdown]
# A choice names its fix by animal, time and position, so it still holds when next month's data
# arrive. Keep the file with your data, and give it to every run.
#
# ## Open it in QGIS
#
# Drag the GeoPackage into QGIS. It has the kept fixes, the removed rows with their reasons, and
# a line for each animal.

# %%
geopackage = reviewed.move.export(folder / "cleaned.gpkg", overwrite=True)
print(gpd.list_layers(geopackage).dropna())

# %% [markdown]
# ## Tell Movebank
#
# This writes your own table again, with the outliers marked in `import-marked-outlier` and hidden
# in `visible`. Marks that someone made by hand stay as they were.

# %%
path = reviewed.move.to_movebank(folder / "for_movebank.csv", source, overwrite=True)
marked = pd.read_csv(path)
print(pd.crosstab(marked["import-marked-outlier"], marked["visible"]))

# %% [markdown]
# ## Tell the journal

# %%
print(reviewed.move.methods)

# %% [markdown]
# The command does the same:
#
# ```sh
# movecleaner clean data/example.csv --overrides results/review-overrides.csv \
#     -o cleaned.gpkg --report review.html --movebank for_movebank.csv
# ```
