import numpy as np
import pandas as pd
import pytest
from samples import displace, walk

import movecleaner as mc

METHODS = {"spikes": mc.SpikeRule(speed_km_h=10)}
HEADER = "track_id,timestamp,lon,lat,action,until,seen\n"


def rows(mask):
    return np.flatnonzero(mask).tolist()


@pytest.mark.parametrize("blank", [None, np.nan, " "])
def test_a_blank_label_is_not_scored(blank):
    table = displace(walk(100), [10, 20, 30], 50_000)
    labels = [{10: True, 15: True, 20: False, 25: False}.get(row, blank) for row in range(100)]
    result = table.assign(wrong=labels).move.compare(METHODS, "wrong")
    assert result.table.loc["spikes", ["flagged", "precision", "recall"]].tolist() == [3, 0.5, 0.5]
    assert rows(result.scored) == [10, 15, 20, 25]


def test_labelled_errors_are_sized_by_the_path_and_classed_by_their_run():
    table = displace(walk(100, step_m=20), [10, 30, 31], [900, 20_000, 20_000])
    result = table.move.compare(METHODS, np.isin(np.arange(100), [10, 30, 31]))
    assert dict(result.by_size[["size", "errors"]].values) == {"0.5-2 km": 1, "10-50 km": 2}
    assert dict(result.by_class[["error_class", "errors"]].values) == {
        "single fix": 1,
        "short run": 2,
    }


def test_movebanks_marks_are_hidden_from_the_methods_and_unmarked_animals_are_not_scored(gdf):
    is_marked = gdf.index == 50
    marks = {"manually-marked-outlier": np.where(is_marked, "true", ""), "visible": ~is_marked}
    result = gdf.assign(**marks).move.compare(METHODS, "manually-marked-outlier")
    assert result.usable.all()
    assert result.table.loc["spikes", "recall"] == 1
    assert (result.scored == (gdf["track_id"] == "ada")).all()


def test_a_review_is_its_choices_and_the_verdicts_that_it_let_stand(gdf, tmp_path):
    def choice(row, action):
        fix = gdf.iloc[row]
        place = f"{fix.geometry.x},{fix.geometry.y}"
        return f"{fix['track_id']},{fix['timestamp'].isoformat()},{place},{action},,\n"

    # As the page writes it: 50 fixes kept, 2 removed and 148 kept, by milliseconds in base 36.
    seen = (
        f"0K50 {np.base_repr(50 * 600_000, 36).lower()}R2 {np.base_repr(1_200_000, 36).lower()}K148"
    )
    first, last = (time.isoformat() for time in gdf["timestamp"][[0, 199]])
    text = HEADER + f"ada,{first},,,reviewed,{last},{seen}\n"
    (path := tmp_path / "review.csv").write_text(text + choice(51, "keep") + choice(300, "remove"))
    result = gdf.move.compare(METHODS, path)
    assert rows(result.truth) == [50, 300]
    assert rows(result.scored) == [*range(200), 300]

    path.write_text(HEADER + choice(300, "remove"))
    with pytest.raises(mc.InputError, match="Tick the animals"):
        gdf.move.compare(METHODS, path)


def test_what_a_review_left_off_the_animal_is_no_part_of_the_true_path(tmp_path):
    table = displace(displace(walk(100), 10, 50_000), slice(80, None), 300_000)
    lon, lat = table.get_coordinates().loc[10]
    times = [time.isoformat() for time in table["timestamp"]]
    lines = [f"{times[0]},,,reviewed,{times[99]},0K100", f"{times[79]},,,deploy-off,,"]
    lines.append(f"{times[10]},{lon},{lat},remove,,")
    (path := tmp_path / "review.csv").write_text(HEADER + "".join(f"ada,{x}\n" for x in lines))
    result = table.move.compare(METHODS, path)
    assert rows(result.usable) == list(range(80))
    assert result.effects["true_path_km"].max() < 30


def test_true_positions_tell_errors_from_good_fixes_and_leave_the_rest():
    true = walk(100, step_m=20)
    table = displace(true, [10, 20, 30], [30, 120, 3000])
    table = table.assign(true_lon=true.geometry.x.mask(true.index == 5), true_lat=true.geometry.y)
    result = table.move.compare(METHODS, "true_lon")
    assert (rows(result.truth), rows(~result.scored)) == ([30], [5, 20])


@pytest.mark.parametrize("start", [(8.0, 47.0), (179.99, -60.0)])
def test_a_second_tag_is_the_truth_only_where_it_has_fixes(start, tmp_path):
    path = walk(1200, step_m=15, lag_s=60, start=start)
    table = displace(path[5::10], [20, 50], 5000)
    better = path[::2].drop(range(400, 600, 2)).assign(track_id="logger")
    better.to_file(file := tmp_path / "second.gpkg")
    result = table.move.compare(METHODS, file)
    assert rows(result.truth) == [20]
    assert result.scored[:40].all() and not result.scored[45:55].any()
    cleaned = result.effects.set_index("method").loc["spikes"]
    assert cleaned["path_km"] == pytest.approx(cleaned["true_path_km"], rel=0.05)

    later = better.assign(timestamp=better["timestamp"] + pd.Timedelta("9D"))
    with pytest.raises(mc.InputError, match="no fix close in time"):
        table.move.compare(METHODS, later)


def test_a_truth_without_gross_errors_still_gives_the_losses_and_the_effects():
    table = walk(100)
    table = table.assign(true_lon=table.geometry.x, true_lat=table.geometry.y)
    result = table.move.compare(METHODS, "true_lon")
    assert result.summary().loc["spikes"].tolist() == ["", "0.0", ""]
    assert result.by_size.empty and result.by_class.empty
    assert (result.effects_summary == 0).all(axis=None)
    assert len(result.plot().axes) == 1
    assert len(result.plot_accuracy().axes) == 2
