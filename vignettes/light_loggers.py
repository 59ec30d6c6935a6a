# %% [markdown]
# # Where did my bird go, if its logger recorded only light?
#
# The time of noon gives longitude, and the length of the day gives latitude. Here we follow a
# simulated bird, tagged in Sweden, whose true route we know.
#
# Look at the light first. `screen` marks the days that did not follow the sun.

# %%
import pandas as pd

from movecleaner import light

readings = light.read("data/light_logger.lux")
light.plot_profile(light.screen(readings))

# %% [markdown]
# The days shorten in steps: each step is a flight. On 24 July the bird stayed in its nest box
# until after sunrise. We need not remove that day, because `geolocate` weighs each twilight itself.
#
# We saw the bird at its nest until the end of July, which makes those days a calibration.

# %%
track = light.geolocate(readings, start=(13.5, 56.0), calibration=("2023-07-10", "2023-07-31"))
light.plot_track(track)

# %% [markdown]
# Latitude is less sure than longitude, above all near the equinox, when days are equally long
# everywhere. Report the intervals with the positions.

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
