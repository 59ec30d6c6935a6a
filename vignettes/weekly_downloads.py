# %% [markdown]
# # Three Mondays of a running study
#
# Three red deer are out with collars. Each Monday we download the collars, and want to know what is
# new, and whether anyone must go into the forest.
#
# ## The downloads
#
# Collar software names each file by the collar and the day, and each file holds the earlier fixes
# again. We stand in for it here, with the simulated study in `data/deer`. One collar will fall off,
# and another will stop.

# %%
from pathlib import Path

import pandas as pd

import movecleaner as mc

results = Path("results/weekly")
downloads = results / "downloads"
downloads.mkdir(parents=True, exist_ok=True)
for file in downloads.glob("Collar * 2024-*.csv"):  # From an earlier run of this lesson.
    file.unlink()

collars = mc.read("data/deer/collars", tz="Europe/Berlin")
memory = pd.DataFrame(
    {"time": collars.move.time, "lon": collars.geometry.x, "lat": collars.geometry.y}
).groupby(collars.move.track_id.astype(str))


def download(monday):
    last_days = {"4471": monday, "81201": monday, "81202": min(monday, "2024-10-31")}
    for collar, last_day in last_days.items():
        fixes = memory.get_group(collar)
        file = downloads / f"Collar {collar} {monday}.csv"
        fixes[fixes["time"] < last_day].to_csv(file, index=False)


sheet = pd.DataFrame(
    {
        "animal": ["F01", "M02", "F03"],
        "collar": ["81201", "81202", "4471"],
        "start": ["2024-09-17", "2024-09-18", "2024-09-19"],
    }
)

# %% [markdown]
# ## The first Monday
#
# Clean the whole folder, keep the result, and ask for the status. With a sheet, the tracks bear the
# animals' names.

# %%
download("2024-10-21")
judged = mc.read(downloads).move.clean_track(deployments=sheet, remove=False)
judged.move.export(results / "2024-10-21.gpkg", overwrite=True)
print(judged.move.status()[["status", "fix_success", "evidence"]].round(2))

# %% [markdown]
# ## The second Monday
#
# Put the new files beside the old ones, and clean it all again. The repeated fixes are set aside as
# duplicates. `changes` compares the result with last week's.

# %%
download("2024-10-28")
judged = mc.read(downloads).move.clean_track(deployments=sheet, remove=False)
judged.move.export(results / "2024-10-28.gpkg", overwrite=True)
changes = judged.move.changes(results / "2024-10-21.gpkg")
print(changes.groupby(["track_id", "change", "fix_status"], observed=True).size())

# %% [markdown]
# An old fix whose verdict has changed is listed as `now_removed` or `now_kept`. The warning
# is about `F03`. Nothing was removed for it, as a still collar may be on a living animal. The
# status puts her first, and gives the place. `waypoints` saves it for a handheld GPS.

# %%
status = judged.move.status(waypoints=results / "visit.gpx", overwrite=True)
print(status[["status", "lat", "lon", "error_m"]].round(5))
print(status.loc["F03", "evidence"])

# %% [markdown]
# ## The third Monday
#
# We walked there, and found the collar in the brambles. The status said since when it had lain, so
# that is the end of her deployment in the sheet.

# %%
sheet["end"] = sheet["animal"].map({"F03": status.loc["F03", "since"]})

download("2024-11-04")
judged = mc.read(downloads).move.clean_track(deployments=sheet, remove=False)
changes = judged.move.changes(results / "2024-10-28.gpkg")
print(changes.groupby(["track_id", "change", "fix_status"], observed=True).size())

# %% [markdown]
# The collar's days on the ground, which were kept last week, are now removed. And the stag's collar
# has fallen silent:

# %%
for animal, row in judged.move.status().iterrows():
    print(f"{animal} ({row['status']}): {row['evidence']}")
figure = judged.move.plot_quality()

# %% [markdown]
# Two commands do the same each week: see [a study that is still running](../running_study.md).
