# %% [markdown]
# # How do I clean a study?
#
# `data/example.csv` is a simulated download from Movebank: two storks and a fox, with many kinds
# of error. `mc.read` gives an ordinary GeoDataFrame. Everything else that movecleaner does is
# under its `.move`.

# %%
import movecleaner as mc

gdf = mc.read("data/example.csv")
print(gdf.move.summary()[["rows", "unusable", "median_lag_s", "max_speed_m_s"]].round(1))

# %% [markdown]
# No stork flies that fast. One call, with nothing to set, returns the rows that are fit to
# analyse, with all your columns.

# %%
clean = gdf.move.clean_track()
print(clean.move.summary()[["rows", "distance_km", "max_speed_m_s"]].round(1))

# %% [markdown]
# ## What was removed, and why?
#
# With `remove=False` every row comes back. The column `fix_status` says what became of it.

# %%
judged = gdf.move.clean_track(remove=False)
print(judged["fix_status"].value_counts().loc[lambda count: count > 0].to_string())
figure = judged.move.plot()

# %% [markdown]
# Each outlier has a class and a reason. The limits differ between animals, because each is learned
# from that animal's own track.

# %%
for (animal, error_class), rows in judged.groupby(
    [judged.move.track_id, "error_class"], observed=True
):
    print(f"{animal}, {error_class}: {rows['outlier_reason'].iloc[-1]}")

# %% [markdown]
# ## If you know more
#
# You can give a top speed in m/s, or a body mass in kg and a way of moving. Either can only make
# the cleaning stricter.

# %%
told = gdf.move.clean_track(v_max={"Ada": 25, "Bo": 25})
by_mass = gdf.move.clean_track(mass={"Cleo": 6}, mode="running")
print(len(clean), len(told), len(by_mass))

# %% [markdown]
# Here the same number of fixes is kept each time. Next, [review the result and export
# it](review_and_export.md).
