# %% [markdown]
# # What was the animal doing, and when?
#
# A hidden Markov model sorts the steps of a track into states. Here it finds the roosting,
# foraging and flight of two simulated storks. We clean first, as a single bad fix could become a
# state of its own.

# %%
import movecleaner as mc

study = mc.read("data/example.csv").move.clean_track()
storks = study[study.move.track_id != "Cleo"]
model = storks.move.fit_hmm(n_states=3)
print(model.summary())

# %% [markdown]
# States are numbered by their mean step. The first is only the GPS error of a bird that sits
# still, which makes it seem to turn back at every fix. The second is walking, and the third is
# flight.

# %%
model.plot_densities()

# %%
model.plot()

# %% [markdown]
# ## States on your own rows
#
# `predict` gives the likeliest state of the step that leaves each fix, and `predict_proba` says
# how sure that is. Here is each bird's time budget.

# %%
storks = storks.assign(state=model.predict(), hour=storks.move.time.dt.hour)
print(storks.groupby(storks.move.track_id)["state"].value_counts(normalize=True).unstack().round(2))

# %% [markdown]
# ## Does the time of day matter?
#
# Any column can affect the chance of switching between states. Two states, on the ground and in
# flight, are enough for this question. The formula is as in R's mgcv: it fits a smooth curve that
# joins up at midnight. The lower AIC is the better model.

# %%
plain = storks.move.fit_hmm(2)
daily = storks.move.fit_hmm(2, transition='~ s(hour, bs="cc", k=6, period=24)')
print(f"AIC without the hour: {plain.aic_:.0f}; with it: {daily.aic_:.0f}")
daily.plot_effect("hour")

# %% [markdown]
# The curves show the share of time in each state that a stork would settle to at each hour: the
# *stationary* probabilities. You can also have them as a table.

# %%
found = daily.predict_parameters({"hour": [2, 12]})
print(found[found["parameter"] == "stationary"].round(2).to_string(index=False))

# %% [markdown]
# ## Does the model fit?
#
# Back to the three states. If they fit, the pseudo-residuals have a mean near zero, a standard
# deviation near one, and little correlation from one step to the next.

# %%
residuals = model.pseudo_residuals()
print(residuals.agg(["mean", "std", "autocorr"]).round(2))
model.plot_residuals()
