# %% [markdown]
# # How do I clean a study?
#
# `data/example.csv` is a simulated download from Movebank: two storks and a fox, with every kind
# of error. `mc.read` gives an ordinary GeoDataFrame, and importing movecleaner gives it `.move`.

# %%
import movecleaner as mc

gdf = mc.read("data/example.csv")
print(gdf.move.summary()[["rows", "unusable", "median_lag_s", "max_speed_m_s"]].round(1))

# %% [markdown]
# No stork flies that fast. One call, with no parameters, returns the rows that are fit to analyse,
# with your own columns.

# %%
clean = gdf.move.clean_track()
print(clean.move.summary()[["rows", "distance_km", "max_speed_m_s"]].round(1))

# %% [markdown]
# ## What was removed, and why?
#
# With `remove=False` every row comes back, with its verdict.

# %%
judged = gdf.move.clean_track(remove=False)
print(judged["fix_status"].value_counts().loc[lambda count: count > 0].to_string())
figure = judged.move.plot()

# %% [markdown]
# Each outlier has a class and a reason. The limits differ by animal, because each was learned from
# its own track.

# %%
for (animal, error_class), rows in judged.groupby(
    [judged.move.track_id, "error_class"], observed=True
):
    print(f"{animal:5} {error_class:16} {rows['outlier_reason'].iloc[-1]}")

# %% [markdown]
# ## If you know more
#
# A top speed in m/s, for all the animals or for some, tightens what was learned. So does a body
# mass with a way of moving.

# %%
told = gdf.move.clean_track(v_max={"Ada": 25, "Bo": 25})
by_mass = gdf.move.clean_track(mass={"Cleo": 6}, mode="running")
print(len(clean), len(told), len(by_mass))

# %% [markdown]
# Here that changes nothing, as is usual. Next, [review the result and export
# it](review_and_export.md).
