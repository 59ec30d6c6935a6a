# %% [markdown]
# # Which fixes does a movement model reject?
#
# ROAMS fits a correlated random walk to a track, and finds the outliers in the same fit. Here we
# follow the published method step by step, on a simulated Argos track. The last section does it in
# one call.

# %%
import numpy as np
import pandas as pd

import movecleaner as mc
from movecleaner.statespace import fit_huber, fit_roams

fixes = mc.read("data/argos.csv")
animal = fixes[fixes.move.track_id == fixes.move.track_id.iloc[0]]

# %% [markdown]
# The model needs a row for each time step. `regularize` keeps one fix for each step, and leaves
# the row empty where there is none. This seal crosses the date line, so we count its longitudes
# eastwards all the way round.

# %%
grid = animal.move.regularize("3h", keep="nearest")
y = pd.DataFrame({"lon": grid.geometry.x % 360, "lat": grid.geometry.y})
print(len(grid), "rows, of which", grid["is_gap"].sum(), "are gaps")

# %% [markdown]
# To have errors that we know, we move every twelfth row by some tens of kilometres. We keep the
# last fifth of the rows for a test.

# %%
y.iloc[6::12] += np.random.default_rng(0).normal(0, [0.8, 0.4], y.iloc[6::12].shape)
n_train = round(0.8 * len(y))
train, test = y[:n_train], y[n_train:]

# %% [markdown]
# ## Choose the penalty
#
# The *penalty* sets how far a fix may lie from the model's prediction. A low one flags many fixes,
# and a high one few. ROAMS tries a range, and takes the one with the lowest BIC. The last panel
# shows how far off each flagged fix is. The worst stay flagged even at a high penalty.

# %%
path = fit_roams(train)
path.plot()

# %% [markdown]
# ## The cleaned path
#
# The robust path, from ROAMS, ignores the flagged fixes. The classical fit trusts every fix. It
# takes the outliers for ordinary error, and so smooths real turns away.

# %%
print("Flagged rows:", np.flatnonzero(path.best.flagged))
path.plot_paths()

# %% [markdown]
# That shows in the parameters too. The classical variances of location error, `r_x` and `r_y` in
# square degrees, are too large. Huber's fit is another robust method, which flags nothing.

# %%
fits = {"classical": path.classical, "huber": fit_huber(train), "roams": path.best}
print(pd.DataFrame({name: fit.named_params for name, fit in fits.items()}).round(4))

# %% [markdown]
# ## Forecast new data
#
# Each row of the test is predicted from the rows before it. The table gives the mean squared
# forecast error. No model can predict an outlier, so the second line leaves out the flagged rows.
# On so short a test ROAMS need not win, and here it does not.

# %%
forecasts = {name: fit.forecast(test) for name, fit in fits.items()}
flagged = forecasts["roams"].flagged
errors = {name: [one.msfe(), one.msfe(without=flagged)] for name, one in forecasts.items()}
print(pd.DataFrame(errors, index=["all rows", "without flagged"]).round(4))
path.best.plot_forecast(test)

# %% [markdown]
# ## In one call
#
# The published method suits large animals, with positions in degrees. This call works for any
# animal: it makes the regular steps and chooses the unit. It cleans the fixes first, and says
# so. The variances are in square metres.

# %%
fit = animal.move.fit_roams("3h")
print(fit.flagged.sum(), "fixes flagged")
print(fit.parameters.to_string(float_format="%.2g"))

# %% [markdown]
# To flag the fixes of a whole study, use the detector `mc.Roams`. It needs no regular steps. Here
# it runs on the simulated storks and fox, whose column `comments` names the true errors. It finds
# the spikes, but not the long runs of errors that the default cleaning removes.

# %%
judged = mc.read("data/example.csv").move.flag_outliers(mc.Roams())
print(pd.crosstab(judged["comments"].fillna("good"), judged["is_outlier"]))
print(judged["outlier_reason"][judged["is_outlier"]].iloc[0])
