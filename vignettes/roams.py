# %% [markdown]
# # Which fixes does a movement model not believe?
#
# ROAMS fits a correlated random walk to a track and finds its outliers in the same fit. Here it
# cleans a simulated Argos track, and then forecasts the days that it has not seen.

# %%
import numpy as np
import pandas as pd

import movecleaner as mc
from movecleaner.statespace import fit_huber, fit_roams

fixes = mc.read("data/argos.csv")
animal = fixes[fixes.move.track_id == fixes.move.track_id.iloc[0]]

# %% [markdown]
# The model needs a row for each time step. `regularize` keeps one fix in each slot, and leaves
# the slots without one empty. This animal crosses the antimeridian, so we count its longitudes
# from 0 to 360.

# %%
grid = animal.move.regularize("3h", keep="nearest")
y = pd.DataFrame({"lon": grid.geometry.x % 360, "lat": grid.geometry.y})
print(len(grid), "rows, of which", grid["is_gap"].sum(), "are gaps")

# %% [markdown]
# To have errors that we know, we move every twelfth row by some tens of kilometres. We hold back
# the last fifth of the rows.

# %%
y.iloc[6::12] += np.random.default_rng(0).normal(0, [0.8, 0.4], y.iloc[6::12].shape)
n_train = round(0.8 * len(y))
train, test = y[:n_train], y[n_train:]

# %% [markdown]
# ## Choose the penalty
#
# A low penalty flags many rows and a high one few. The BIC chooses between them. The last panel
# shows how far each flagged row is from its prediction: gross errors stay flagged far to the right.

# %%
path = fit_roams(train)
path.plot()

# %% [markdown]
# ## The cleaned path
#
# The smoothed path passes the flagged rows by, and runs through the gaps. The classical
# one is blurred by them.

# %%
print("Flagged rows:", np.flatnonzero(path.best.flagged))
path.plot_paths()

# %% [markdown]
# A fit that trusts every row takes the outliers for ordinary error, so its `r_x` and `r_y`, in
# square degrees, are too large.

# %%
fits = {"classical": path.classical, "huber": fit_huber(train), "roams": path.best}
print(pd.DataFrame({name: fit.named_params for name, fit in fits.items()}).round(4))

# %% [markdown]
# ## Forecast new data
#
# Each row is predicted from the rows before it. Nothing can predict an outlier, so the fairer
# mean squared forecast error (MSFE) leaves out the rows that ROAMS's filter flags. Some 30 rows
# are a small test, and ROAMS need not win it.

# %%
forecasts = {name: fit.forecast(test) for name, fit in fits.items()}
flagged = forecasts["roams"].flagged
errors = {name: [one.msfe(), one.msfe(without=flagged)] for name, one in forecasts.items()}
print(pd.DataFrame(errors, index=["all rows", "without flagged"]).round(4))
path.best.plot_forecast(test)

# %% [markdown]
# ## Any animal, any unit
#
# The published rule suits large animals, in degrees. One call chooses the grid, the map and the
# unit for any animal.

# %%
fit = animal.move.fit_roams("3h")
print(fit, fit.parameters.round(2), sep="\n")

# %% [markdown]
# The detector `mc.Roams` needs no grid, so it also works on the storks and the fox of the GPS
# study, and in `clean_track`.

# %%
judged = mc.read("data/example.csv").move.flag_outliers(mc.Roams())
print(judged.loc[judged["is_outlier"], ["comments", "outlier_reason"]].head().to_string())
