"""Animals under a column that no list of names knows."""

import numpy as np
import pandas as pd
import pytest

import movecleaner as mc


def animal(label, start="2024-03-01", east_deg=0.0, n=120, lag="1h", seed=0):
    steps = np.random.default_rng(seed).normal(0, 1e-3, (n, 2)).cumsum(axis=0)
    times = pd.date_range(start, periods=n, freq=lag)
    return pd.DataFrame(
        {"Shark": label, "time": times, "lon": 9 + east_deg + steps[:, 0], "lat": 47 + steps[:, 1]}
    )


@pytest.fixture
def read(tmp_path):
    def read_table(table, **options):
        table.to_csv(tmp_path / "all.csv", index=False)
        return mc.read(tmp_path / "all.csv", **options)

    return read_table


APART = pd.concat([animal("a"), animal("b", "2024-03-03 00:20", 0.1, seed=1), animal("c", "2023")])
HERD = pd.concat([animal(name, seed=seed) for seed, name in enumerate("abc")])


@pytest.mark.parametrize(
    "table",
    [
        APART,
        HERD,
        APART.assign(Shark=APART["Shark"].map({"a": 7, "b": 8, "c": 9})),
        APART.assign(Bay=APART["Shark"] == "a", Dive=np.arange(360) // 30),
        pd.concat([animal(n, east_deg=n, n=3000) for n in range(3)]).sort_values("time"),
    ],
    ids=["apart", "herd", "numbers", "coarser and finer", "long"],
)
def test_a_column_that_plainly_splits_the_rows_is_taken(read, table):
    fixes = read(table)
    assert fixes.move.track_id.tolist() == table["Shark"].astype(str).tolist()
    assert "track_id" not in fixes


@pytest.mark.parametrize(
    "table",
    [
        HERD.assign(
            lon=np.tile(HERD["lon"][:120], 3) + np.arange(360) // 120 / 1e4, lat=47
        ).sort_values("time"),
        APART.sort_values("time"),
        pd.concat([animal("a"), animal("b", "2024-03-06", 1.0)]),
        pd.concat([animal("a"), animal("b", "2025-03-01")]),
    ],
    ids=["herd by time", "apart by time", "then elsewhere", "a year later"],
)
def test_a_doubtful_column_is_asked_about(read, table):
    with pytest.raises(mc.InputError, match=r"track='Shark'.*track='file'"):
        read(table)
    fixes = read(table, track="file")
    assert set(fixes.move.track_id) == {"all"}
    fixes = fixes.drop(columns="track_id")
    with pytest.raises(mc.InputError, match=r"set_columns\(track='Shark'\)"):
        fixes.move.clean_track()


@pytest.mark.parametrize(
    "labels",
    [
        np.arange(120) // 24,
        np.where(np.arange(120) // 7 % 2, "resting", "feeding"),
        np.random.default_rng(0).choice(list("abc"), 120),
        np.where(np.arange(120) < 60, "before", "after"),
    ],
)
def test_labels_along_one_track_are_no_animals(read, labels):
    assert set(read(animal(labels)).move.track_id) == {"all"}


def test_a_label_for_wild_fixes_is_no_animal(read):
    table = animal(np.where(np.arange(120) % 5, "gps", "tower"))
    table.loc[::5, "lon"] += np.random.default_rng(0).normal(0, 1, 24)
    assert set(read(table).move.track_id) == {"all"}
