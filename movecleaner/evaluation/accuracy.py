"""Shares of errors found and good fixes lost, with intervals from resampling animals."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtri, stdtrit

from movecleaner.arrays import Floats, Ints, Mask

RESAMPLES, FEWEST_ANIMALS, UPPER = 2000, 3, 0.975
SIZES_M = {"under 500 m": 0, "0.5-2 km": 500, "2-10 km": 2e3, "10-50 km": 1e4, "over 50 km": 5e4}


def shares(flags: pd.DataFrame, rows: Mask, track: Ints, name: str) -> pd.DataFrame:
    """Return the share of some rows that each method flags, and its 95% interval.

    The spread between animals says how many independent fixes the rows are worth. The interval is
    the exact binomial one for that many (Korn & Graubard 1998).

    >>> shares(pd.DataFrame({"all": [True] * 30}), np.ones(30, bool), np.arange(30) % 3, "recall")
         recall  recall_low  recall_high
    all     1.0    0.884297          1.0
    """
    by_animal = flags[rows].groupby(track[rows])
    hits, totals = by_animal.sum().to_numpy(float), by_animal.size().to_numpy(float)
    share, n = flags[rows].mean().to_numpy(), len(totals)
    low = high = np.full(len(share), np.nan)
    if n >= FEWEST_ANIMALS:
        weights = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), RESAMPLES)
        variance = np.var(weights @ hits / (weights @ totals)[:, None], axis=0) * n / (n - 1)
        variance *= (stdtrit(n - 1, UPPER) / ndtri(UPPER)) ** 2  # A few animals show it poorly.
        with np.errstate(all="ignore"):
            worth = np.fmin(share * (1 - share) / variance, totals.sum())
        low = np.where(share > 0, betaincinv(worth * share, worth * (1 - share) + 1, 1 - UPPER), 0)
        high = np.where(share < 1, betaincinv(worth * share + 1, worth * (1 - share), UPPER), 1)
    return pd.DataFrame({name: share, f"{name}_low": low, f"{name}_high": high}, flags.columns)


def recall_by(groups: pd.Series, flags: pd.DataFrame, track: Ints) -> pd.DataFrame:
    """Return the recall of each method in each group of errors. Other rows are in no group."""
    parts = {}
    for group, count in groups.value_counts(sort=False).items():
        parts[group] = shares(flags, (groups == group).to_numpy(bool), track, "recall")
        parts[group].insert(0, "errors", count)
    table = pd.concat(parts, names=[groups.name, "method"]).reset_index()
    return table[table["errors"] > 0].reset_index(drop=True)


def as_ranges(table: pd.DataFrame, form: str) -> pd.Series:
    """Return a column of values, and two of their intervals, as a paper prints them."""
    value, low, high = (column.map(form.format) for _, column in table.items())
    ranges = (" (" + low + "-" + high + ")").where(table.iloc[:, 1].notna(), "")
    return (value + ranges).where(table.iloc[:, 0].notna(), "")


def flags_at_loss(flag: Mask, score: Floats, is_good: Mask, per_1000: float) -> Mask:
    """Return the most that a method can flag, if it may lose so many in 1,000 good fixes.

    Its own flags come first: a spike's neighbours may score high, and be spared.

    >>> score = np.array([9.0, 3.0, 2.0, 1.0, 1.0])
    >>> flags_at_loss(score > 5, score, is_good=np.array([0, 1, 0, 1, 1], bool), per_1000=400)
    array([ True,  True,  True, False, False])
    """
    rank = np.unique(np.where(np.isnan(score), -np.inf, score), return_inverse=True)[1]
    rank += flag * len(rank)
    good = np.sort(rank[is_good])[::-1]
    return rank > good[min(int(per_1000 * len(good) / 1000), len(good) - 1)]
