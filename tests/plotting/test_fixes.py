import numpy as np
import pandas as pd
import pytest
from samples import displace, follow, walk

from movecleaner import InputError
from movecleaner.plotting.fixes import NEIGHBOURS, drawable_fixes, thin
from movecleaner.tracks.splitting import split_tracks


def fixes_of(table, removed=()):
    is_outlier = np.isin(np.arange(len(table)), removed)
    table = table.assign(fix_status=np.where(is_outlier, "outlier", "kept"), is_outlier=is_outlier)
    return drawable_fixes(table, split_tracks(table))


def test_only_the_removed_fix_looks_fast():
    track = displace(follow([600] * 9, [0] * 9), [0, 5], 60_000, bearing_deg=90)
    speeds = fixes_of(track, removed=[0, 5])["speed_m_s"]
    assert speeds.to_numpy() == pytest.approx([100, 1, 1, 1, 1, 100, 1, 1, 1, 1], rel=0.001)


def test_speed_is_never_measured_between_animals(gdf):
    shuffled = gdf.sample(frac=1, random_state=0)
    fixes = fixes_of(shuffled)
    assert shuffled.index[fixes.index].tolist() == list(range(400))
    assert fixes["speed_m_s"].iloc[200] == pytest.approx(fixes["speed_m_s"].iloc[201])


def test_thinning_spares_outliers_their_neighbours_excursions_and_short_tracks():
    long = displace(walk(5000), [1234, 3001], 50_000)
    fixes = fixes_of(pd.concat([long, walk(100, name="bo")]), removed=[3001])
    shown = thin(fixes, most_kept=400)
    assert 200 < shown.sum() <= 400 + 2 * NEIGHBOURS + 3
    assert shown[[0, 1234, 4999]].all()
    assert shown[3001 - NEIGHBOURS : 3002 + NEIGHBOURS].all()
    assert shown[5000:].all()


def test_nothing_is_thinned_within_the_limit(gdf):
    assert thin(fixes_of(gdf), most_kept=400).all()


def test_a_table_without_a_usable_fix_is_refused(gdf):
    with pytest.raises(InputError, match="None of the 400 rows"):
        gdf.assign(visible=False).move.plot()
