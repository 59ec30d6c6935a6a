# %% [markdown]
# # Where did my bird go, if its logger recorded only light?
#
# The time of noon gives longitude, and the length of the day gives latitude. Here we follow a
# simulated bird, tagged in Sweden, whose true route we know.
#
# Look at the light first. `screen` marks the days on which something other than the sun made a
# dawn or a dusk.

# %%
import pandas as pd

from movecleaner import light

readings = light.read("data/light_logger.lux")
light.plot_profile(light.screen(readings))

# %% [markdown]
# Where dawn and dusk shift quickly, the bird was migrating. The dark streak in July is a morning
# that it spent in its nest box. We need not remove that day, because `geolocate` gives an odd
# twilight little weight.
#
# We saw the bird at its nest until the end of July. Those days show how this logger sees twilight
# at a known place, so we give them as the calibration.

# %%
track = light.geolocate(readings, start=(13.5, 56.0), calibration=("2023-07-10", "2023-07-31"))
light.plot_track(track)

# %% [markdown]
# Latitude is less sure than longitude, above all near the equinox, when days are equally long
# everywhere. Report the intervals with the positions: `lat_q50` is the median, and `lat_q05` to
# `lat_q95` is the 90% interval.

# %%
columns = ["date", "lon_q50", "lat_q05", "lat_q50", "lat_q95", "misfit", "equinox"]
print(track[columns].iloc[::20].to_string(index=False, float_format="%.1f"))

# %% [markdown]
# How often do the 90% intervals hold the true latitude, on the days after the calibration?

# %%
truth = pd.read_csv("data/light_logger_truth.csv", parse_dates=["date"])
days = track[~track["at_start"]].merge(truth, on="date")
print(f"{days['lat'].between(days['lat_q05'], days['lat_q95']).mean():.0%}")

# %% [markdown]
# Where did it stop, and for how long?

# %%
stays = light.stays(track)
columns = ["arrival", "departure", "days", "lon_q50", "lat_q05", "lat_q50", "lat_q95"]
print(stays[columns].to_string(index=False, float_format="%.1f"))

# %% [markdown]
# The result is an ordinary track, so `track.move.export("track.gpkg")` takes it to a GIS.
