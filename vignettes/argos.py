# %% [markdown]
# # Where was the seal, given fixes that are kilometres off?
#
# Argos locates a tag to within hundreds of metres at best, and sometimes misses by tens of
# kilometres. These two simulated seals come with their true positions, so we can check the answers.

# %%
import matplotlib.pyplot as plt
import pandas as pd
from pyproj import Geod

import movecleaner as mc

fixes = mc.read("data/argos.csv")


def km_from_truth(table):
    truth, points = fixes.loc[table.index], table.geometry
    metres = Geod(ellps="WGS84").inv(points.x, points.y, truth["true_lon"], truth["true_lat"])[2]
    return pd.Series(metres / 1000, index=table.index)


print(km_from_truth(fixes).groupby(fixes["lc"]).agg(["size", "median", "max"]).round(1))

# %% [markdown]
# ## Remove the bad fixes
#
# `clean_track` recognises Argos by its column of location classes. It removes a fix for being far
# from the path that the other fixes trace, and not for its class. So much of class B stays.

# %%
judged = fixes.move.clean_track(remove=False)
print(pd.crosstab(judged["lc"], judged["is_outlier"]))
print(judged["outlier_reason"].dropna().iloc[0])
judged.move.plot()

# %% [markdown]
# ## Estimate the path
#
# The kept fixes still carry their errors. `smooth` estimates where the seal really was, and trusts
# the better classes more. It leaves out what the cleaning removed. The table gives the distances
# from the truth, in km.

# %%
path = judged.move.smooth()
errors = {"raw": fixes, "cleaned": judged.move.kept(), "smoothed": path}
print(pd.DataFrame({k: km_from_truth(v) for k, v in errors.items()}).describe().round(1))

# %%
seal = fixes[fixes["id"] == "siku"][:90]
own = path[path.index.isin(seal.index)]
figure, axes = plt.subplots(figsize=(7, 3.5), layout="constrained")
axes.plot(seal["time"], seal.geometry.y, ".", color="0.6", label="Argos")
axes.plot(seal["time"], seal["true_lat"], color="black", linewidth=1, label="truth")
axes.plot(own["time"], own.geometry.y, linewidth=2, label="smoothed")
axes.set_ylabel("Latitude (°)")
axes.legend(frameon=False)
figure.autofmt_xdate()

# %% [markdown]
# ## Positions at regular times
#
# Most analyses want a regular step. Each position comes with a 95% ellipse. The result is an
# ordinary track: export it with `regular.move.export("path.gpkg")`. With `move_persistence=True`,
# it also has an index that tells travel from search.

# %%
regular = judged.move.smooth("12h")
semi_major_km = (regular["semi_major_m"] / 1000).round(1)
print(regular[["id", "time"]].assign(semi_major_km=semi_major_km).head(3))
regular.move.plot()

# %% [markdown]
# ## Other paths that the fixes allow
#
# Each *draw* is one path that the seal could have taken. Repeat your analysis on each, to see what
# location error does to it. `fit_hmm` does that for you. Near a coast, add `avoid="land"`.

# %%
draws = judged.loc[seal.index].move.smooth("1h", draws=20)
figure, axes = plt.subplots(figsize=(7, 3.5), layout="constrained")
for _, draw in draws.groupby("draw"):
    axes.plot(draw["time"], draw.geometry.y, color="C0", linewidth=0.5, alpha=0.5)
axes.plot(seal["time"], seal["true_lat"], color="black", linewidth=1, label="truth")
axes.set_ylabel("Latitude (°)")
axes.legend(frameon=False)
figure.autofmt_xdate()

# %% [markdown]
# ## What to report
#
# `persistence_h` is how long the seal holds its course and speed, and `widening` is how much the
# model's own ellipses were enlarged. If the model fits, its residuals have a mean near zero and a
# standard deviation near one.

# %%
fit = judged.move.fit_movement()
tracks = fit.tracks.assign(persistence_h=fit.tracks["persistence_s"] / 3600)
print(tracks[["persistence_h", "mean_speed_m_s", "widening", "converged"]].round(1))
print(fit.residuals[["east", "north"]].agg(["mean", "std"]).round(2))
